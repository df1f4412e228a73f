//! The plugins in helm's folders, read without helm.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::chart::{Contents, is_exact};
use crate::digest::digest;

/// A plugin that is installed.
pub struct Installed {
    pub folder: PathBuf,
    /// The plugin's `plugin.yaml`.
    pub metadata: Value,
}

/// The plugins in `search_path`, which is the value of `HELM_PLUGINS`.
pub fn all(search_path: &str) -> Vec<Installed> {
    let mut plugins = Vec::new();
    for folder in folders_in(search_path) {
        if let Some(metadata) = read_metadata(&folder) {
            plugins.push(Installed { folder, metadata });
        }
    }
    plugins
}

/// The folders directly within those of `search_path`. One that cannot be read has none.
pub fn folders_in(search_path: &str) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for parent in std::env::split_paths(search_path) {
        let Ok(entries) = parent.read_dir() else { continue };
        folders.extend(entries.flatten().map(|entry| entry.path()).filter(|path| path.is_dir()));
    }
    folders
}

/// The `plugin.yaml` of a folder or an archive on this machine; `None` if `path` is no plugin.
pub fn read_metadata(path: &Path) -> Option<Value> {
    let metadata = if path.is_dir() {
        let bytes = host::file::read(&path.join("plugin.yaml")).ok()?;
        manifest::load_for_helm("", &bytes).ok()?.documents.pop()?
    } else {
        // A plugin is packed as a chart is.
        Contents::read(path).ok()?.yaml("plugin.yaml")
    };
    if metadata["name"].is_string() { Some(metadata) } else { None }
}

/// Whether `folder` is the one that helm makes for a plugin from `url`. helm names it after the end of the URL, without
/// the version and the ending of an archive.
pub fn is_named_after(folder: &Path, url: &str) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let end = url.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let Some(rest) = end.strip_prefix(name.trim_end_matches(".git")) else { return false };
    let version = rest.trim_end_matches(".git").trim_end_matches(".tgz").trim_end_matches(".tar.gz");
    version.is_empty() || version.strip_prefix(['-', ':']).is_some_and(is_exact)
}

/// A digest of the files in a plugin's `folder`. It goes by their contents and not their times, since an update hook
/// may write the same files again.
pub fn fingerprint(folder: &Path) -> String {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
    let mut hashes = Vec::new();
    // A fetch changes `.git` even if it brings no new commit.
    for entry in entries.filter_entry(|entry| entry.file_name() != ".git").flatten() {
        if entry.file_type().is_file() {
            let hash = fs::File::open(entry.path()).and_then(host::file::sha256).unwrap_or_default();
            hashes.push((entry.path().to_string_lossy().into_owned(), hash));
        }
    }
    digest(hashes.iter().map(|(path, hash)| (path.as_str(), hash.as_slice())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_known_by_the_folder_that_helm_makes_of_it() {
        let folder = Path::new("/p/helm-diff");
        for (end, expected) in
            [("helm-diff", true), ("helm-diff.git/", true), ("helm-diff-3.9.0.tgz", true), ("helm-diff-extra", false)]
        {
            assert_eq!(is_named_after(folder, &format!("https://a.test/me/{end}")), expected, "{end}");
        }
    }
}
