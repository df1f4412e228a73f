//! Copies from a container: into a private folder first, so that a copy that breaks off changes nothing.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use raw_module::Task;
use tempfile::TempDir;

use super::local::own_name;
use super::remote::{Found, Remote};
use super::{archive, file_by_file, install, pipe};

/// How many of the names that are left out a warning lists.
const MOST_NAMED: usize = 20;

pub async fn run(remote: &Remote<'_>, local_path: &Path, task: &Task, changed: &mut bool) -> Result<()> {
    let wants_folder = local_path.as_os_str().as_encoded_bytes().ends_with(b"/");
    // A link that the task itself names is followed.
    let local_path = local_path.canonicalize().or_else(|_| std::path::absolute(local_path))?;
    let staging = staging_folder(&local_path, task)?;
    let fetched = staging.path().join("copy");
    fetch(remote, &fetched, task).await?;

    let goes_inside = local_path.is_dir() || (wants_folder && remote.found != Found::Folder);
    let mut destination = local_path.clone();
    if goes_inside && let Some(name) = own_name(&remote.path) {
        destination.push(name);
        // A first run makes the folder as the copy, and a second must not put another copy inside it.
        if !destination.exists() && is_copy(&fetched, &local_path)? {
            return Ok(());
        }
    }
    for action in install::plan(&fetched, &destination)? {
        if task.check_mode {
            action.foresee()?;
        } else {
            action.perform()?;
        }
        *changed = true;
    }
    Ok(())
}

/// As near to `local_path` as can be, so that a rename puts each file in its place.
fn staging_folder(local_path: &Path, task: &Task) -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".ferrokube-").permissions(Permissions::from_mode(0o700));
    if !task.check_mode
        && let Some(nearest) = local_path.ancestors().find(|folder| folder.is_dir())
        && let Ok(staging) = builder.tempdir_in(nearest)
    {
        return Ok(staging);
    }
    builder.tempdir().context("cannot make a temporary folder")
}

async fn fetch(remote: &Remote<'_>, fetched: &Path, task: &Task) -> Result<()> {
    let path = &remote.path;
    let skipped = match remote.found {
        Found::File { mode } => return file_by_file::fetch_file(remote, Path::new(path), mode, fetched.into()).await,
        Found::Folder => fetch_folder(remote, fetched).await?,
        Found::Nothing | Found::Other => bail!("it is neither a file nor a folder"),
    };
    if !skipped.is_empty() {
        let names: Vec<_> = skipped.iter().take(MOST_NAMED).map(|name| name.to_string_lossy()).collect();
        let more = skipped.len() - names.len();
        let more = if more > 0 { format!(" and {more} more") } else { String::new() };
        task.warn(format!("Links and special files in {path} are not copied: {}{more}.", names.join(", ")));
    }
    Ok(())
}

/// Returns the names of what is neither a file nor a folder.
async fn fetch_folder(remote: &Remote<'_>, fetched: &Path) -> Result<Vec<PathBuf>> {
    let (argv, root) = (["tar", "-cf", "-", "-C", &remote.path, "."], fetched.to_owned());
    let (exit, skipped) = pipe::read_from(&remote.container, &argv, move |tar| archive::unpack(tar, &root)).await?;
    // Some runtimes report a program that they cannot start with a shell's exit codes.
    if matches!(exit.code, Err(_) | Ok(126 | 127)) {
        std::fs::remove_dir_all(fetched)?;
        return file_by_file::fetch_folder(remote, fetched).await;
    }
    pipe::succeeded("tar", &exit).and(skipped)
}

/// Whether an earlier run has made `folder` as the copy of `fetched`.
fn is_copy(fetched: &Path, folder: &Path) -> Result<bool> {
    let has_files = host::folder::walk(fetched)?.iter().any(|(_, metadata)| metadata.is_file());
    Ok(has_files && install::plan(fetched, folder).is_ok_and(|actions| actions.is_empty()))
}
