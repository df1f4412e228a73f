//! `helm plugin`: lists, installs, updates and removes helm's plugins.

mod installed;
mod mirror;
mod source;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use host::folder::{Lock, SetAside};
use manifest::to_text;
use serde_json::{Map, Value};

use self::installed::{Installed, fingerprint, is_named_after};
use self::source::Source;
use crate::chart::is_exact;
use crate::command::{Command, CommandOutput, TaskResult};
use crate::error::{ErrorKind, HelmError};
use crate::program::Helm;

/// The options of `helm plugin install`.
pub struct InstallOptions {
    /// A folder, an archive, or a URL.
    pub source: String,
    /// A version or a range, for a source that has several.
    pub version: Option<String>,
    /// Check the plugin's signature. Helm 3 checks none.
    pub verify: bool,
    /// The path of the public keys to check the signature against.
    pub keyring: Option<String>,
}

/// The rows of `helm plugin list`, each by the headings in lower case. The columns depend on the version of helm.
pub async fn list(helm: &Helm) -> Result<(Vec<Map<String, Value>>, CommandOutput)> {
    let output = helm.run(Command::new("plugin list")).await?;
    // A line with no tab is no part of the table, such as a wrapper's banner.
    let mut rows = output.stdout.lines().filter(|line| line.contains('\t')).map(|line| line.split('\t').map(str::trim));
    let headings: Vec<_> = rows.next().into_iter().flatten().map(str::to_lowercase).collect();
    let mut plugins = Vec::new();
    for cells in rows {
        plugins.push(headings.iter().cloned().zip(cells.map(Value::from)).collect());
    }
    Ok((plugins, output))
}

impl InstallOptions {
    /// Installs the plugin, or puts it in the place of another version of it.
    pub async fn install(&self, helm: &Helm) -> Result<TaskResult> {
        let source = Source::new(helm, &self.source)?;
        let command = self.command(helm).await?;
        let skipped = helm.skipped(&source.add_to(command.clone()));
        // Nothing runs until this is awaited.
        let install = source.install(helm, command);

        // A remote plugin's name is not known before it is fetched, so its folder has to tell.
        let local_metadata = installed::read_metadata(Path::new(source.location()));
        let is_same_plugin = |plugin: &Installed| match &local_metadata {
            Some(metadata) => plugin.metadata["name"] == metadata["name"],
            None => is_named_after(&plugin.folder, source.location()),
        };
        let (plugins, _lock) = lock_and_read(helm).await?;
        let Some(old) = plugins.into_iter().find(is_same_plugin) else {
            return match install.await {
                Err(error) if HelmError::is(&error, ErrorKind::PluginExists) => {
                    Ok(TaskResult { changed: false, output: skipped })
                }
                other => other,
            };
        };
        let wanted_version = match (local_metadata, &self.version) {
            (Some(metadata), _) => to_text(&metadata["version"]),
            (None, Some(version)) if is_exact(version) => version.clone(),
            // With a range or no version, the installed one will do.
            (None, _) => return Ok(TaskResult { changed: false, output: skipped }),
        };
        let old_version = to_text(&old.metadata["version"]);
        if wanted_version.trim_start_matches('v') == old_version.trim_start_matches('v') {
            return Ok(TaskResult { changed: false, output: skipped });
        }
        reinstall(helm, &old.folder, install).await
    }

    /// The call without its source.
    async fn command(&self, helm: &Helm) -> Result<Command> {
        let verifies_plugins = helm.version().await?.verifies_plugins();
        ensure!(verifies_plugins || self.keyring.is_none(), "keyring needs Helm 4");
        let command = Command::new("plugin install")
            .options("version", &self.version)
            .flag_if(verifies_plugins && !self.verify, "verify=false");
        helm.with_files(command, &[("keyring", &self.keyring)])
    }
}

/// Removes the plugin `name`; `None` if there is none.
pub async fn uninstall(helm: &Helm, name: &str) -> Result<Option<TaskResult>> {
    let (Some(_), _lock) = find(helm, name).await? else { return Ok(None) };
    helm.run_unless_check_mode(Command::new("plugin uninstall").operand(name)).await.map(Some)
}

/// Updates the plugin `name` from where it came. Check mode counts on a change.
pub async fn update(helm: &Helm, name: &str) -> Result<TaskResult> {
    let (found, _lock) = find(helm, name).await?;
    let command = Command::new("plugin update").operand(name);
    let Some(Installed { folder, .. }) = found else {
        ensure!(
            helm.task.check_mode,
            "Plugin not found: {name} is not installed, so it cannot be updated; install it with state: present"
        );
        helm.task.warn(format!("The task fails unless an earlier one installs the plugin {name}."));
        return helm.run_unless_check_mode(command).await;
    };
    let before = fingerprint(&folder);
    let result = helm.run_unless_check_mode(command).await?;
    Ok(TaskResult { changed: helm.task.check_mode || fingerprint(&folder) != before, ..result })
}

/// Awaits `install` in the place of the plugin in `folder`. helm refuses to install over a plugin, so the old one is
/// moved aside, and comes back if the new one fails.
async fn reinstall(
    helm: &Helm,
    folder: &Path,
    install: impl Future<Output = Result<TaskResult>>,
) -> Result<TaskResult> {
    if helm.task.check_mode {
        return install.await;
    }
    let before = fingerprint(folder);
    let old = SetAside::move_from(folder).with_context(|| format!("Cannot move {}", folder.display()))?;
    let result = install.await.map_err(|error| old.put_back(error))?;
    // A tag need not agree with the version in `plugin.yaml`, and then the same plugin has come again.
    Ok(TaskResult { changed: fingerprint(folder) != before, ..result })
}

/// The plugin `name`, and a lock that keeps other tasks from the plugins.
async fn find(helm: &Helm, name: &str) -> Result<(Option<Installed>, Option<Lock>)> {
    let (plugins, lock) = lock_and_read(helm).await?;
    Ok((plugins.into_iter().find(|plugin| plugin.metadata["name"] == name), lock))
}

/// The installed plugins, and a lock on the first of their folders that keeps other tasks from them.
async fn lock_and_read(helm: &Helm) -> Result<(Vec<Installed>, Option<Lock>)> {
    let search_path = helm.env("HELM_PLUGINS").await?;
    let first_folder = std::env::split_paths(&search_path).next().unwrap_or_default();
    let lock = helm.lock_folder(&first_folder).await?;
    Ok((installed::all(&search_path), lock))
}
