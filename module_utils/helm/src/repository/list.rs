//! helm's list of repositories, `repositories.yaml`, and where it keeps that and their indexes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use host::file::{Mode, Owner, PRIVATE};
use manifest::{Object, items, to_text};
use serde_json::{Value, json};
use task::Task;

use super::Repository;
use crate::program::Helm;

/// The list that helm uses. It is asked only if it may be a wrapper, since it is slow to start.
pub async fn path(helm: &Helm) -> Result<PathBuf> {
    match usual_path() {
        Some(path) if !helm.is_chosen() => Ok(path),
        _ => Ok(helm.setting("HELM_REPOSITORY_CONFIG").await?.into()),
    }
}

/// The index of the repository `name`, as helm last fetched it.
pub async fn cached_index(helm: &Helm, name: &str) -> Result<PathBuf> {
    let of_home = || Some(helms_home("CACHE", ".cache", "Library/Caches")?.join("repository"));
    let folder = match variable("HELM_REPOSITORY_CACHE").or_else(of_home) {
        Some(folder) if !helm.is_chosen() => folder,
        _ => helm.setting("HELM_REPOSITORY_CACHE").await?.into(),
    };
    Ok(folder.join(format!("{name}-index.yaml")))
}

/// Where the list is, unless helm is a wrapper with a home of its own.
pub fn usual_path() -> Option<PathBuf> {
    let of_home = || Some(helms_home("CONFIG", ".config", "Library/Preferences")?.join("repositories.yaml"));
    variable("HELM_REPOSITORY_CONFIG").or_else(of_home)
}

fn helms_home(purpose: &str, on_linux: &str, on_macos: &str) -> Option<PathBuf> {
    let beneath_home = if cfg!(target_os = "macos") { on_macos } else { on_linux };
    let of_user =
        || variable(&format!("XDG_{purpose}_HOME")).or_else(|| Some(host::account::home()?.join(beneath_home)));
    variable(&format!("HELM_{purpose}_HOME")).or_else(|| Some(of_user()?.join("helm")))
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The repository `name`. The logins of all are concealed, since helm may print any of their URLs.
pub fn find(list: &Path, name: &str, task: &Task) -> Result<Option<Repository>> {
    Ok(all(list, task)?.into_iter().find(|(own, _)| own == name).map(|(_, repository)| repository))
}

/// Each with its name.
pub fn all(list: &Path, task: &Task) -> Result<Vec<(String, Repository)>> {
    let document = read(list)?;
    let entries = items(&document["repositories"]).iter();
    Ok(entries.map(|entry| (to_text(&entry["name"]), Repository::from_entry(entry, task))).collect())
}

/// Adds `entry`, in the place of one of its name.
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

/// A list of this one repository, for a call that is to know no other.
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
