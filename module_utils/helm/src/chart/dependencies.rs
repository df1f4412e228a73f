//! Brings the dependencies of a chart's folder up to date.

use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use host::file::folder_of;
use manifest::text;
use serde_json::Value;

use super::contents::Contents;
use super::files;
use super::reference::DownloadOptions;
use crate::command::Command;
use crate::program::Helm;
use crate::repository::{self, list};

/// Runs `helm dependency update`, and returns a private copy of the chart as it is then. Other forks may update the
/// same folder, and helm empties `charts/` for a moment when it does.
pub async fn update(helm: &Helm, chart: &Path, download: &DownloadOptions) -> Result<PathBuf> {
    let _lock = helm.lock_folder(chart).await?;
    let declared = Contents::read(chart)?.dependencies();
    if declared.is_empty() {
        helm.task.warn(format!("{} declares no dependencies, so dependency_update does nothing.", chart.display()));
        return Ok(chart.into());
    }
    // Check mode needs the updated chart too, and must leave the user's folder alone.
    if helm.task.check_mode {
        let copy = private_copy(helm, chart, &declared)?;
        update_folder(helm, &copy, chart, &declared, download).await?;
        return Ok(copy);
    }
    update_folder(helm, chart, chart, &declared, download).await?;
    private_copy(helm, chart, &declared)
}

/// Runs [`update`] only if a dependency is missing, as `helm template --dependency-update` does.
pub async fn fetch_missing(helm: &Helm, chart: &Path, download: &DownloadOptions) -> Result<PathBuf> {
    {
        let _lock = helm.lock_folder(chart).await?;
        let contents = Contents::read(chart)?;
        let present: Vec<_> = contents.subcharts.iter().map(|(_, subchart)| subchart.name()).collect();
        if contents.dependencies().iter().all(|dependency| present.iter().any(|name| dependency["name"] == *name)) {
            return Ok(chart.into());
        }
    }
    // The lock has been released, since `update` takes it again.
    update(helm, chart, download).await
}

/// Updates the chart in `folder`, which users know as `shown`. It fails if the index of a repository that one of the
/// `declared` dependencies comes from cannot be fetched.
async fn update_folder(
    helm: &Helm,
    folder: &Path,
    shown: &Path,
    declared: &[Value],
    download: &DownloadOptions,
) -> Result<()> {
    let mut command = Command::new("dependency update").operand_shown_as(folder.display(), shown.display());
    if (download.plain_http || download.skip_tls_checks) && helm.version().await?.has_tls_flags_for_dependencies() {
        command = command
            .flag_if(download.plain_http, "plain-http")
            .flag_if(download.skip_tls_checks, "insecure-skip-tls-verify");
    }
    // `dependency update` also rewrites the cached index of every repository.
    let list = list::path(helm).await?;
    let _lock = helm.lock_folder(folder_of(&list)).await?;
    let added = list::all(&list, &helm.task)?;
    let mut needed = Vec::new();
    for repository_url in declared.iter().map(|dependency| text(&dependency["repository"]).trim_end_matches('/')) {
        let alias = repository_url.strip_prefix('@').or(repository_url.strip_prefix("alias:"));
        let names =
            added.iter().filter(|(_, repository)| repository.url == repository_url).map(|(name, _)| name.as_str());
        // helm calls a repository that has not been added by its URL.
        needed.extend(names.chain(alias).chain([repository_url]));
    }
    repository::run_update(helm, command, &needed).await
}

/// Copies `chart` to its own absolute path beneath a private folder, with a link for each `file://` dependency, so that
/// their relative paths still lead to them.
fn private_copy(helm: &Helm, chart: &Path, declared: &[Value]) -> Result<PathBuf> {
    let chart = chart.canonicalize()?;
    let mirror = helm.private_folder("mirror")?;
    let mirrored = |path: &Path| mirror.join(path.strip_prefix("/").unwrap_or(path));
    files::copy(&chart, &mirrored(&chart)).with_context(|| format!("Cannot copy the chart {}", chart.display()))?;
    for dependency in declared {
        let Some(path) = text(&dependency["repository"]).strip_prefix("file://") else { continue };
        // helm resolves `..` in the text of the path, without following links.
        let mut target = PathBuf::new();
        for part in chart.join(path).components() {
            if part == Component::ParentDir {
                target.pop();
            } else {
                target.push(part);
            }
        }
        let link = mirrored(&target);
        if !link.exists() && target.exists() {
            std::fs::create_dir_all(folder_of(&link))
                .and_then(|()| symlink(&target, &link))
                .with_context(|| format!("Cannot write {}", link.display()))?;
        }
    }
    Ok(mirrored(&chart))
}
