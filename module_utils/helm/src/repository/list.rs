//! helm's list of repositories, `repositories.yaml`, and where it keeps that and their indexes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use host::file::{Mode, Owner, PRIVATE};
use manifest::{Object, items, to_text};
use serde_json::{Value, json};
use task::Task;

use super::Repository;
use crate::program::Helm;

/// The path of the list that helm uses. helm is slow to start, so it is asked only if it may be a wrapper.
pub async fn path(helm: &Helm) -> Result<PathBuf> {
    match usual_path() {
        Some(path) if !helm.may_be_wrapper() => Ok(path),
        _ => Ok(helm.env("HELM_REPOSITORY_CONFIG").await?.into()),
    }
}

/// The path of the index of the repository `name`, as helm last fetched it.
pub async fn cached_index(helm: &Helm, name: &str) -> Result<PathBuf> {
    let of_home = || Some(helms_home("CACHE", ".cache", "Library/Caches")?.join("repository"));
    let folder = match variable("HELM_REPOSITORY_CACHE").or_else(of_home) {
        Some(folder) if !helm.may_be_wrapper() => folder,
        _ => helm.env("HELM_REPOSITORY_CACHE").await?.into(),
    };
    Ok(folder.join(format!("{name}-index.yaml")))
}

/// The path of the list, unless helm is a wrapper with a home of its own.
pub fn usual_path() -> Option<PathBuf> {
    let of_home = || Some(helms_home("CONFIG", ".config", "Library/Preferences")?.join("repositories.yaml"));
    variable("HELM_REPOSITORY_CONFIG").or_else(of_home)
}

/// helm's folder for `purpose`, which is `CONFIG` or `CACHE`, by helm's own order: its variable, that of XDG, and then
/// the system's default beneath the user's home.
fn helms_home(purpose: &str, on_linux: &str, on_macos: &str) -> Option<PathBuf> {
    if let Some(folder) = variable(&format!("HELM_{purpose}_HOME")) {
        return Some(folder);
    }
    if let Some(folder) = variable(&format!("XDG_{purpose}_HOME")) {
        return Some(folder.join("helm"));
    }
    let beneath_home = if cfg!(target_os = "macos") { on_macos } else { on_linux };
    Some(host::account::home()?.join(beneath_home).join("helm"))
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The repository `name` in the file `list`.
pub fn find(list: &Path, name: &str, task: &Task) -> Result<Option<Repository>> {
    let found = all(list, task)?.into_iter().find(|(listed_name, _)| listed_name == name);
    Ok(found.map(|(_, repository)| repository))
}

/// Each repository in the file `list`, with its name. Their logins are concealed, since helm may print any of their
/// URLs.
pub fn all(list: &Path, task: &Task) -> Result<Vec<(String, Repository)>> {
    let document = read(list)?;
    let entries = items(&document["repositories"]).iter();
    Ok(entries.map(|entry| (to_text(&entry["name"]), Repository::from_entry(entry, task))).collect())
}

/// Adds `entry` to the file `list`, in the place of one of its name.
pub fn put(list: &Path, entry: Value) -> Result<()> {
    let mut document = read(list)?;
    let mut entries = items(&document["repositories"]).to_vec();
    entries.retain(|other| to_text(&other["name"]) != entry["name"]);
    entries.push(entry);
    document.mapping_at(&[]).insert("repositories".into(), entries.into());
    let text = manifest::to_yaml(&document);
    host::file::replace(&host::file::follow_links(list)?, text.as_bytes(), Mode::AtMost(PRIVATE), Owner::Kept)
        .with_context(|| format!("Cannot write {}", list.display()))
}

/// Writes a private list of this one repository, for a call that is to know no other.
pub fn private(helm: &Helm, name: &str, repository: &Repository) -> Result<PathBuf> {
    helm.private_file("repositories.yaml", json!({"repositories": [repository.to_entry(name)]}).to_string())
}

fn read(list: &Path) -> Result<Value> {
    if !list.exists() {
        return Ok(Value::Null);
    }
    let documents = manifest::load_for_helm(&list.display().to_string(), &host::file::read(list)?)?.documents;
    Ok(documents.into_iter().next().unwrap_or_default())
}
