//! Where a copy to a container is put together, so that only whole files reach their place.
//!
//! tar deletes a file before it writes the new one. So each file, link and new folder is unpacked as
//! `FOLDER/.ferrokube-DESTINATION/RUN/NAME`, on the same mount as `FOLDER/NAME`, and is renamed once all have arrived.
//! `DESTINATION` is the same for each run of a task, which thus finds what a killed one has left. `RUN` keeps copies
//! apart that are under way together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use bytes::Bytes;

use super::commands::{self, Command};
use super::source::Item;

/// An empty file beside `RUN`, which is unpacked first and deleted before the renames. That fails if another copy has
/// cleared the staging folder meanwhile, after which tar would have made it anew with files missing.
const UNDISTURBED: &str = "undisturbed";

pub struct RemoteStaging {
    /// The folder in which the archive is unpacked.
    root: PathBuf,
    /// The name of each staging folder.
    name: String,
    run: String,
}

/// What differs, laid out for unpacking.
pub struct Staged {
    pub archive: Vec<Item>,
    /// The existing folders in which it writes.
    pub folders: Vec<PathBuf>,
    /// What puts it all in place.
    pub renames: Vec<Command>,
}

impl RemoteStaging {
    /// For a copy that is to be `name` in the container's folder `root`.
    pub fn new(root: &str, name: &str) -> Result<Self> {
        let digest = host::file::sha256(format!("{root}/{name}").as_bytes())?;
        let destination: String = digest.iter().take(4).map(|byte| format!("{byte:02x}")).collect();
        let random = fastrand::u64(..);
        Ok(Self { root: root.into(), name: format!(".ferrokube-{destination}"), run: format!("{random:x}") })
    }

    /// Where a copy of `items` may have staging folders, relative to the root.
    pub fn places(&self, items: &[Item]) -> Vec<PathBuf> {
        let folders = items.iter().filter(|item| item.is_folder()).map(|item| item.name.as_path());
        folders.chain([Path::new("")]).map(|folder| self.place_in(folder)).collect()
    }

    /// What deletes the staging folders at `places`.
    pub fn clearing(&self, places: &BTreeSet<PathBuf>) -> Vec<Command> {
        commands::for_all(&["rm", "-rf"], places.iter().map(|place| self.root.join(place)).collect(), None)
    }

    /// The staging folder in `folder`, relative to the root.
    pub fn place_in(&self, folder: &Path) -> PathBuf {
        folder.join(&self.name)
    }

    /// `due` has each folder before its contents.
    pub fn stage(&self, due: &[Item]) -> Staged {
        let new: BTreeSet<_> = due.iter().map(|item| item.name.as_path()).collect();
        let mut arrivals: BTreeMap<&Path, Vec<PathBuf>> = BTreeMap::new();
        let mut items = Vec::new();
        let mut read_only = Vec::new();
        for item in due {
            let folder = item.name.ancestors().find(|folder| !new.contains(folder)).unwrap_or(Path::new(""));
            let inside = item.name.strip_prefix(folder).unwrap_or(&item.name);
            let mut staged = item.renamed(self.place_in(folder).join(&self.run).join(inside));
            // Only root can move or empty a folder that is closed to writing.
            if staged.open_folder_to_owner() {
                read_only.push(self.root.join(&item.name));
            }
            if item.name.parent() == Some(folder) {
                arrivals.entry(folder).or_default().push(self.root.join(&staged.name));
            }
            items.push(staged);
        }

        let folders: Vec<_> = arrivals.keys().map(PathBuf::from).collect();
        let mark_in = |folder: &PathBuf| self.place_in(folder).join(format!("{}.{UNDISTURBED}", self.run));
        let marks: Vec<_> = folders.iter().map(mark_in).collect();
        let mut renames = commands::for_all(&["rm"], marks.iter().map(|mark| self.root.join(mark)).collect(), None);
        for (folder, paths) in arrivals {
            renames.extend(commands::for_all(&["mv", "-f"], paths, Some(&self.root.join(folder).join("."))));
        }
        renames.extend(commands::for_all(&["chmod", "u-w"], read_only, None));
        let archive = marks.into_iter().map(|mark| Item::file(mark, Bytes::new())).chain(items).collect();
        Staged { archive, folders, renames }
    }
}
