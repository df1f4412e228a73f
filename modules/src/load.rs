//! Reads definitions from where they are: inline, in files and folders, or behind URLs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cluster::Policy;
use host::kustomize::{self, Kustomize};
use manifest::definition::{Definition, collect};
use serde_json::Value;
use task::Task;

const ENDINGS: [&str; 3] = [".yaml", ".yml", ".json"];

/// Where definitions come from.
pub enum Source {
    /// An object, the text of a manifest, or a list of either.
    Inline(Value),
    /// Files, folders and URLs.
    Locations(Vec<String>, Depth),
    /// The names of templates, each with the text that it was rendered to.
    Rendered(Vec<(String, String)>),
}

/// How much of a folder is read.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    OneFolder,
    Subfolders,
}

/// How a URL is fetched.
#[derive(Clone, Copy)]
pub struct Downloads {
    /// Whether the server's certificate is checked.
    pub verify: bool,
    /// The deadline and the retries of each request.
    pub policy: Policy,
}

impl Source {
    /// Every definition, in order.
    pub async fn load(self, downloads: Downloads, task: &Task) -> Result<Vec<Definition>> {
        let mut loader = Loader { task, downloads, definitions: Vec::new() };
        match self {
            Self::Inline(Value::Array(members)) => {
                for (index, member) in members.into_iter().enumerate() {
                    loader.add_inline(format!("definition, item {}", index + 1), member)?;
                }
            }
            Self::Inline(only) => loader.add_inline("definition".into(), only)?,
            Self::Locations(locations, depth) => {
                for location in locations {
                    loader.add_location(&location, depth).await?;
                }
            }
            Self::Rendered(templates) => {
                for (name, text) in templates {
                    loader.add_manifest(&name, text.as_bytes())?;
                }
            }
        }
        Ok(loader.definitions)
    }
}

struct Loader<'a> {
    task: &'a Task,
    downloads: Downloads,
    definitions: Vec<Definition>,
}

impl Loader<'_> {
    fn add_inline(&mut self, place: String, value: Value) -> Result<()> {
        match value {
            Value::String(text) => self.add_manifest(&place, text.as_bytes()),
            other => collect(&mut self.definitions, place, other),
        }
    }

    async fn add_location(&mut self, location: &str, depth: Depth) -> Result<()> {
        let path = Path::new(location);
        if text::url::is_url(location) {
            let bytes = cluster::download(location, self.downloads.verify, self.downloads.policy).await?;
            return self.add_manifest(&text::url::redact_url(location), &bytes);
        }
        self.task.expect_file(path)?;
        if !path.is_dir() {
            return self.add_file(path);
        }
        if kustomize::is_in(path) {
            return self.add_manifest(location, &build(path).await?);
        }
        for file in &manifests_in(path, depth)? {
            self.add_file(file)?;
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path) -> Result<()> {
        let origin = path.to_string_lossy();
        // A vaulted file comes decrypted with the task, so that no clear copy lies on a disk.
        match self.task.carried_files().get(&*origin) {
            Some(bytes) => self.add_manifest(&origin, bytes),
            None => self.add_manifest(&origin, &host::file::read(path)?),
        }
    }

    fn add_manifest(&mut self, origin: &str, bytes: &[u8]) -> Result<()> {
        let loaded = manifest::load(origin, bytes)?;
        let count_before = self.definitions.len();
        for (index, document) in loaded.documents.into_iter().enumerate() {
            collect(&mut self.definitions, format!("{origin}, document {}", index + 1), document)?;
        }
        if self.definitions.len() == count_before {
            self.task.warn(format!("{origin} holds no object."));
        }
        Ok(())
    }
}

/// The manifests in `folder`, in the order in which kubectl takes them.
fn manifests_in(folder: &Path, depth: Depth) -> Result<Vec<PathBuf>> {
    let mut files = host::folder::files_ending_in(folder, &ENDINGS)?;
    if depth == Depth::Subfolders {
        for subfolder in host::folder::subfolders(folder)? {
            // Its files may be patches, and its neighbours the overlays for other clusters.
            ensure!(
                !kustomize::is_in(&subfolder),
                "{} holds a kustomization, which recursive does not build; list the folders that are meant in src",
                subfolder.display()
            );
            files.extend(host::folder::files_ending_in(&subfolder, &ENDINGS)?);
        }
        files.sort();
    }
    let advice = if depth == Depth::OneFolder { "; its subfolders are searched only with recursive" } else { "" };
    ensure!(!files.is_empty(), "{} holds no .yaml, .yml or .json file{advice}", folder.display());
    Ok(files)
}

/// The manifest that the kustomization in `folder` builds.
async fn build(folder: &Path) -> Result<Vec<u8>> {
    let shown = folder.display();
    let Some(program) = Kustomize::find(&[]) else {
        bail!("{shown} holds a kustomization, and neither kustomize nor kubectl is on PATH to build it");
    };
    // Absolute, so that kustomize takes it neither for an option nor for a URL.
    let output = program.build(std::path::absolute(folder)?, &[], []).await.with_context(|| shown.to_string())?;
    let complaint: String = String::from_utf8_lossy(&output.stderr).chars().take(1000).collect();
    ensure!(output.status.success(), "{shown}: {program} failed: {complaint}");
    Ok(output.stdout)
}
