//! Copies from a container: into a private folder first, so that a copy that breaks off changes nothing.

use std::path::Path;

use anyhow::{Context, Result, bail};
use host::folder::walk;
use task::Task;

use super::links::{self, OtherEntries};
use super::local::base_name;
use super::local_staging::LocalStaging;
use super::nesting::{Nesting, Placement};
use super::remote::{Remote, RemoteKind};
use super::{archive, file_by_file, install, pipe, special_files};

/// Copies the container's file or folder to `local_path`. `changed` is set with the first write, so that it is true
/// after a later failure too.
pub async fn run(remote: &Remote<'_>, local_path: &Path, task: &Task, changed: &mut bool) -> Result<()> {
    let wants_folder = local_path.as_os_str().as_encoded_bytes().ends_with(b"/");
    // A link that the task itself names is followed.
    let local_path = local_path.canonicalize().or_else(|_| std::path::absolute(local_path))?;
    // Check mode leaves the destination's folders as they are.
    let staging = if task.check_mode { LocalStaging::temporary() } else { LocalStaging::near(&local_path) };
    let staging = staging.context("cannot make a temporary folder")?;
    let fetched = staging.copy();
    fetch(remote, &fetched, task).await?;

    let is_folder = remote.found == RemoteKind::Folder;
    let goes_inside = local_path.is_dir() || (wants_folder && !is_folder);
    let mut destination = local_path.clone();
    if goes_inside && let Some(name) = base_name(&remote.path) {
        if is_folder && placement(&fetched, name, &local_path).await? == Placement::AlreadyCopied {
            return Ok(());
        }
        destination.push(name);
    }
    for step in install::plan(&fetched, &destination)? {
        if task.check_mode {
            step.check_writable()?;
        } else {
            step.perform()?;
        }
        *changed = true;
    }
    Ok(())
}

async fn fetch(remote: &Remote<'_>, fetched: &Path, task: &Task) -> Result<()> {
    let path = &remote.path;
    let others = match remote.found {
        RemoteKind::File { mode } => {
            return file_by_file::fetch_file(remote, Path::new(path), mode, fetched.into()).await;
        }
        RemoteKind::Folder => fetch_folder(remote, fetched).await?,
        RemoteKind::Nothing | RemoteKind::Other => bail!("it is neither a file nor a folder"),
    };
    links::make(&others.links, fetched)?;
    special_files::warn(path, &others.special_files, task);
    Ok(())
}

/// Fetches the files and folders into `fetched`, and returns the links and special files.
async fn fetch_folder(remote: &Remote<'_>, fetched: &Path) -> Result<OtherEntries> {
    let argv = ["tar", "-cf", "-", "-C", &remote.path, "."];
    let root = fetched.to_owned();
    let (exit, others) = pipe::read_from(&remote.container, &argv, move |tar| archive::unpack(tar, &root)).await?;
    if exit.never_started() {
        // The container has no tar.
        std::fs::remove_dir_all(fetched)?;
        return file_by_file::fetch_folder(remote, fetched).await;
    }
    // A failure of tar is the cause of a broken archive, so it is reported first.
    pipe::ensure_success("tar", &exit).and(others)
}

/// Where the folder `name` goes, which has been `fetched` for the existing `folder`.
async fn placement(fetched: &Path, name: &str, folder: &Path) -> Result<Placement> {
    let walked = walk(fetched)?;
    let entries: Vec<_> = walked.iter().skip(1).map(|(path, metadata)| (path.as_path(), metadata.is_dir())).collect();
    let exists = |path: &Path| folder.join(path).symlink_metadata().is_ok();
    let is_up_to_date = async || Ok(install::plan(fetched, folder).is_ok_and(|moves| moves.is_empty()));
    Nesting::new(name, &entries).placement(folder, exists, is_up_to_date).await
}
