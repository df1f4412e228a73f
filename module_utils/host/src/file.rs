//! Reads a file whole, and replaces one in one step, so that a reader sees the old contents or the new and never a part.

use std::fs::{File, Metadata, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ring::digest::{self, SHA256};

/// The permissions of a file that holds a secret.
pub const PRIVATE: u32 = 0o600;
/// The size of the largest file that is read whole.
const MAX_BYTES: usize = 64 << 20;
/// Linux gives up on a path at the same number.
const MOST_LINKS: usize = 40;

/// The permissions of the new file.
#[derive(Clone, Copy)]
pub enum Mode {
    /// These permission bits, whatever the old file had.
    Exactly(u32),
    /// The old file's permissions, or for a new file those that the umask leaves, but no bit beyond these.
    AtMost(u32),
}

/// The owner of the new file, where the old one belonged to another user. Only root can give a file away.
#[derive(Clone, Copy)]
pub enum Owner {
    /// The old owner, or else the file is not replaced: they would be locked out of their own credentials.
    Kept,
    /// The old owner if this user may give the file away, and else this user.
    KeptIfAllowed,
    /// The user who writes the file.
    Writer,
}

/// The bytes of a file, which is refused if it is larger than 64 MB.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    read_within_limit(path).with_context(|| format!("Cannot read {}", path.display()))
}

fn read_within_limit(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    let too_large = || format!("it is larger than {} MB", MAX_BYTES >> 20);
    ensure!(file.metadata()?.len() <= MAX_BYTES as u64, too_large());
    let mut bytes = Vec::new();
    file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    // The size is checked again, because a device or a pipe reports none.
    ensure!(bytes.len() <= MAX_BYTES, too_large());
    Ok(bytes)
}

/// The file that `path` leads to. Unlike `canonicalize`, this follows a link whose file is yet to be made.
pub fn follow_links(path: &Path) -> Result<PathBuf> {
    let mut current = std::path::absolute(path).with_context(|| path.display().to_string())?;
    for _ in 0..MOST_LINKS {
        match current.read_link() {
            Ok(link) => current = folder_of(&current).join(link),
            Err(_) => return Ok(current),
        }
    }
    bail!("{}: too many levels of symbolic links", path.display())
}

/// The folder that holds the absolute `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Whether other users may read or write the file at `path` beyond what the permissions `widest` allow.
pub fn is_too_open(path: &Path, widest: u32) -> bool {
    path.metadata().is_ok_and(|found| found.mode() & 0o066 & !widest != 0)
}

/// Puts a file with `contents` at the absolute `path`. A link there is replaced: to keep it, [`follow_links`] first.
pub fn replace(path: &Path, contents: &[u8], mode: Mode, owner: Owner) -> Result<()> {
    let old = path.metadata().ok();
    let (Mode::Exactly(widest) | Mode::AtMost(widest)) = mode;
    let mut new = tempfile::Builder::new().permissions(Permissions::from_mode(widest)).tempfile_in(folder_of(path))?;
    // The permissions are set before the contents are written, so that no other user can read a secret in between.
    match (mode, &old) {
        (Mode::Exactly(bits), _) => new.as_file().set_permissions(Permissions::from_mode(bits))?,
        (Mode::AtMost(bits), Some(old)) => new.as_file().set_permissions(Permissions::from_mode(old.mode() & bits))?,
        (Mode::AtMost(_), None) => {}
    }
    match (owner, &old) {
        (Owner::Kept, Some(old)) => keep_owner(new.as_file(), old).context("it belongs to another user")?,
        (Owner::KeptIfAllowed, Some(old)) => {
            let _ = keep_owner(new.as_file(), old);
        }
        (Owner::Writer, _) | (_, None) => {}
    }
    new.write_all(contents)?;
    new.as_file().sync_all()?;
    // The file is closed before it gets its name, because a program that is open for writing cannot be run.
    new.into_temp_path().persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

/// Leaves `text` in a new file among the machine's temporary ones, which only this user can read.
pub fn keep_privately(prefix: &str, text: &str) -> io::Result<PathBuf> {
    let mut file = tempfile::Builder::new().prefix(prefix).tempfile()?;
    file.write_all(text.as_bytes())?;
    let (_file, path) = file.keep()?;
    Ok(path)
}

fn keep_owner(new: &File, old: &Metadata) -> io::Result<()> {
    if new.metadata()?.uid() == old.uid() {
        return Ok(());
    }
    fchown(new, Some(old.uid()), Some(old.gid()))
}

/// The SHA-256 of all that `contents` holds.
pub fn sha256(mut contents: impl Read) -> io::Result<Vec<u8>> {
    let mut context = digest::Context::new(&SHA256);
    let mut buffer = [0; 16 << 10];
    loop {
        match contents.read(&mut buffer)? {
            0 => return Ok(context.finish().as_ref().into()),
            length => context.update(&buffer[..length]),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::{chown, symlink};

    use super::*;

    fn existing(folder: &Path, mode: u32) -> PathBuf {
        let path = folder.join("file");
        fs::write(&path, "old").unwrap();
        fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
        path
    }

    #[test]
    fn the_new_file_has_the_mode_that_was_asked_for_and_nothing_is_left_beside_it() {
        for (old, mode, expected) in [
            (0o644, Mode::Exactly(0o600), 0o600),
            (0o400, Mode::Exactly(0o500), 0o500),
            (0o640, Mode::AtMost(0o666), 0o640),
            (0o664, Mode::AtMost(0o600), 0o600),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let path = existing(folder.path(), old);
            replace(&path, b"new", mode, Owner::Kept).unwrap();
            assert_eq!(fs::read_to_string(&path).unwrap(), "new");
            assert_eq!(path.metadata().unwrap().mode() & 0o777, expected);
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        }
    }

    #[test]
    fn root_gives_a_users_file_back_unless_told_to_take_it() {
        for (owner, expected) in [(Owner::Kept, 1000), (Owner::KeptIfAllowed, 1000), (Owner::Writer, 0)] {
            let folder = tempfile::tempdir().unwrap();
            let path = existing(folder.path(), 0o600);
            if path.metadata().unwrap().uid() != 0 {
                return; // Only root can set this up.
            }
            chown(&path, Some(1000), Some(1000)).unwrap();
            replace(&path, b"new", Mode::Exactly(0o600), owner).unwrap();
            assert_eq!(path.metadata().unwrap().uid(), expected);
        }
    }

    #[test]
    fn a_link_is_followed_to_a_file_that_is_yet_to_be_made_and_a_loop_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("link");
        let circle = folder.path().join("circle");
        symlink("missing", &link).unwrap();
        symlink("circle", &circle).unwrap();
        assert_eq!(follow_links(&link).unwrap(), folder.path().join("missing"));
        assert!(follow_links(&circle).unwrap_err().to_string().ends_with("too many levels of symbolic links"));
    }
}
