//! A private file in which one task leaves something for the later tasks of the same playbook run.
//!
//! A memo only saves work. So nothing here is an error: one that cannot be used counts as none.

use std::fs::{File, Permissions};
use std::io::Read;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use data_encoding::HEXLOWER;
use ring::digest::{SHA256, digest};
use rustix::fs::{Mode, OFlags};

use crate::file::PRIVATE;
use crate::{account, folder};

const MAX_BYTES: u64 = 1 << 20;

/// Where the memo for one key lies.
pub struct Place(PathBuf);

/// A memo that no other task can open until this is dropped.
pub struct Memo<'a> {
    place: &'a Place,
    file: File,
}

impl Place {
    /// The memo of `key` in the playbook run's `folder`. That is never made here, so a task that outlives its
    /// run leaves nothing.
    pub fn new(folder: &Path, key: &str) -> Self {
        let name = hash(format!("{} {key}", account::own_id()).as_bytes());
        Self(folder.join(format!("ferrokube-memo-{name}")))
    }

    /// Opens and locks the memo, which may be empty. Waits up to `timeout` for another task that has it open.
    pub async fn open(&self, timeout: Duration) -> Option<Memo<'_>> {
        // Under `become` the folder is another user's, who may have put anything there.
        let flags = OFlags::RDWR | OFlags::CREATE | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(&self.0, flags, Mode::RUSR | Mode::WUSR).ok()?);
        let metadata = file.metadata().ok()?;
        if !metadata.is_file() || metadata.uid() != account::own_id() || metadata.nlink() != 1 {
            return None;
        }
        file.set_permissions(Permissions::from_mode(PRIVATE)).ok()?;
        if !folder::lock_file(&file, timeout).await {
            return None;
        }
        Some(Memo { place: self, file })
    }

    /// The first line of a memo, by which one that is damaged or was written for another key is noticed.
    fn checksum(&self, text: &str) -> String {
        hash(format!("{}\n{text}", self.0.display()).as_bytes())
    }
}

impl Memo<'_> {
    /// The text that was last written, if it is whole. A second call finds the file at its end, and gives `None`.
    pub fn read(&self) -> Option<String> {
        let contents = std::io::read_to_string((&self.file).take(MAX_BYTES)).ok()?;
        let (checksum, text) = contents.split_once('\n')?;
        if checksum == self.place.checksum(text) { Some(text.into()) } else { None }
    }

    /// Replaces the memo's text.
    pub fn write(&self, text: &str) {
        self.erase();
        let _ = self.file.write_all_at(format!("{}\n{text}", self.place.checksum(text)).as_bytes(), 0);
    }

    /// Empties the memo. The file stays, since other tasks may be waiting for its lock.
    pub fn erase(&self) {
        let _ = self.file.set_len(0);
    }
}

fn hash(bytes: &[u8]) -> String {
    HEXLOWER.encode(digest(&SHA256, bytes).as_ref())
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    /// A child process of another test may hold a copy of a descriptor for a moment.
    const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

    async fn read(place: &Place) -> Option<String> {
        place.open(LOCK_TIMEOUT).await.unwrap().read()
    }

    #[tokio::test]
    async fn only_a_whole_memo_of_the_same_key_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let [mine, other] = ["mine", "other"].map(|key| Place::new(folder.path(), key));
        mine.open(LOCK_TIMEOUT).await.unwrap().write("a text that is longer");
        mine.open(LOCK_TIMEOUT).await.unwrap().write("two\nlines");
        assert_eq!(read(&mine).await.as_deref(), Some("two\nlines"));
        assert_eq!(mine.0.metadata().unwrap().mode() & 0o777, 0o600);

        let whole = fs::read(&mine.0).unwrap();
        fs::write(&other.0, &whole).unwrap();
        assert_eq!(read(&other).await, None);
        for place in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[place] ^= 1;
            for damaged in [&flipped, &whole[..place]] {
                fs::write(&mine.0, damaged).unwrap();
                assert_eq!(read(&mine).await, None);
            }
        }
    }

    #[tokio::test]
    async fn an_open_memo_keeps_out_only_those_who_want_the_same() {
        let folder = tempfile::tempdir().unwrap();
        let [mine, other] = ["mine", "other"].map(|key| Place::new(folder.path(), key));
        let _held = mine.open(LOCK_TIMEOUT).await.unwrap();
        assert!(mine.open(Duration::ZERO).await.is_none());
        assert!(other.open(Duration::ZERO).await.is_some());
    }

    #[tokio::test]
    async fn no_link_is_written_through_and_no_folder_is_made() {
        let folder = tempfile::tempdir().unwrap();
        let [soft, hard] = ["soft", "hard"].map(|key| Place::new(folder.path(), key));
        let precious = folder.path().join("precious");
        fs::write(&precious, "kept").unwrap();
        symlink(&precious, &soft.0).unwrap();
        assert!(soft.open(LOCK_TIMEOUT).await.is_none());
        fs::hard_link(&precious, &hard.0).unwrap();
        assert!(hard.open(LOCK_TIMEOUT).await.is_none());
        assert!(Place::new(&folder.path().join("gone"), "key").open(LOCK_TIMEOUT).await.is_none());
    }
}
