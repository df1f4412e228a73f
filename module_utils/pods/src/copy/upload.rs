//! Copies to a container whatever it does not hold already.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use host::folder::beneath;
use task::Task;
use tokio::time::timeout;

use super::archive::{Fingerprint, RemoteFiles};
use super::local::base_name;
use super::nesting::{Nesting, Placement};
use super::pipe;
use super::remote::{self, FirstReads, Remote, RemoteKind, SCRIPT_FAILED};
use super::remote_staging::{RemoteStaging, Staged};
use super::source::{self, Item, LocalFiles};

/// The time that clearing up may take after `copy_timeout` has passed.
const CLEANUP_TIMEOUT: Duration = Duration::from_secs(10);
/// The size up to which one command both unpacks an archive and puts its files in place.
const SMALL_ARCHIVE: u64 = 64 << 10;

/// One copy to a container.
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
        let Destination { folder, name } = destination(&remote.path, remote.found, source)?;
        let staging = RemoteStaging::new(&folder, &name)?;
        Ok(Self { remote, source, task, folder, name, staging, to_clear: BTreeSet::new(), changed: false })
    }

    /// Sends the items that differ, and puts them in place.
    pub async fn run(&mut self) -> Result<()> {
        if would_nest(self.remote.found, self.source, &self.name) && self.placement().await? == Placement::AlreadyCopied
        {
            return Ok(());
        }
        let items = self.source.named(&self.name);
        let (before, leftovers) = self.inspect(&items).await?;
        let outdated = self.differing(&items, &before)?;
        self.check_kinds(&outdated, &before).await?;
        if self.task.check_mode {
            return self.dry_run(&outdated).await;
        }
        let has_leftovers = !leftovers.is_empty();
        self.to_clear = leftovers;
        let mut written = self.write(&outdated).await;
        // The leftovers may have filled the volume. They are not cleared first, since they may be those of a copy under
        // way.
        if written.is_err() && has_leftovers && !self.changed {
            self.clear().await;
            written = self.write(&outdated).await;
        }
        if written.is_ok() {
            return Ok(());
        }
        self.clear().await;
        let Ok((after, _)) = self.inspect(&items).await else { return written };
        // A failed rename may have changed nothing.
        self.changed &= after != before;
        // Another task has made the same copy meanwhile, and has cleared this one's away.
        if self.differing(&items, &after)?.is_empty() { Ok(()) } else { written }
    }

    /// Deletes the staging folders that are left. Where that fails, the next run finds them.
    pub async fn clear(&mut self) {
        let removal_commands = self.staging.removal_commands(&std::mem::take(&mut self.to_clear));
        timeout(CLEANUP_TIMEOUT, self.remote.run_all(&removal_commands)).await.ok();
    }

    /// Check mode: fails where the copy of the `outdated` items is sure to, and writes nothing.
    async fn dry_run(&mut self, outdated: &[Item]) -> Result<()> {
        if outdated.is_empty() {
            return Ok(());
        }
        let in_root = |folder: &PathBuf| beneath(Path::new(&self.folder), folder);
        let written: Vec<_> = self.staging.stage(outdated).folders.iter().map(in_root).collect();
        self.remote.check_tools().await?;
        self.remote.check_extract(&self.folder, written).await?;
        self.changed = true;
        Ok(())
    }

    /// Unpacks the `outdated` items in staging folders, and then renames them into place.
    async fn write(&mut self, outdated: &[Item]) -> Result<()> {
        if outdated.is_empty() {
            return Ok(());
        }
        self.remote.check_tools().await?;
        let Staged { archive, folders, mut renames } = self.staging.stage(outdated);
        self.to_clear.extend(folders.iter().map(|folder| self.staging.path_in(folder)));
        let size = source::archive_size(&archive)?;
        let produce = move |output: &mut dyn std::io::Write| source::write_archive(&archive, output);
        renames.extend(self.staging.removal_commands(&self.to_clear));
        // A large archive may go on arriving after its task has given up, and must not be put in place then.
        let script = if size <= SMALL_ARCHIVE { self.remote.script_after_extract(&renames) } else { None };

        // Where the answer is lost, that script may have run.
        self.changed = script.is_some();
        let exit = self.remote.extract(&self.folder, self.source.preserve, size, script.as_deref(), produce).await?;
        let has_unpacked = exit.code == Ok(0) || (script.is_some() && exit.code == Ok(SCRIPT_FAILED));
        self.changed = has_unpacked;
        if !has_unpacked {
            return pipe::ensure_success("tar", &exit);
        }
        let renamed = match script {
            Some(_) => pipe::ensure_success("/bin/sh", &exit),
            None => self.remote.run_all(&renames).await,
        };
        renamed.context("cannot put the files in place")?;
        self.to_clear.clear();
        Ok(())
    }

    /// Where the source goes, when both it and its destination are folders.
    async fn placement(&self) -> Result<Placement> {
        let contents = self.source.named("");
        let entries: Vec<_> = contents.iter().map(|item| (item.name.as_path(), item.is_folder())).collect();
        let nesting = Nesting::new(&self.name, &entries);
        let found = self.remote.fingerprints(&self.folder, nesting.paths_to_probe()).await?;
        let is_up_to_date = async || {
            let found = self.remote.fingerprints(&self.folder, contents.iter().map(Item::name_to_compare)).await?;
            Ok(self.differing(&contents, &found)?.is_empty())
        };
        nesting.placement(Path::new(&self.folder), |path| found.contains_key(path), is_up_to_date).await
    }

    /// What the container holds of `items`, and the staging folders that other runs have among them.
    async fn inspect(&self, items: &[Item]) -> Result<(RemoteFiles, BTreeSet<PathBuf>)> {
        let mut found = self.remote.fingerprints(&self.folder, self.staging.names_to_inspect(items)).await?;
        let mut leftovers = BTreeSet::new();
        for path in self.staging.staging_paths(items) {
            if found.remove(&path).is_some() {
                leftovers.insert(path);
            }
        }
        Ok((found, leftovers))
    }

    /// Refuses to put a file in the place of a folder, or a folder in that of a file. No rename does that, and the
    /// failure would come after other files were replaced.
    async fn check_kinds(&self, outdated: &[Item], found: &RemoteFiles) -> Result<()> {
        let wrong_kind = |name: &Path, kind: &str| {
            anyhow!("{} exists and is not a {kind}", Path::new(&self.folder).join(name).display())
        };
        if let Some(file) = outdated.iter().find(|item| found.get(&item.name) == Some(&Fingerprint::Folder)) {
            return Err(wrong_kind(&file.name, "file"));
        }
        if self.remote.found == RemoteKind::Nothing {
            return Ok(());
        }
        let is_in_existing_folder = |item: &&Item| {
            item.name.parent().is_some_and(|parent| parent.as_os_str().is_empty() || found.contains_key(parent))
        };
        let new_folders = outdated.iter().filter(|item| item.is_folder()).filter(is_in_existing_folder);
        let others = self.remote.fingerprints(&self.folder, new_folders.map(|item| item.name.clone())).await?;
        match others.iter().find(|(_, fingerprint)| **fingerprint != Fingerprint::Folder) {
            Some((name, _)) => Err(wrong_kind(name, "folder")),
            None => Ok(()),
        }
    }

    /// The `items` that the container lacks, or holds in another version.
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

/// Where in the container a source goes.
struct Destination {
    /// The folder to unpack in.
    folder: String,
    /// The source's name there; empty for the contents of a folder.
    name: String,
}

/// How [`Upload::run`] will begin to inspect `remote_path`, as far as that takes one command.
pub fn first_reads(remote_path: &str, source: &LocalFiles) -> FirstReads {
    let path = remote::as_operand(remote_path);
    let read = |found| {
        let Destination { folder, name } = destination(&path, found, source).ok()?;
        if would_nest(found, source, &name) {
            return None;
        }
        let staging = RemoteStaging::new(&folder, &name).ok()?;
        remote::fingerprint_commands(&folder, staging.names_to_inspect(&source.named(&name))).into_iter().next()
    };
    FirstReads { in_folder: read(RemoteKind::Folder), otherwise: read(RemoteKind::Nothing) }
}

/// Whether the source is a folder that would go inside the folder that was `found`, under `name`.
fn would_nest(found: RemoteKind, source: &LocalFiles, name: &str) -> bool {
    found == RemoteKind::Folder && source.is_folder() && !name.is_empty()
}

/// Where `source` goes, if the container has `found` at `path`.
fn destination(path: &str, found: RemoteKind, source: &LocalFiles) -> Result<Destination> {
    let name = source.name.clone();
    if source.is_folder() && found == RemoteKind::Folder {
        return Ok(Destination { folder: path.into(), name: name.unwrap_or_default() });
    }
    if !source.is_folder() && (found == RemoteKind::Folder || base_name(path).is_none()) {
        let refusal = "When content is specified, remote path should not be an existing directory";
        return Ok(Destination { folder: path.into(), name: name.context(refusal)? });
    }
    ensure!(found == RemoteKind::Nothing || !source.is_folder(), "it exists and is not a folder");
    ensure!(found != RemoteKind::Other, "it exists and is not a file");
    let path = Path::new(path);
    match (path.parent().and_then(Path::to_str), path.file_name().and_then(|name| name.to_str())) {
        (Some(folder), Some(name)) => Ok(Destination { folder: folder.into(), name: name.into() }),
        _ => bail!("it names no file or folder"),
    }
}
