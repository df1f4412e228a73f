//! Copies to a container whatever it does not hold already.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use host::folder::beneath;
use raw_module::Task;

use super::archive::RemoteFiles;
use super::local::own_name;
use super::pipe;
use super::remote::{Found, Remote};
use super::source::{self, Item, LocalFiles};

pub struct Upload<'a> {
    pub remote: &'a Remote<'a>,
    pub source: &'a LocalFiles,
    pub task: &'a Task,
}

impl Upload<'_> {
    pub async fn run(&self, changed: &mut bool) -> Result<()> {
        let (folder, name) = self.destination()?;
        let items = self.source.named(name);
        let before = match self.remote.found {
            Found::Nothing => RemoteFiles::new(),
            _ => self.fingerprints(folder, &items).await?,
        };
        let would_nest = self.remote.found == Found::Folder && self.source.is_folder() && !name.is_empty();
        if would_nest && before.is_empty() && self.is_copy(folder, name).await? {
            return Ok(());
        }
        let due = self.differing(&items, &before)?;
        if due.is_empty() {
            return Ok(());
        }
        if self.task.check_mode {
            self.remote.foresee_extract(folder, &written_folders(folder, &due)).await?;
            *changed = true;
            return Ok(());
        }
        *changed = true;
        let size = source::archive_size(&due)?;
        let produce = move |output: &mut dyn std::io::Write| source::write_archive(&due, output);
        let exit = self.remote.extract(folder, self.source.preserve, size, produce).await?;
        if exit.code != Ok(0) {
            *changed = !self.fingerprints(folder, &items).await.is_ok_and(|after| after == before);
        }
        pipe::succeeded("tar", &exit)
    }

    /// The folder to unpack in, and the source's name there.
    fn destination(&self) -> Result<(&str, &str)> {
        let (path, found) = (self.remote.path.as_str(), self.remote.found);
        let name = self.source.name.as_deref();
        if self.source.is_folder() && found == Found::Folder {
            return Ok((path, name.unwrap_or_default()));
        }
        if !self.source.is_folder() && (found == Found::Folder || own_name(path).is_none()) {
            let refusal = "When content is specified, remote path should not be an existing directory";
            return Ok((path, name.context(refusal)?));
        }
        ensure!(found == Found::Nothing || !self.source.is_folder(), "it exists and is not a folder");
        ensure!(found != Found::Other, "it exists and is not a file");
        let path = Path::new(path);
        match (path.parent().and_then(Path::to_str), path.file_name().and_then(|name| name.to_str())) {
            (Some(folder), Some(name)) => Ok((folder, name)),
            _ => bail!("it names no file or folder"),
        }
    }

    /// Whether an earlier run has made `folder` itself as the copy.
    async fn is_copy(&self, folder: &str, name: &str) -> Result<bool> {
        let items = self.source.named("");
        if items.iter().all(Item::is_folder) {
            return Ok(false);
        }
        let found = self.fingerprints(folder, &items).await?;
        let is_copy = self.differing(&items, &found)?.is_empty();
        if !is_copy && found.len() == items.len() {
            self.task.warn(format!(
                "{folder} exists, so the copy goes to {folder}/{name}. End local_path with / to update {folder} itself."
            ));
        }
        Ok(is_copy)
    }

    async fn fingerprints(&self, folder: &str, items: &[Item]) -> Result<RemoteFiles> {
        // With the dot, a link to a folder counts as the folder.
        let name = |item: &Item| if item.is_folder() { item.name.join(".") } else { item.name.clone() };
        self.remote.fingerprints(folder, items.iter().map(name)).await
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

/// The folders in which `due` are written when they are unpacked in `folder`, but for those that are among them.
fn written_folders(folder: &str, due: &[Item]) -> Vec<String> {
    let new: BTreeSet<_> = due.iter().map(|item| item.name.as_path()).collect();
    let parents: BTreeSet<_> = new.iter().filter_map(|name| name.parent()).collect();
    parents.difference(&new).map(|parent| beneath(Path::new(folder), parent).display().to_string()).collect()
}
