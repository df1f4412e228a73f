//! Copies to a container whatever it does not hold already.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use host::folder::beneath;
use task::Task;
use tokio::time::timeout;

use super::archive::{Fingerprint, RemoteFiles};
use super::local::own_name;
use super::nesting::{Nesting, Place};
use super::pipe;
use super::remote::{Found, Remote};
use super::remote_staging::{RemoteStaging, Staged};
use super::source::{self, Item, LocalFiles};

/// The time that clearing up may take after `copy_timeout` has passed.
const LAST_CLEARING: Duration = Duration::from_secs(10);

pub struct Upload<'a> {
    remote: Remote<'a>,
    source: &'a LocalFiles,
    task: &'a Task,
    /// The folder to unpack in.
    folder: String,
    /// The source's name there; empty for the contents of a folder.
    name: String,
    staging: RemoteStaging,
    /// The staging folders that may exist, this run's and those that others have left.
    to_clear: BTreeSet<PathBuf>,
    /// Whether anything was put in place, or in check mode would be.
    pub changed: bool,
}

impl<'a> Upload<'a> {
    pub fn new(remote: Remote<'a>, source: &'a LocalFiles, task: &'a Task) -> Result<Self> {
        let (folder, name) = destination(&remote, source)?;
        let staging = RemoteStaging::new(&folder, &name)?;
        Ok(Self { remote, source, task, folder, name, staging, to_clear: BTreeSet::new(), changed: false })
    }

    pub async fn run(&mut self) -> Result<()> {
        let would_nest = self.remote.found == Found::Folder && self.source.is_folder() && !self.name.is_empty();
        if would_nest && self.place().await? == Place::AlreadyCopied {
            return Ok(());
        }
        let items = self.source.named(&self.name);
        let (before, leftovers) = self.survey(&items).await?;
        let due = self.differing(&items, &before)?;
        self.check_kinds(&due, &before).await?;
        if self.task.check_mode {
            return self.foresee(&due).await;
        }
        let has_leftovers = !leftovers.is_empty();
        self.to_clear = leftovers;
        let mut written = self.write(&due).await;
        // They may have taken the room. They are not cleared first, since they may be those of a copy under way.
        if written.is_err() && has_leftovers && !self.changed {
            self.clear().await;
            written = self.write(&due).await;
        }
        if written.is_ok() {
            return Ok(());
        }
        self.clear().await;
        let Ok((after, _)) = self.survey(&items).await else { return written };
        self.changed &= after != before;
        // Another task has made the same copy meanwhile, and has cleared this one's away.
        if self.differing(&items, &after)?.is_empty() { Ok(()) } else { written }
    }

    /// Deletes the staging folders that are left. Where that fails, the next run finds them.
    pub async fn clear(&mut self) {
        let clearing = self.staging.clearing(&std::mem::take(&mut self.to_clear));
        timeout(LAST_CLEARING, self.remote.run_all(&clearing)).await.ok();
    }

    async fn foresee(&mut self, due: &[Item]) -> Result<()> {
        if due.is_empty() {
            return Ok(());
        }
        let in_root = |folder: &PathBuf| beneath(Path::new(&self.folder), folder);
        let written: Vec<_> = self.staging.stage(due).folders.iter().map(in_root).collect();
        self.remote.check_tools().await?;
        self.remote.foresee_extract(&self.folder, written).await?;
        self.changed = true;
        Ok(())
    }

    async fn write(&mut self, due: &[Item]) -> Result<()> {
        if due.is_empty() {
            return Ok(());
        }
        self.remote.check_tools().await?;
        let Staged { archive, folders, mut renames } = self.staging.stage(due);
        self.to_clear.extend(folders.iter().map(|folder| self.staging.place_in(folder)));
        let size = source::archive_size(&archive)?;
        let produce = move |output: &mut dyn std::io::Write| source::write_archive(&archive, output);
        let exit = self.remote.extract(&self.folder, self.source.preserve, size, produce).await?;
        pipe::succeeded("tar", &exit)?;

        self.changed = true;
        renames.extend(self.staging.clearing(&self.to_clear));
        self.remote.run_all(&renames).await.context("cannot put the files in place")?;
        self.to_clear.clear();
        Ok(())
    }

    /// Where the source goes, which is a folder, as its destination is.
    async fn place(&self) -> Result<Place> {
        let contents = self.source.named("");
        let entries: Vec<_> = contents.iter().map(|item| (item.name.as_path(), item.is_folder())).collect();
        let nesting = Nesting::new(&self.name, &entries);
        let found = self.remote.fingerprints(&self.folder, nesting.telling_paths()).await?;
        let is_up_to_date = async || {
            let found = self.remote.fingerprints(&self.folder, contents.iter().map(Item::name_to_compare)).await?;
            Ok(self.differing(&contents, &found)?.is_empty())
        };
        nesting.place(Path::new(&self.folder), |path| found.contains_key(path), is_up_to_date).await
    }

    /// What the container holds of `items`, and the staging folders that other runs have among them.
    async fn survey(&self, items: &[Item]) -> Result<(RemoteFiles, BTreeSet<PathBuf>)> {
        let places = self.staging.places(items);
        let names = items.iter().map(Item::name_to_compare).chain(places.iter().cloned());
        let mut found = self.remote.fingerprints(&self.folder, names).await?;
        let mut leftovers = BTreeSet::new();
        for place in places {
            if found.remove(&place).is_some() {
                leftovers.insert(place);
            }
        }
        Ok((found, leftovers))
    }

    /// No rename puts a file in the place of a folder, or a folder in that of a file. It would fail after others.
    async fn check_kinds(&self, due: &[Item], found: &RemoteFiles) -> Result<()> {
        let in_the_way = |name: &Path, kind: &str| {
            anyhow!("{} exists and is not a {kind}", Path::new(&self.folder).join(name).display())
        };
        if let Some(file) = due.iter().find(|item| found.get(&item.name) == Some(&Fingerprint::Folder)) {
            return Err(in_the_way(&file.name, "file"));
        }
        if self.remote.found == Found::Nothing {
            return Ok(());
        }
        let is_in_existing_folder = |item: &&Item| {
            item.name.parent().is_some_and(|parent| parent.as_os_str().is_empty() || found.contains_key(parent))
        };
        let new_folders = due.iter().filter(|item| item.is_folder()).filter(is_in_existing_folder);
        let others = self.remote.fingerprints(&self.folder, new_folders.map(|item| item.name.clone())).await?;
        match others.iter().find(|(_, print)| **print != Fingerprint::Folder) {
            Some((name, _)) => Err(in_the_way(name, "folder")),
            None => Ok(()),
        }
    }

    fn differing(&self, items: &[Item], found: &RemoteFiles) -> Result<Vec<Item>> {
        let mut differing = Vec::new();
        for item in items {
            if !item.matches(found.get(&item.name), self.source.preserve)? {
                differing.push(item.clone());
            }
        }
        Ok(differing)
    }
}

/// The folder to unpack in, and the source's name there.
fn destination(remote: &Remote, source: &LocalFiles) -> Result<(String, String)> {
    let (path, found) = (remote.path.as_str(), remote.found);
    let name = source.name.clone();
    if source.is_folder() && found == Found::Folder {
        return Ok((path.into(), name.unwrap_or_default()));
    }
    if !source.is_folder() && (found == Found::Folder || own_name(path).is_none()) {
        let refusal = "When content is specified, remote path should not be an existing directory";
        return Ok((path.into(), name.context(refusal)?));
    }
    ensure!(found == Found::Nothing || !source.is_folder(), "it exists and is not a folder");
    ensure!(found != Found::Other, "it exists and is not a file");
    let path = Path::new(path);
    match (path.parent().and_then(Path::to_str), path.file_name().and_then(|name| name.to_str())) {
        (Some(folder), Some(name)) => Ok((folder.into(), name.into())),
        _ => bail!("it names no file or folder"),
    }
}
