//! The private local folder in which a copy is put together, so that only whole files reach their place.
//!
//! Ansible ends a task with SIGKILL, which leaves the folder behind. Its task holds a lock on it, so the next one can
//! tell such a leftover from the folder of a copy that is still under way.

use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

const PREFIX: &str = ".ferrokube-fetch-";
const MAX_ATTEMPTS: usize = 5;

/// A locked staging folder, which is deleted on drop.
pub struct LocalStaging {
    folder: TempDir,
    _lock: File,
}

impl LocalStaging {
    /// A staging folder as near to `destination` as can be, so that a rename puts each file in its place.
    pub fn near(destination: &Path) -> io::Result<Self> {
        // A killed task may have staged farther up, when the nearer folders did not exist yet.
        let folders: Vec<_> = destination.ancestors().filter(|folder| folder.is_dir()).collect();
        for farther in folders.iter().skip(1) {
            clear_leftovers(farther);
        }
        if let Some(nearest) = folders.first()
            && let Ok(staging) = Self::inside(nearest)
        {
            return Ok(staging);
        }
        Self::temporary()
    }

    /// A staging folder among the machine's temporary files.
    pub fn temporary() -> io::Result<Self> {
        Self::inside(&std::env::temp_dir())
    }

    /// A staging folder in `parent`.
    pub fn inside(parent: &Path) -> io::Result<Self> {
        clear_leftovers(parent);
        for _ in 0..MAX_ATTEMPTS {
            let private = Permissions::from_mode(0o700);
            let folder = tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(parent)?;
            // Until it is locked, another task may take it for a leftover.
            let Ok(lock) = File::open(folder.path()) else { continue };
            // Any other error means a file system without locks, where nothing is cleared either.
            let is_being_cleared = matches!(lock.try_lock(), Err(TryLockError::WouldBlock));
            if !is_being_cleared && folder.path().exists() {
                return Ok(Self { folder, _lock: lock });
            }
        }
        Err(io::Error::other("other processes keep deleting the temporary folder"))
    }

    /// The path at which the copy is to be made. Nothing is there at first.
    pub fn copy(&self) -> PathBuf {
        self.folder.path().join("copy")
    }
}

/// Deletes the staging folders in `parent` that no task has locked. One that cannot be deleted is another user's, and
/// no reason to fail.
fn clear_leftovers(parent: &Path) {
    for entry in parent.read_dir().into_iter().flatten().flatten() {
        let is_staging = entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes());
        if is_staging
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && let Ok(lock) = File::open(entry.path())
            && lock.try_lock().is_ok()
        {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leftover_is_cleared_and_a_copy_under_way_is_not() -> io::Result<()> {
        let home = tempfile::tempdir()?;
        let under_way = LocalStaging::inside(home.path())?;
        fs::write(under_way.copy(), "half")?;
        let leftover = home.path().join(format!("{PREFIX}killed"));
        fs::create_dir_all(leftover.join("copy"))?;
        fs::create_dir(home.path().join("made-since"))?;

        drop(LocalStaging::near(&home.path().join("made-since/dump"))?);
        assert_eq!((leftover.exists(), under_way.copy().exists()), (false, true));
        assert_eq!(fs::read_dir(home.path().join("made-since"))?.count(), 0);
        Ok(())
    }
}
