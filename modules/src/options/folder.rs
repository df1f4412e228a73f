//! A folder as `src`: its manifests, or its kustomization.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use tokio::process::Command;

/// Long enough to fetch remote bases.
const BUILD_TIME: Duration = Duration::from_secs(300);

pub fn has_kustomization(folder: &Path) -> bool {
    ["kustomization.yaml", "kustomization.yml", "Kustomization"].iter().any(|name| folder.join(name).is_file())
}

/// The YAML and JSON files directly in `folder`, in name order. Hidden ones are editors' leavings.
pub fn manifests(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listed.with_context(|| format!("Cannot read {}", folder.display()))?;
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        !name.starts_with('.')
            && [".yaml", ".yml", ".json"].iter().any(|ending| name.ends_with(ending))
            && !path.is_dir()
    });
    paths.sort();
    Ok(paths)
}

/// The manifest that the kustomization in `folder` builds.
pub async fn kustomize(folder: &Path) -> Result<Vec<u8>> {
    let shown = folder.display();
    for (program, verb) in [("kustomize", "build"), ("kubectl", "kustomize")] {
        let build = Command::new(program)
            .arg(verb)
            .arg(std::path::absolute(folder)?)
            .stdin(Stdio::null())
            .kill_on_drop(true)
            .output();
        let timed_out = |_| anyhow!("{shown}: {program} timed out after {} s", BUILD_TIME.as_secs());
        let output = match tokio::time::timeout(BUILD_TIME, build).await.map_err(timed_out)? {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            other => other.with_context(|| format!("{shown}: cannot run {program}"))?,
        };
        let complaint: String = String::from_utf8_lossy(&output.stderr).chars().take(1000).collect();
        ensure!(output.status.success(), "{shown}: {program} {verb} failed: {complaint}");
        return Ok(output.stdout);
    }
    bail!("{shown} holds a kustomization, and neither kustomize nor kubectl is on PATH to build it")
}
