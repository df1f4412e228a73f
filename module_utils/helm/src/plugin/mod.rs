//! helm's plugins.

mod mirror;
mod source;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use host::folder::{Lock, SetAside};
use manifest::to_text;
use serde_json::{Map, Value};

use self::source::Source;
use crate::chart::{Contents, digest, is_exact};
use crate::command::{Command, Done, Ran};
use crate::error::HelmError;
use crate::program::Helm;

/// What to install.
pub struct Request {
    /// A folder, an archive, or a URL.
    pub source: String,
    /// A version or a range, for a source that has several.
    pub version: Option<String>,
    /// Check its signature.
    pub verify: bool,
    /// The path of the keys for that.
    pub keyring: Option<String>,
}

struct Installed {
    folder: PathBuf,
    /// Its `plugin.yaml`.
    about: Value,
}

/// The rows of `helm plugin list`, each by the headings in lower case. The columns depend on the version of helm.
pub async fn list(helm: &Helm) -> Result<(Vec<Map<String, Value>>, Ran)> {
    let ran = helm.run(Command::new("plugin list")).await?;
    let mut rows = ran.stdout.lines().filter(|line| line.contains('\t')).map(|line| line.split('\t').map(str::trim));
    let headings: Vec<_> = rows.next().into_iter().flatten().map(str::to_lowercase).collect();
    let plugins = rows.map(|row| headings.iter().cloned().zip(row.map(Value::from)).collect()).collect();
    Ok((plugins, ran))
}

impl Request {
    /// Installs the plugin, or puts it in the place of another version of it.
    pub async fn install(&self, helm: &Helm) -> Result<Done> {
        let source = Source::new(helm, &self.source)?;
        let mut flags = Command::new("plugin install").options("version", &self.version);
        flags = helm.version().await?.verify_plugin(flags, self.verify, self.keyring.is_some())?;
        flags = helm.with_files(flags, &[("keyring", &self.keyring)])?;
        let not_run = helm.not_run(&source.add_to(flags.clone()));
        let install = source.install(helm, flags);

        let offered = about(Path::new(source.location()));
        let is_it = |plugin: &Installed| match &offered {
            Some(offered) => plugin.about["name"] == offered["name"],
            None => is_named_after(&plugin.folder, source.location()),
        };
        let (plugins, _turn) = installed(helm).await?;
        let Some(old) = plugins.into_iter().find(is_it) else {
            return match install.await {
                Err(error) if HelmError::says(&error, &["plugin already exists"]) => {
                    Ok(Done { changed: false, ran: not_run })
                }
                other => other,
            };
        };
        let exact = self.version.clone().filter(|version| is_exact(version));
        let wanted = offered.map(|offered| to_text(&offered["version"])).or(exact);
        let old_version = to_text(&old.about["version"]);
        if wanted.is_none_or(|wanted| wanted.trim_start_matches('v') == old_version.trim_start_matches('v')) {
            return Ok(Done { changed: false, ran: not_run });
        }
        reinstall(helm, &old.folder, install).await
    }
}

/// Removes the plugin `name`; `None` if there is none.
pub async fn uninstall(helm: &Helm, name: &str) -> Result<Option<Done>> {
    let (Some(_), _turn) = find(helm, name).await? else { return Ok(None) };
    helm.change(Command::new("plugin uninstall").operand(name)).await.map(Some)
}

/// Updates the plugin `name` from where it came. Check mode counts on a change.
pub async fn update(helm: &Helm, name: &str) -> Result<Done> {
    let (found, _turn) = find(helm, name).await?;
    let command = Command::new("plugin update").operand(name);
    let Some(Installed { folder, .. }) = found else {
        ensure!(
            helm.task.check_mode,
            "Plugin not found: {name} is not installed, so it cannot be updated; install it with state: present"
        );
        helm.task.warn(format!("The task fails unless an earlier one installs the plugin {name}."));
        return helm.change(command).await;
    };
    let before = fingerprint(&folder);
    let done = helm.change(command).await?;
    Ok(Done { changed: helm.task.check_mode || fingerprint(&folder) != before, ..done })
}

/// helm installs over nothing, so the old plugin is put aside, and comes back if the new one fails.
async fn reinstall(helm: &Helm, folder: &Path, install: impl Future<Output = Result<Done>>) -> Result<Done> {
    if helm.task.check_mode {
        return install.await;
    }
    let before = fingerprint(folder);
    let old = SetAside::move_from(folder).with_context(|| format!("Cannot move {}", folder.display()))?;
    let done = install.await.map_err(|error| old.put_back(error))?;
    // A tag need not agree with the version in `plugin.yaml`, and then the same plugin has come again.
    Ok(Done { changed: fingerprint(folder) != before, ..done })
}

async fn find(helm: &Helm, name: &str) -> Result<(Option<Installed>, Option<Lock>)> {
    let (plugins, turn) = installed(helm).await?;
    Ok((plugins.into_iter().find(|plugin| plugin.about["name"] == name), turn))
}

/// The plugins, and the task's turn at their folder.
async fn installed(helm: &Helm) -> Result<(Vec<Installed>, Option<Lock>)> {
    let homes = helm.setting("HELM_PLUGINS").await?;
    let turn = helm.take_turn(&std::env::split_paths(&homes).next().unwrap_or_default()).await?;
    let plugins = folders_in(&homes).filter_map(|folder| Some(Installed { about: about(&folder)?, folder }));
    Ok((plugins.collect(), turn))
}

/// `homes` is a list of paths, as in `HELM_PLUGINS`.
fn folders_in(homes: &str) -> impl Iterator<Item = PathBuf> {
    let entries = std::env::split_paths(homes).filter_map(|home| home.read_dir().ok()).flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.is_dir())
}

/// The `plugin.yaml` of a folder or an archive on this machine.
fn about(path: &Path) -> Option<Value> {
    let found = if path.is_dir() {
        manifest::load_for_helm("", &host::file::read(&path.join("plugin.yaml")).ok()?).ok()?.documents.pop()?
    } else {
        Contents::read(path).ok()?.yaml("plugin.yaml")
    };
    found["name"].is_string().then_some(found)
}

/// helm names the folder of a plugin after the end of its URL, without the version and the ending of an archive.
fn is_named_after(folder: &Path, url: &str) -> bool {
    let (name, end) =
        (folder.file_name().unwrap_or_default().to_string_lossy(), url.trim_end_matches('/').rsplit('/').next());
    let Some(rest) = end.and_then(|end| end.strip_prefix(name.trim_end_matches(".git"))) else { return false };
    let version = rest.trim_end_matches(".git").trim_end_matches(".tgz").trim_end_matches(".tar.gz");
    version.is_empty() || version.strip_prefix(['-', ':']).is_some_and(is_exact)
}

/// Of the contents of its files, since an update hook may write the same ones again.
fn fingerprint(folder: &Path) -> String {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
    let files =
        entries.filter_entry(|entry| entry.file_name() != ".git").flatten().filter(|entry| entry.file_type().is_file());
    let hash = |path: &Path| fs::File::open(path).and_then(host::file::sha256).unwrap_or_default();
    let hashes: Vec<_> = files.map(|file| (file.path().to_string_lossy().into_owned(), hash(file.path()))).collect();
    digest(hashes.iter().map(|(path, hash)| (path.as_str(), hash.as_slice())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_known_by_the_folder_that_helm_makes_of_it() {
        for (end, expected) in
            [("helm-diff", true), ("helm-diff.git/", true), ("helm-diff-3.9.0.tgz", true), ("helm-diff-extra", false)]
        {
            assert_eq!(
                is_named_after(Path::new("/p/helm-diff"), &format!("https://a.test/me/{end}")),
                expected,
                "{end}"
            );
        }
    }
}
