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

/// The suffix of a marker: an empty file beside `RUN`, which is unpacked first and deleted before the renames. That fails if another copy has
/// cleared the staging folder meanwhile, after which tar would have made it anew with files missing.
const MARKER_SUFFIX: &str = "undisturbed";

/// The suffix of the marker that is unpacked last. tar takes an archive that is cut between two entries for a whole one.
const LAST_MARKER_SUFFIX: &str = "whole";

/// The staging folders of one copy.
pub struct RemoteStaging {
    /// The folder in which the archive is unpacked.
    root: PathBuf,
    /// The name of each staging folder.
    name: String,
    run: String,
}

/// The items that differ, laid out for unpacking.
pub struct Staged {
    /// The items to send, under their names in the staging folders.
    pub archive: Vec<Item>,
    /// The existing folders in which the archive writes.
    pub folders: Vec<PathBuf>,
    /// The commands that put the unpacked items in place.
    pub renames: Vec<Command>,
}

impl RemoteStaging {
    /// The staging for a copy that is to be `name` in the container's folder `root`.
    pub fn new(root: &str, name: &str) -> Result<Self> {
        let digest = host::file::sha256(format!("{root}/{name}").as_bytes())?;
        let destination: String = digest.iter().take(4).map(|byte| format!("{byte:02x}")).collect();
        let random = fastrand::u64(..);
        Ok(Self { root: root.into(), name: format!(".ferrokube-{destination}"), run: format!("{random:x}") })
    }

    /// The names by which to ask a container for `items`, and for the staging folders that other runs have among them.
    pub fn names_to_inspect(&self, items: &[Item]) -> impl Iterator<Item = PathBuf> {
        items.iter().map(Item::name_to_compare).chain(self.staging_paths(items))
    }

    /// Where a copy of `items` may have staging folders, relative to the root.
    pub fn staging_paths(&self, items: &[Item]) -> Vec<PathBuf> {
        let folders = items.iter().filter(|item| item.is_folder()).map(|item| item.name.as_path());
        folders.chain([Path::new("")]).map(|folder| self.path_in(folder)).collect()
    }

    /// The commands that delete the staging folders at `staging_paths`.
    pub fn removal_commands(&self, staging_paths: &BTreeSet<PathBuf>) -> Vec<Command> {
        commands::batched(&["rm", "-rf"], staging_paths.iter().map(|path| self.root.join(path)).collect(), None)
    }

    /// The staging folder in `folder`, relative to the root.
    pub fn path_in(&self, folder: &Path) -> PathBuf {
        folder.join(&self.name)
    }

    /// Lays out the `outdated` items, among which each folder comes before its contents.
    pub fn stage(&self, outdated: &[Item]) -> Staged {
        let new: BTreeSet<_> = outdated.iter().map(|item| item.name.as_path()).collect();
        let mut moves_by_folder: BTreeMap<&Path, Vec<PathBuf>> = BTreeMap::new();
        let mut items = Vec::new();
        let mut read_only = Vec::new();
        for item in outdated {
            // An item is staged in its nearest folder that exists already, so that a new folder moves as a whole.
            let folder = item.name.ancestors().find(|folder| !new.contains(folder)).unwrap_or(Path::new(""));
            let inside = item.name.strip_prefix(folder).unwrap_or(&item.name);
            let mut staged = item.renamed(self.path_in(folder).join(&self.run).join(inside));
            // Only root can move or empty a folder that is closed to writing.
            if staged.make_folder_writable() {
                read_only.push(self.root.join(&item.name));
            }
            if item.name.parent() == Some(folder) {
                moves_by_folder.entry(folder).or_default().push(self.root.join(&staged.name));
            }
            items.push(staged);
        }

        let folders: Vec<_> = moves_by_folder.keys().map(PathBuf::from).collect();
        let marker_in = |folder: &Path, suffix| self.path_in(folder).join(format!("{}.{suffix}", self.run));
        let markers: Vec<_> = folders.iter().map(|folder| marker_in(folder, MARKER_SUFFIX)).collect();
        let last_marker = folders.first().map(|folder| marker_in(folder, LAST_MARKER_SUFFIX));
        let all_markers = markers.iter().chain(&last_marker).map(|marker| self.root.join(marker));
        let mut renames = commands::batched(&["rm"], all_markers.collect(), None);
        for (folder, paths) in moves_by_folder {
            renames.extend(commands::batched(&["mv", "-f"], paths, Some(&self.root.join(folder).join("."))));
        }
        renames.extend(commands::batched(&["chmod", "u-w"], read_only, None));
        let empty_file = |marker| Item::file(marker, Bytes::new());
        let archive = markers.into_iter().map(empty_file).chain(items).chain(last_marker.map(empty_file)).collect();
        Staged { archive, folders, renames }
    }
}
