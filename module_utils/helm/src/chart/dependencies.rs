//! Brings the dependencies of a chart's folder up to date.

use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use manifest::{items, text};
use serde_json::Value;

use super::contents::Contents;
use super::origin::Download;
use crate::command::Command;
use crate::program::Helm;

/// Runs `helm dependency update`, and returns the chart to go on with. An archive holds its dependencies already.
pub async fn update(helm: &Helm, chart: PathBuf, download: &Download) -> Result<PathBuf> {
    if !chart.is_dir() {
        return Ok(chart);
    }
    if declared(&chart)?.is_empty() {
        helm.task.warn(format!("{} declares no dependencies, so dependency_update does nothing.", chart.display()));
        return Ok(chart);
    }
    let chart = for_changing(helm, chart)?;
    let command = Command::new("dependency update")
        .operand(chart.display())
        .flag_if(download.plain_http, "plain-http")
        .flag_if(download.skip_tls_checks, "insecure-skip-tls-verify");
    helm.run(command).await?;
    Ok(chart)
}

/// The folder `chart`, or in check mode a private copy of it, from which its `file://` dependencies are still in reach.
pub fn for_changing(helm: &Helm, chart: PathBuf) -> Result<PathBuf> {
    if !helm.task.check_mode || !chart.is_dir() {
        return Ok(chart);
    }
    let (chart, mirror) = (chart.canonicalize()?, helm.scratch("mirror")?);
    let mirrored = |path: &Path| mirror.join(path.strip_prefix("/").unwrap_or(path));
    host::folder::copy(&chart, &mirrored(&chart))?;
    for dependency in declared(&chart)? {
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
            std::fs::create_dir_all(host::file::folder_of(&link))
                .and_then(|()| symlink(&place, &link))
                .with_context(|| format!("Cannot write {}", link.display()))?;
        }
    }
    Ok(mirrored(&chart))
}

fn declared(chart: &Path) -> Result<Vec<Value>> {
    let contents = Contents::read(chart)?;
    let lists = ["Chart.yaml", "requirements.yaml"].map(|file| contents.yaml(file));
    Ok(lists.iter().flat_map(|file| items(&file["dependencies"])).cloned().collect())
}
