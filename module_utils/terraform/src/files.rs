//! The files that a configuration may read: those on disk, or a single text and nothing else.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::Cause;
use crate::path_text::{clean, expand_home};

const MAX_ENTRIES: usize = 100_000;
const STILL_VAULTED: &str = "it is encrypted with Ansible Vault, which opens only the files on the controller that the \
    task names, and those directly in the root module's folder";

/// The decrypted contents of vaulted files, by path.
pub(crate) type CarriedFiles = BTreeMap<String, Vec<u8>>;

/// Where a conversion reads its files.
pub(crate) enum Files<'a> {
    /// Paths start from the root module's folder, as when Terraform is run there.
    Disk { root: PathBuf, carried: &'a CarriedFiles },
    /// One file that exists only in memory.
    Text { name: &'a str, text: &'a str },
}

impl Files<'_> {
    /// Where `path` is, for reading it and for messages.
    pub fn locate(&self, path: &str) -> PathBuf {
        match self {
            Self::Disk { root, .. } => root.join(expand_home(path)).components().collect(),
            Self::Text { .. } => clean(path).into(),
        }
    }

    /// The spelling of `path` in messages.
    pub fn shown(&self, path: &str) -> String {
        clean(&self.locate(path).to_string_lossy())
    }

    pub fn absolute(&self, path: &str) -> String {
        let located = self.locate(path);
        clean(&std::path::absolute(&located).unwrap_or(located).to_string_lossy())
    }

    pub fn is_file(&self, path: &str) -> bool {
        match self {
            Self::Disk { .. } => self.locate(path).is_file(),
            Self::Text { name, .. } => clean(path) == *name,
        }
    }

    pub fn is_folder(&self, path: &str) -> bool {
        match self {
            Self::Disk { .. } => self.locate(path).is_dir(),
            Self::Text { .. } => clean(path) == ".",
        }
    }

    /// The contents of a file. The error leaves out the path, which may have been computed from a secret.
    pub fn read(&self, path: &str) -> Result<Vec<u8>, Cause> {
        // A pipe or a device could block for ever.
        if !self.is_file(path) {
            return Err("there is no such file".into());
        }
        match self {
            Self::Disk { carried, .. } => read_decrypted(&self.locate(path), carried),
            Self::Text { text, .. } => Ok(text.as_bytes().into()),
        }
    }

    pub fn read_text(&self, path: &str) -> Result<String, Cause> {
        String::from_utf8(self.read(path)?).map_err(|_| "the file is not UTF-8 text".into())
    }

    /// The files up to `depth` levels below `folder`, sorted, by their paths from there.
    pub fn list(&self, folder: &str, depth: usize) -> Result<Vec<String>, Cause> {
        if let Self::Text { name, .. } = self {
            return Ok(if clean(folder) == "." { vec![(*name).into()] } else { Vec::new() });
        }
        let root = self.locate(folder);
        let mut found = Vec::new();
        let mut entry_count = 0;
        // Each link to a folder starts a walk of its own: `follow_links` would fail on a dangling link or a loop.
        let mut pending = vec![(root.clone(), depth)];
        while let Some((start, depth)) = pending.pop() {
            // With the trailing slash, a start that is not a folder is an error.
            let walk = WalkDir::new(start.join("")).min_depth(1).max_depth(depth).into_iter();
            // What a folder lists but does not let us look at is passed over.
            for entry in walk.filter_entry(|entry| !entry.file_type().is_dir() || entry.path().is_dir()) {
                let entry = entry.map_err(without_path)?;
                entry_count += 1;
                if entry_count > MAX_ENTRIES {
                    return Err(format!("the folder holds more than {MAX_ENTRIES} entries").into());
                }
                let path = entry.path();
                if path.is_file() {
                    found.push(path.strip_prefix(&root).unwrap_or(path).to_string_lossy().into_owned());
                } else if entry.path_is_symlink() && entry.depth() < depth && path.is_dir() {
                    pending.push((path.into(), depth - entry.depth()));
                }
            }
        }
        found.sort();
        Ok(found)
    }
}

/// The contents of the file at `path`: those that were `carried` if it is vaulted, and never its ciphertext.
pub(crate) fn read_decrypted(path: &Path, carried: &CarriedFiles) -> Result<Vec<u8>, Cause> {
    let bytes = host::file::read(path).map_err(|error| error.root_cause().to_string())?;
    if !host::vault::is_vaulted(&bytes) {
        return Ok(bytes);
    }
    // A configuration may reach the file by another spelling than the task's, such as `${path.module}/../root/file`.
    let wanted = path.canonicalize().map_err(|error| error.to_string())?;
    for (name, decrypted) in carried {
        if Path::new(name).canonicalize().is_ok_and(|found| found == wanted) {
            return Ok(decrypted.clone());
        }
    }
    Err(Cause::unsupported(STILL_VAULTED))
}

/// walkdir's own message names the path, which may have been computed from a secret.
fn without_path(error: walkdir::Error) -> String {
    error.io_error().map(ToString::to_string).unwrap_or_default()
}
