//! Brings the dependencies of a chart's folder up to date.

use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use host::file::folder_of;
use manifest::text;
use serde_json::Value;

use super::contents::Contents;
use super::files;
use super::origin::Download;
use crate::command::Command;
use crate::program::Helm;
use crate::repository::{self, list};

/// Runs `helm dependency update`, and returns a private copy of the chart as it is then. Other forks may update the
/// same folder, and helm empties `charts/` for a moment when it does.
pub async fn update(helm: &Helm, chart: &Path, download: &Download) -> Result<PathBuf> {
    let _turn = helm.take_turn(chart).await?;
    let declared = Contents::read(chart)?.dependencies();
    if declared.is_empty() {
        helm.task.warn(format!("{} declares no dependencies, so dependency_update does nothing.", chart.display()));
        return Ok(chart.into());
    }
    if helm.task.check_mode {
        let copy = private_copy(helm, chart, &declared)?;
        run_update(helm, &copy, chart, &declared, download).await?;
        return Ok(copy);
    }
    run_update(helm, chart, chart, &declared, download).await?;
    private_copy(helm, chart, &declared)
}

/// The same only if a dependency is missing, which is helm's rule for a render.
pub async fn fetch_missing(helm: &Helm, chart: &Path, download: &Download) -> Result<PathBuf> {
    {
        let _turn = helm.take_turn(chart).await?;
        let contents = Contents::read(chart)?;
        let present: Vec<_> = contents.subcharts.iter().map(|(_, subchart)| subchart.name()).collect();
        if contents.dependencies().iter().all(|dependency| present.iter().any(|name| dependency["name"] == *name)) {
            return Ok(chart.into());
        }
    }
    update(helm, chart, download).await
}

async fn run_update(helm: &Helm, folder: &Path, shown: &Path, declared: &[Value], download: &Download) -> Result<()> {
    let mut command = Command::new("dependency update").operand_shown_as(folder.display(), shown.display());
    if (download.plain_http || download.skip_tls_checks) && helm.version().await?.has_tls_flags_for_dependencies() {
        command = command
            .flag_if(download.plain_http, "plain-http")
            .flag_if(download.skip_tls_checks, "insecure-skip-tls-verify");
    }
    // It also fetches the index of every repository.
    let list = list::path(helm).await?;
    let _turn = helm.take_turn(folder_of(&list)).await?;
    let added = list::all(&list, &helm.task)?;
    let mut needed = Vec::new();
    for place in declared.iter().map(|dependency| text(&dependency["repository"]).trim_end_matches('/')) {
        let alias = place.strip_prefix('@').or(place.strip_prefix("alias:"));
        let names = added.iter().filter(|(_, repository)| repository.url == place).map(|(name, _)| name.as_str());
        // helm calls a repository that has not been added by its URL.
        needed.extend(names.chain(alias).chain([place]).map(|name| format!("\"{name}\"")));
    }
    repository::check_updates(helm, helm.run(command).await, &needed)
}

/// Its `file://` dependencies are still in reach from the copy.
fn private_copy(helm: &Helm, chart: &Path, declared: &[Value]) -> Result<PathBuf> {
    let chart = chart.canonicalize()?;
    let mirror = helm.scratch("mirror")?;
    let mirrored = |path: &Path| mirror.join(path.strip_prefix("/").unwrap_or(path));
    files::copy(&chart, &mirrored(&chart)).with_context(|| format!("Cannot copy the chart {}", chart.display()))?;
    for dependency in declared {
        let Some(path) = text(&dependency["repository"]).strip_prefix("file://") else { continue };
        // Without following links, as helm joins it.
        let mut place = PathBuf::new();
        for part in chart.join(path).components() {
            if part == Component::ParentDir {
                place.pop();
            } else {
                place.push(part);
            }
        }
        let link = mirrored(&place);
        if !link.exists() && place.exists() {
            std::fs::create_dir_all(folder_of(&link))
                .and_then(|()| symlink(&place, &link))
                .with_context(|| format!("Cannot write {}", link.display()))?;
        }
    }
    Ok(mirrored(&chart))
}
