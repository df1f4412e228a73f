//! Moves a fetched file or folder into its place, where it differs from what is there.

use std::fs::{self, Metadata, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use host::file::sha256;
use host::folder::{beneath, walk};

use super::local::open;

pub enum Action {
    MakeFolder(PathBuf),
    Move { from: PathBuf, to: PathBuf, replaces: Option<Metadata> },
}

/// What it takes for `destination` to hold all that `fetched` does. No local link is ever followed.
pub fn plan(fetched: &Path, destination: &Path) -> Result<Vec<Action>> {
    let mut actions = Vec::new();
    for (name, new) in walk(fetched)? {
        let (from, to) = (beneath(fetched, &name), beneath(destination, &name));
        let old = match fs::symlink_metadata(&to) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            other => Some(other.with_context(|| format!("cannot read {}", to.display()))?),
        };
        match old {
            None if new.is_dir() => actions.push(Action::MakeFolder(to)),
            None => actions.push(Action::Move { from, to, replaces: None }),
            Some(old) if old.is_dir() && new.is_dir() => {}
            Some(old) if old.is_file() && new.is_file() => {
                if old.len() != new.len() || sha256(open(&from)?)? != sha256(open(&to)?)? {
                    actions.push(Action::Move { from, to, replaces: Some(old) });
                }
            }
            Some(old) if old.is_symlink() => bail!("{} is a link, which a copy does not write through", to.display()),
            Some(_) => bail!("{} exists and is not a {}", to.display(), if new.is_dir() { "folder" } else { "file" }),
        }
    }
    Ok(actions)
}

impl Action {
    pub fn perform(&self) -> Result<()> {
        let (Self::MakeFolder(to) | Self::Move { to, .. }) = self;
        self.write().with_context(|| format!("cannot write {}", to.display()))
    }

    /// Fails where [`Self::perform`] would for want of a place to write, and leaves no trace.
    pub fn foresee(&self) -> Result<()> {
        let (Self::MakeFolder(to) | Self::Move { to, .. }) = self;
        let Some(folder) = to.ancestors().skip(1).find(|folder| folder.exists()) else { return Ok(()) };
        // A file that is a mount is written in place.
        let in_place = |error| fs::OpenOptions::new().write(true).open(to).map_err(|_| error);
        tempfile::tempfile_in(folder).or_else(in_place).with_context(|| format!("cannot write {}", to.display()))?;
        Ok(())
    }

    fn write(&self) -> std::io::Result<()> {
        let (from, to, replaces) = match self {
            Self::MakeFolder(path) => return fs::create_dir_all(path),
            Self::Move { from, to, replaces } => (from, to, replaces),
        };
        if let Some(folder) = to.parent() {
            fs::create_dir_all(folder)?;
        }
        if let Some(old) = replaces {
            // Only root may give a file away; for anyone else the copy is still good.
            chown(from, Some(old.uid()), Some(old.gid())).ok();
            fs::set_permissions(from, Permissions::from_mode(old.mode() & 0o777))?;
        }
        match fs::rename(from, to) {
            // The destination is a mount, or lies in one.
            Err(error) if matches!(error.kind(), ErrorKind::CrossesDevices | ErrorKind::ResourceBusy) => {
                fs::copy(from, to).map(drop)
            }
            other => other,
        }
    }
}
