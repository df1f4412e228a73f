//! Copies from a container: into a private folder first, so that a copy that breaks off changes nothing.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use raw_module::Task;
use tempfile::TempDir;

use super::local::own_name;
use super::remote::{Found, Remote};
use super::{archive, install, pipe};

pub async fn run(remote: &Remote<'_>, local_path: &Path, task: &Task, changed: &mut bool) -> Result<()> {
    let wants_folder = local_path.as_os_str().as_encoded_bytes().ends_with(b"/");
    // A link that the task itself names is followed.
    let local_path = local_path.canonicalize().or_else(|_| std::path::absolute(local_path))?;
    let staging = staging_folder(&local_path, task)?;
    let fetched = staging.path().join("copy");
    fetch(remote, fetched.clone(), task).await?;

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
        if !task.check_mode {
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

async fn fetch(remote: &Remote<'_>, fetched: PathBuf, task: &Task) -> Result<()> {
    let (container, path) = (&remote.container, remote.path.as_str());
    match remote.found {
        Found::File { mode } => {
            let save = move |content: &mut dyn std::io::Read| Ok(archive::save(mode, content, &fetched)?);
            let (exit, saved) = pipe::read_from(container, &["cat", path], save).await?;
            pipe::succeeded("cat", &exit).and(saved.map(drop))
        }
        Found::Folder => {
            let argv = ["tar", "-cf", "-", "-C", path, "."];
            let (exit, skipped) = pipe::read_from(container, &argv, move |tar| archive::unpack(tar, &fetched)).await?;
            let skipped = pipe::succeeded("tar", &exit).and(skipped)?;
            if !skipped.is_empty() {
                let names: Vec<_> = skipped.iter().map(|name| name.to_string_lossy()).collect();
                task.warn(format!("Links and special files in {path} are not copied: {}.", names.join(", ")));
            }
            Ok(())
        }
        Found::Nothing | Found::Other => bail!("it is neither a file nor a folder"),
    }
}

/// Whether an earlier run has made `folder` as the copy of `fetched`.
fn is_copy(fetched: &Path, folder: &Path) -> Result<bool> {
    let has_files = host::folder::walk(fetched)?.iter().any(|(_, metadata)| metadata.is_file());
    Ok(has_files && install::plan(fetched, folder).is_ok_and(|actions| actions.is_empty()))
}
