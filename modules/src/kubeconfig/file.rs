//! Replaces a file in one step, one writer at a time.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use serde::Serialize;

const LOCK_PATIENCE: Duration = Duration::from_secs(30);
const MOST_LINKS: usize = 40;

/// The file to write. A symbolic link to it stays a link.
pub struct Target(PathBuf);

#[derive(JsonSchema, Serialize)]
pub struct Attributes {
    /// The number of the file's owner.
    uid: u32,
    /// The number of its group.
    gid: u32,
    /// The name of its owner.
    owner: String,
    /// The name of its group.
    group: String,
    /// Its permissions, in octal.
    mode: String,
    /// Always `file`.
    state: &'static str,
    /// Its size in bytes.
    size: u64,
}

impl Target {
    pub fn at(given: &Path) -> Result<Self> {
        let mut target = Self(std::path::absolute(given).with_context(|| given.display().to_string())?);
        // Not `canonicalize`, which fails on a link whose file is yet to be made.
        for _ in 0..MOST_LINKS {
            match target.0.read_link() {
                Ok(link) => target.0 = target.folder().join(link),
                Err(_) => return Ok(target),
            }
        }
        bail!("{}: too many levels of symbolic links", given.display())
    }

    fn folder(&self) -> &Path {
        self.0.parent().unwrap_or(&self.0)
    }

    fn cannot_write(&self) -> String {
        format!("Failed to write kubeconfig {}", self.0.display())
    }

    /// Keeps other tasks out until the answer is dropped. The folder is locked, because the file itself is replaced.
    pub async fn lock(&self) -> Result<File> {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(self.folder());
        let folder = made.and_then(|()| File::open(self.folder())).with_context(|| self.cannot_write())?;
        let began = Instant::now();
        // Any other error means a file system without locks.
        while let Err(TryLockError::WouldBlock) = folder.try_lock() {
            ensure!(began.elapsed() < LOCK_PATIENCE, "{}: another process has locked its folder", self.cannot_write());
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(folder)
    }

    pub fn replace(&self, text: &str) -> Result<()> {
        let write = || {
            // A temporary file has mode 0600 from the start.
            let mut file = tempfile::NamedTempFile::new_in(self.folder())?;
            file.write_all(text.as_bytes())?;
            // Root must not take a user's file away from them.
            if let Ok(old) = self.0.metadata()
                && old.uid() != file.as_file().metadata()?.uid()
            {
                fchown(file.as_file(), Some(old.uid()), Some(old.gid())).context("it belongs to another user")?;
            }
            file.as_file().sync_all()?;
            file.persist(&self.0).map_err(|error| error.error)?;
            anyhow::Ok(())
        };
        write().with_context(|| self.cannot_write())
    }

    /// What Ansible's own modules report of a file that exists.
    pub fn attributes(&self) -> Option<Attributes> {
        let found = self.0.metadata().ok()?;
        Some(Attributes {
            uid: found.uid(),
            gid: found.gid(),
            owner: name_in("/etc/passwd", found.uid()),
            group: name_in("/etc/group", found.gid()),
            mode: format!("{:04o}", found.mode() & 0o7777),
            state: "file",
            size: found.len(),
        })
    }
}

/// The name for `id`, or else the number. A static binary cannot ask the system's name service.
fn name_in(table: &str, id: u32) -> String {
    let (rows, id) = (fs::read_to_string(table).unwrap_or_default(), id.to_string());
    let row = rows.lines().find(|row| row.split(':').nth(2) == Some(&id));
    row.and_then(|row| row.split(':').next()).map_or(id, str::to_owned)
}
