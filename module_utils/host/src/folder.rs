//! Locks, lists and replaces folders.

use std::fs::{self, File, Metadata, TryLockError};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, anyhow, ensure};
use tempfile::TempDir;
use walkdir::WalkDir;

const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Keeps other tasks out of a folder until it is dropped.
pub struct Lock {
    _folder: File,
}

/// Locks `folder`. Whoever edits a file in it locks the folder, because the file itself is replaced.
pub async fn lock(folder: &Path, timeout: Duration) -> Result<Lock> {
    let folder = File::open(folder)?;
    ensure!(lock_file(&folder, timeout).await, "another process has locked its folder");
    Ok(Lock { _folder: folder })
}

/// Locks `file` until it is closed. Returns false if another process still holds the lock after `timeout`.
pub(crate) async fn lock_file(file: &File, timeout: Duration) -> bool {
    let began = Instant::now();
    // Any other error means a file system without locks, on which a task must still be able to run.
    while let Err(TryLockError::WouldBlock) = file.try_lock() {
        if began.elapsed() >= timeout {
            return false;
        }
        tokio::time::sleep(LOCK_POLL_INTERVAL).await;
    }
    true
}

/// `root` itself, under an empty name, and all beneath it, each folder before its contents. Links are not followed.
pub fn walk(root: &Path) -> Result<Vec<(PathBuf, Metadata)>> {
    let unreadable = |error| unreadable_beneath(root, &error);
    let mut found = Vec::new();
    for entry in WalkDir::new(root).follow_root_links(false) {
        let entry = entry.map_err(unreadable)?;
        found.push((entry.path().strip_prefix(root)?.to_owned(), entry.metadata().map_err(unreadable)?));
    }
    Ok(found)
}

/// The folders beneath `root`, at any depth. Links are followed, and hidden folders left out.
pub fn subfolders(root: &Path) -> Result<Vec<PathBuf>> {
    let is_visible = |path: &Path| !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".");
    let walk = WalkDir::new(root).min_depth(1).follow_links(true).into_iter();
    let mut found = Vec::new();
    for entry in walk.filter_entry(|entry| entry.file_type().is_dir() && is_visible(entry.path())) {
        match entry {
            Ok(entry) => found.push(entry.into_path()),
            // An editor's lock is a hidden link that leads nowhere.
            Err(error) if error.path().is_some_and(|path| path != root && !is_visible(path)) => {}
            Err(error) => return Err(unreadable_beneath(root, &error)),
        }
    }
    Ok(found)
}

fn unreadable_beneath(root: &Path, error: &walkdir::Error) -> Error {
    let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
    anyhow!("cannot read {}: {cause}", error.path().unwrap_or(root).display())
}

/// The path of an entry of [`walk`]. `join` alone would add a `/` for the empty name.
pub fn beneath(root: &Path, name: &Path) -> PathBuf {
    if name.as_os_str().is_empty() { root.into() } else { root.join(name) }
}

/// Copies what `from` holds into a new folder `to`. Links stay links.
fn copy(from: &Path, to: &Path) -> Result<()> {
    // `from` itself may be a link to the folder, which a walk would not follow.
    let root = from.canonicalize().with_context(|| format!("cannot read {}", from.display()))?;
    for (name, metadata) in walk(&root)? {
        let source = beneath(from, &name);
        let copy = beneath(to, &name);
        let copied = if metadata.is_dir() {
            fs::create_dir_all(&copy)
        } else if metadata.is_symlink() {
            // A relative target would lead elsewhere from the copy. One that leads nowhere is kept as it is.
            source.canonicalize().or_else(|_| source.read_link()).and_then(|target| symlink(target, &copy))
        } else {
            fs::copy(&source, &copy).map(drop)
        };
        copied.with_context(|| format!("cannot write {}", copy.display()))?;
    }
    Ok(())
}

/// Puts a copy of the folder `from` in the place of whatever is at `to`, which goes only once the copy is whole.
pub fn replace(from: &Path, to: &Path) -> Result<()> {
    let unwritable = || format!("cannot write {}", to.display());
    // A rename works only within one file system.
    let beside = tempfile::tempdir_in(crate::file::folder_of(to)).with_context(unwritable)?;
    let new = beside.path().join("new");
    copy(from, &new)?;
    let old = SetAside::move_from(to).with_context(unwritable)?;
    fs::rename(new, to).with_context(unwritable).map_err(|error| old.put_back(error))
}

/// The old file or folder of a path, kept while a new one is put there, and deleted when this is dropped.
pub struct SetAside {
    place: PathBuf,
    backup: TempDir,
}

impl SetAside {
    /// Moves whatever is at `place` into a temporary folder beside it.
    pub fn move_from(place: &Path) -> Result<Self> {
        let backup = tempfile::tempdir_in(crate::file::folder_of(place))?;
        if place.symlink_metadata().is_ok() {
            fs::rename(place, backup.path().join("old"))?;
        }
        Ok(Self { place: place.into(), backup })
    }

    /// Undoes the move, because of `error`. Where that fails, the old one is kept, and the error says where.
    pub fn put_back(self, error: Error) -> Error {
        let old = self.backup.path().join("old");
        if old.symlink_metadata().is_err() {
            return error;
        }
        let _ = fs::rename(&self.place, self.backup.path().join("broken"));
        match fs::rename(old, &self.place) {
            Ok(()) => error,
            Err(_) => {
                error.context(format!("The old {} is kept in {}", self.place.display(), self.backup.keep().display()))
            }
        }
    }
}

/// The files directly in `folder` that have one of these lower-case `endings`, in name order.
/// Hidden ones are left out: editors keep their drafts in them.
pub fn files_ending_in(folder: &Path, endings: &[&str]) -> Result<Vec<PathBuf>> {
    let unreadable = || format!("Cannot read {}", folder.display());
    let mut paths = Vec::new();
    for entry in folder.read_dir().with_context(unreadable)? {
        let entry = entry.with_context(unreadable)?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if !name.starts_with('.') && endings.iter().any(|ending| name.ends_with(ending)) && !entry.path().is_dir() {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[tokio::test]
    async fn a_second_lock_is_refused_until_the_first_is_dropped() {
        let folder = tempfile::tempdir().unwrap();
        let first = lock(folder.path(), Duration::ZERO).await.unwrap();
        let refusal = lock(folder.path(), Duration::ZERO).await.err().unwrap();
        assert_eq!(refusal.to_string(), "another process has locked its folder");
        drop(first);
        // A child process of another test may hold a copy of the descriptor for a moment.
        assert!(lock(folder.path(), Duration::from_secs(10)).await.is_ok());
    }

    #[test]
    fn a_folder_that_was_set_aside_comes_back_over_half_a_new_one() {
        let home = tempfile::tempdir().unwrap();
        let place = home.path().join("chart");
        fs::create_dir_all(place.join("old")).unwrap();
        let old = SetAside::move_from(&place).unwrap();
        fs::create_dir_all(place.join("half")).unwrap();
        assert_eq!(old.put_back(anyhow!("no room")).to_string(), "no room");
        let names: Vec<_> = walk(home.path()).unwrap().into_iter().map(|(name, _)| name).collect();
        assert_eq!(names, ["", "chart", "chart/old"].map(PathBuf::from));
    }

    #[test]
    fn a_walk_follows_no_link_but_a_root_that_ends_in_a_slash() {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir(home.path().join("folder")).unwrap();
        symlink("..", home.path().join("folder/up")).unwrap();
        symlink("folder", home.path().join("link")).unwrap();
        let walked = |root: &str| -> Vec<_> {
            let found = walk(&home.path().join(root)).unwrap();
            found.into_iter().map(|(name, metadata)| (name.display().to_string(), metadata.is_symlink())).collect()
        };
        assert_eq!(walked("folder"), [(String::new(), false), ("up".into(), true)]);
        assert_eq!(walked("link/"), walked("folder"));
        assert_eq!(walked("link"), [(String::new(), true)]);
    }
}
