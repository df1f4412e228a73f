//! Reads the tar archives that a container sends, which are not trusted.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tar::{Archive, Entry, EntryType};

use super::links::OtherEntries;

/// Enough of an entry to tell whether it needs copying.
#[derive(PartialEq)]
pub enum Fingerprint {
    Folder,
    File { mode: u32, size: u64, digest: Vec<u8> },
    Link(PathBuf),
    Other,
}

/// What a container holds, by path.
pub type RemoteFiles = BTreeMap<PathBuf, Fingerprint>;

/// The entries of an archive, as far as it can be read.
pub fn fingerprints(tar: &mut dyn Read) -> RemoteFiles {
    let mut archive = Archive::new(tar);
    let Ok(entries) = archive.entries() else { return RemoteFiles::new() };
    entries.map_while(|entry| fingerprint(entry.ok()?).ok()).collect()
}

/// The path and the fingerprint of `entry`.
fn fingerprint(mut entry: Entry<impl Read>) -> Result<(PathBuf, Fingerprint)> {
    let fingerprint = match entry.header().entry_type() {
        EntryType::Directory => Fingerprint::Folder,
        EntryType::Symlink => Fingerprint::Link(entry.link_name()?.unwrap_or_default().into()),
        EntryType::Regular => Fingerprint::File {
            mode: entry.header().mode()? & 0o777,
            size: entry.size(),
            digest: host::file::sha256(&mut entry)?,
        },
        _ => Fingerprint::Other,
    };
    Ok((confined(&entry.path()?)?, fingerprint))
}

/// Unpacks files and folders into the new folder `root`, and returns all else. Since no symbolic link is made here, no
/// name can lead out of it.
pub fn unpack(tar: &mut dyn Read, root: &Path) -> Result<OtherEntries> {
    let mut others = OtherEntries::default();
    fs::create_dir(root)?;
    for entry in Archive::new(&mut *tar).entries()? {
        let mut entry = entry?;
        let name = confined(&entry.path()?)?;
        unpack_entry(&mut entry, root, &name, &mut others)
            .with_context(|| format!("cannot unpack {}", name.display()))?;
    }
    // Of the two empty blocks that end a whole archive, one is still unread.
    tar.read_exact(&mut [0; 512]).context("the archive is cut short")?;
    Ok(others)
}

fn unpack_entry(entry: &mut Entry<impl Read>, root: &Path, name: &Path, others: &mut OtherEntries) -> Result<()> {
    let path = root.join(name);
    fs::create_dir_all(root.join(name.parent().unwrap_or(name)))?;
    match entry.header().entry_type() {
        EntryType::Directory => fs::create_dir_all(path)?,
        EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
            let written = save(entry.header().mode()?, entry, &path)?;
            ensure!(written == entry.size(), "the archive is cut short");
        }
        EntryType::Symlink => {
            others.links.insert(name.into(), entry.link_name()?.unwrap_or_default().into());
        }
        // A hard link is a further name of an earlier entry, which may be of any kind.
        EntryType::Link => {
            let original = confined(&entry.link_name()?.unwrap_or_default())?;
            if let Some(target) = others.links.get(&original).cloned() {
                others.links.insert(name.into(), target);
            } else if others.special_files.contains(&original) {
                others.special_files.push(name.into());
            } else {
                // `fs::copy` would empty the original if both names are one file, as `A` and `a` are on macOS.
                let mut original = fs::File::open(root.join(original))?;
                save(original.metadata()?.permissions().mode(), &mut original, &path)?;
            }
        }
        _ => others.special_files.push(name.into()),
    }
    Ok(())
}

/// Writes a new file. Its owner can always read it, for the next run to compare, and it is never setuid.
pub fn save(mode: u32, content: &mut dyn Read, path: &Path) -> io::Result<u64> {
    let mut file = OpenOptions::new().write(true).create_new(true).mode(mode & 0o777 | 0o600).open(path)?;
    io::copy(content, &mut file)
}

/// `name` as a path below the root, which it may not lead out of.
pub fn confined(name: &Path) -> Result<PathBuf> {
    let mut path = PathBuf::new();
    for part in name.components() {
        match part {
            Component::Normal(part) => path.push(part),
            Component::CurDir => {}
            _ => bail!("the container sent the name {}, which leads out of local_path", name.display()),
        }
    }
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Unpacks entries of a type, a name and a link target beside a file `outside`, and checks that nothing else
    /// appears there.
    fn unpack_beside_a_file(entries: &[(EntryType, &str, &str)]) -> Result<Result<OtherEntries>> {
        let home = tempfile::tempdir()?;
        fs::write(home.path().join("outside"), "kept")?;
        let mut builder = tar::Builder::new(Vec::new());
        for (kind, name, target) in entries {
            let name = name.replace("HOME", &home.path().to_string_lossy());
            let mut header = tar::Header::new_gnu();
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.set_link_name_literal(target)?;
            header.set_entry_type(*kind);
            header.set_mode(0o644);
            header.set_size(0);
            header.set_cksum();
            builder.append(&header, io::empty())?;
        }
        let outcome = unpack(&mut &*builder.into_inner()?, &home.path().join("root"));
        assert_eq!(fs::read_to_string(home.path().join("outside"))?, "kept");
        assert_eq!(fs::read_dir(home.path())?.count(), 2);
        Ok(outcome)
    }

    #[test]
    fn a_name_that_leads_out_is_refused() -> Result<()> {
        for entry in [
            (EntryType::Regular, "../new", ""),
            (EntryType::Regular, "a/../../outside", ""),
            (EntryType::Regular, "HOME/new", ""),
            (EntryType::Link, "a", "../outside"),
        ] {
            let refusal = unpack_beside_a_file(&[entry])?.err().context("it was unpacked")?;
            assert!(format!("{refusal:#}").contains("leads out of local_path"));
        }
        Ok(())
    }

    #[test]
    fn nothing_is_written_through_a_link() -> Result<()> {
        let entries = [(EntryType::Symlink, "up", ".."), (EntryType::Regular, "up/outside", "")];
        assert_eq!(unpack_beside_a_file(&entries)??.links, [("up".into(), "..".into())].into());
        Ok(())
    }

    #[test]
    fn a_hard_link_is_a_copy_and_never_replaces_a_file() -> Result<()> {
        let mut builder = tar::Builder::new(Vec::new());
        let mut header = tar::Header::new_gnu();
        header.set_mode(0o700);
        header.set_size(4);
        builder.append_data(&mut header, "original", &b"text"[..])?;
        header.set_entry_type(EntryType::Link);
        header.set_size(0);
        builder.append_link(&mut header, "twin", "original")?;
        builder.append_link(&mut header, "original", "original")?;

        let home = tempfile::tempdir()?;
        let root = home.path().join("root");
        let refusal = unpack(&mut &*builder.into_inner()?, &root).err().context("it was unpacked")?;
        assert_eq!(refusal.to_string(), "cannot unpack original");
        for name in ["original", "twin"] {
            assert_eq!(fs::read_to_string(root.join(name))?, "text");
            assert_eq!(root.join(name).metadata()?.permissions().mode() & 0o777, 0o700);
        }
        Ok(())
    }
}
