//! Moves a fetched file or folder into its place, where it differs from what is there. Each file is replaced in one
//! step, so a failure leaves the old one whole.

use std::fs::{self, File, Metadata, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use host::file::{folder_of, sha256};
use host::folder::{beneath, walk};

use super::local::open;
use super::local_staging::LocalStaging;

/// A rename that puts a file, a link or a whole new folder in its place.
pub struct Move {
    from: PathBuf,
    to: PathBuf,
    /// The file that is there, whose owner and mode are kept.
    replaces: Option<Metadata>,
}

/// The moves after which `destination` holds all that `fetched` does. No local link is ever followed.
pub fn plan(fetched: &Path, destination: &Path) -> Result<Vec<Move>> {
    let mut moves: Vec<Move> = Vec::new();
    for (name, new) in walk(fetched)? {
        let from = beneath(fetched, &name);
        // What is in a new folder follows it in the walk, and moves with it.
        if moves.last().is_some_and(|last| from.starts_with(&last.from)) {
            continue;
        }
        let to = beneath(destination, &name);
        let old = match fs::symlink_metadata(&to) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            other => Some(other.with_context(|| format!("cannot read {}", to.display()))?),
        };
        match old {
            None => moves.push(Move { from, to, replaces: None }),
            Some(old) if old.is_dir() && new.is_dir() => {}
            Some(old) if old.is_file() && new.is_file() => {
                if old.len() != new.len() || sha256(open(&from)?)? != sha256(open(&to)?)? {
                    moves.push(Move { from, to, replaces: Some(old) });
                }
            }
            Some(old) if old.is_symlink() && new.is_symlink() => {
                if from.read_link()? != to.read_link()? {
                    moves.push(Move { from, to, replaces: None });
                }
            }
            Some(old) if old.is_symlink() => bail!("{} is a link, which a copy does not write through", to.display()),
            Some(_) if new.is_dir() => bail!("{} exists and is not a folder", to.display()),
            Some(_) if new.is_symlink() => bail!("{} exists and is not a link", to.display()),
            Some(_) => bail!("{} exists and is not a file", to.display()),
        }
    }
    Ok(moves)
}

impl Move {
    /// Makes the move, and the folders that it needs.
    pub fn perform(&self) -> Result<()> {
        self.write().with_context(|| format!("cannot write {}", self.to.display()))
    }

    /// Fails where [`Self::perform`] would for want of a place to write, and leaves no trace.
    pub fn check_writable(&self) -> Result<()> {
        let Some(folder) = self.to.ancestors().skip(1).find(|folder| folder.exists()) else { return Ok(()) };
        tempfile::tempfile_in(folder).with_context(|| format!("cannot write {}", self.to.display()))?;
        Ok(())
    }

    fn write(&self) -> Result<()> {
        let folder = folder_of(&self.to);
        fs::create_dir_all(folder)?;
        let renamed = match self.rename(&self.from) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                // A rename cannot cross file systems, so the file is first copied to that of its destination.
                let staging = LocalStaging::inside(folder)?;
                duplicate(&self.from, &staging.copy())?;
                self.rename(&staging.copy())
            }
            other => other,
        };
        match renamed {
            Err(error) if error.kind() == ErrorKind::ResourceBusy => {
                bail!("it is a mount, which cannot be replaced in one step; mount its folder, or copy to another path")
            }
            other => Ok(other?),
        }
    }

    fn rename(&self, new: &Path) -> std::io::Result<()> {
        if let Some(old) = &self.replaces {
            // Some file systems report a full disk only now.
            File::open(new)?.sync_all()?;
            // Only root may give a file away; for anyone else the copy is still good.
            chown(new, Some(old.uid()), Some(old.gid())).ok();
            fs::set_permissions(new, Permissions::from_mode(old.mode() & 0o777))?;
        }
        fs::rename(new, &self.to)
    }
}

/// Copies a file, a link or a folder. Each link keeps its text, so that a relative one leads into the copy.
fn duplicate(from: &Path, to: &Path) -> Result<()> {
    for (name, metadata) in walk(from)? {
        let original = beneath(from, &name);
        let copy = beneath(to, &name);
        if metadata.is_dir() {
            fs::create_dir(copy)?;
        } else if metadata.is_symlink() {
            symlink(original.read_link()?, copy)?;
        } else {
            fs::copy(original, copy)?;
        }
    }
    Ok(())
}
