//! What a task copies to a container, and its archive.

use std::fs;
use std::io::{self, Cursor, ErrorKind, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use host::folder::{beneath, walk};
use tar::{Builder, EntryType, Header};
use task::Task;

use super::archive::Fingerprint;
use super::local::{self, base_name};
use super::special_files;

/// What is to be sent to a container.
pub struct LocalFiles {
    /// The source's name inside a folder; `None` for `content`, and for the contents of a folder.
    pub(super) name: Option<String>,
    /// The source itself, under an empty name, and then all beneath it.
    items: Vec<Item>,
    /// Whether owners and modes are part of the copy.
    pub(super) preserve: bool,
}

/// A file, a folder or a link to send.
#[derive(Clone)]
pub struct Item {
    pub name: PathBuf,
    header: Header,
    body: Body,
}

#[derive(Clone)]
enum Body {
    Folder,
    File(PathBuf),
    Text(Bytes),
    Link(PathBuf),
}

impl LocalFiles {
    /// One file with this text.
    pub fn text(content: String) -> Self {
        let item = Item::file(PathBuf::new(), content.into());
        Self { name: None, items: vec![item], preserve: false }
    }

    /// The file or folder at `path`. With `preserve`, owners and modes are part of the copy.
    pub fn read(path: &str, preserve: bool, task: &Task) -> Result<Self> {
        task.expect_file(Path::new(path))?;
        let is_missing = fs::metadata(path).is_err_and(|error| error.kind() == ErrorKind::NotFound);
        ensure!(!is_missing, "{path} does not exist in local filesystem");
        let mut items = Vec::new();
        let mut left_out = Vec::new();
        for (name, metadata) in walk(Path::new(path))? {
            let path = beneath(Path::new(path), &name);
            let (kind, body) = if metadata.is_dir() {
                (EntryType::Directory, Body::Folder)
            } else if metadata.is_symlink() {
                (EntryType::Symlink, Body::Link(fs::read_link(&path)?))
            } else if metadata.is_file() {
                // An unreadable file is to stop the task before any write.
                local::open(&path)?;
                (EntryType::Regular, Body::File(path))
            } else {
                ensure!(!items.is_empty(), "{} is neither a file nor a folder", path.display());
                left_out.push(name);
                continue;
            };
            let mut header = header(kind, metadata.mode() & 0o7777, metadata.uid(), metadata.gid());
            header.set_size(if metadata.is_file() { metadata.len() } else { 0 });
            items.push(Item { name, header, body });
        }
        special_files::warn(path, &left_out, task);
        Ok(Self { name: base_name(path).map(String::from), items, preserve })
    }

    pub(super) fn is_folder(&self) -> bool {
        self.items.first().is_some_and(Item::is_folder)
    }

    /// The items as they are named in a folder where the source itself is `name`. With an empty name the source is
    /// that folder, whose own owner and mode are left alone.
    pub(super) fn named(&self, name: &str) -> Vec<Item> {
        let rename = |item: &Item| item.renamed(beneath(Path::new(name), &item.name));
        let left_out = if name.is_empty() { 1 } else { 0 };
        self.items.iter().skip(left_out).map(rename).collect()
    }
}

fn header(kind: EntryType, mode: u32, user: u32, group: u32) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_uid(user.into());
    header.set_gid(group.into());
    header
}

impl Item {
    /// A file that only its owner may read.
    pub fn file(name: PathBuf, content: Bytes) -> Self {
        let mut header = header(EntryType::Regular, 0o600, 0, 0);
        header.set_size(content.len() as u64);
        Self { name, header, body: Body::Text(content) }
    }

    pub fn renamed(&self, name: PathBuf) -> Self {
        Self { name, ..self.clone() }
    }

    /// The name under which to ask a container for the item. With the dot, a link to a folder counts as the folder.
    pub fn name_to_compare(&self) -> PathBuf {
        if self.is_folder() { self.name.join(".") } else { self.name.clone() }
    }

    /// Lets the owner write in a folder, and returns whether the folder was read-only.
    pub fn make_folder_writable(&mut self) -> bool {
        const OWNER_WRITES: u32 = 0o200;
        let mode = self.header.mode().unwrap_or_default();
        let was_read_only = self.is_folder() && mode & OWNER_WRITES == 0;
        if was_read_only {
            self.header.set_mode(mode | OWNER_WRITES);
        }
        was_read_only
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.body, Body::Folder)
    }

    /// Whether the container's entry `found` is the same as this item. With `preserve`, the mode must agree too.
    pub fn matches(&self, found: Option<&Fingerprint>, preserve: bool) -> Result<bool> {
        Ok(match (&self.body, found) {
            (Body::Folder, Some(Fingerprint::Folder)) => true,
            (Body::Link(target), Some(Fingerprint::Link(other))) => target == other,
            (Body::File(_) | Body::Text(_), Some(Fingerprint::File { mode, size, digest })) => {
                (!preserve || self.header.mode()? & 0o777 == *mode)
                    && self.header.size()? == *size
                    && host::file::sha256(self.content()?)? == *digest
            }
            _ => false,
        })
    }

    fn content(&self) -> Result<Box<dyn Read>> {
        Ok(match &self.body {
            Body::File(path) => Box::new(local::open(path)?),
            Body::Text(text) => Box::new(Cursor::new(text.clone())),
            Body::Folder | Body::Link(_) => Box::new(io::empty()),
        })
    }

    fn append(&self, builder: &mut Builder<impl Write>, content: impl Read) -> Result<()> {
        let mut header = self.header.clone();
        let appended = match &self.body {
            Body::Link(target) => builder.append_link(&mut header, &self.name, target),
            _ => builder.append_data(&mut header, &self.name, content),
        };
        appended.with_context(|| format!("cannot send {}", self.name.display()))
    }
}

/// Writes `items` to `output` as a tar archive.
pub fn write_archive(items: &[Item], output: &mut dyn Write) -> Result<()> {
    let mut builder = Builder::new(output);
    for item in items {
        // The header has the size at the time of the walk, and a file may have changed since.
        let mut content = item.content()?.take(item.header.size()?);
        item.append(&mut builder, &mut content)?;
        ensure!(content.limit() == 0, "{} shrank while it was being sent", item.name.display());
    }
    Ok(builder.finish()?)
}

/// The length of what [`write_archive`] writes.
pub fn archive_size(items: &[Item]) -> Result<u64> {
    const BLOCK: u64 = 512;
    // Two empty blocks end an archive.
    let mut size = 2 * BLOCK;
    for item in items {
        // A long name takes more blocks than one header, so the builder has to count them.
        let mut headers = Builder::new(Vec::new());
        item.append(&mut headers, io::empty())?;
        size += headers.get_ref().len() as u64 + item.header.size()?.next_multiple_of(BLOCK);
    }
    Ok(size)
}
