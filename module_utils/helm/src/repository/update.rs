//! Fetches the indexes of repositories. Where that fails for one, Helm 3 says so, succeeds, and keeps the old index.

use anyhow::Result;
use host::file::folder_of;

use super::{Repository, list};
use crate::command::{Command, CommandOutput};
use crate::error::{FailedUpdate, HelmError};
use crate::foreseen;
use crate::program::Helm;

/// Fetches the index of every repository, and fails if that of the chart `reference` stays stale. The indexes are a
/// cache, so this is done in check mode too.
pub async fn update_all(helm: &Helm, reference: Option<&str>) -> Result<()> {
    let list = list::path(helm).await?;
    let _lock = helm.lock_folder(folder_of(&list)).await?;
    // Reading the list conceals the logins in it, which helm may print.
    let added = list::all(&list, &helm.task)?;
    // helm fails for an empty list. The index of a repository that check mode has not added is fetched with its chart.
    if added.is_empty() && foreseen::has_repositories(&helm.task, &list) {
        return Ok(());
    }
    let mut needed = Vec::new();
    if let Some((repository, _chart)) = reference.and_then(|reference| reference.split_once('/')) {
        needed.push(repository);
    }
    run_update(helm, Command::new("repo update"), &needed).await
}

/// Runs `command`, a `repo update`, for this one repository, which helm's own list need not have.
pub async fn update_privately(helm: &Helm, name: &str, repository: &Repository, command: Command) -> Result<()> {
    let command = command.variable("HELM_REPOSITORY_CONFIG", list::private(helm, name, repository)?);
    run_update(helm, command, &[name]).await
}

/// Runs `command`, which fetches indexes. It fails if one of the `needed` repositories, each given by its name or its
/// URL, could not be updated. Any other such repository gets a warning.
pub async fn run_update(helm: &Helm, command: Command, needed: &[&str]) -> Result<()> {
    let result = helm.run(command).await;
    let printed = match &result {
        Ok(output) => Some(output),
        Err(error) => error.downcast_ref::<HelmError>().map(|error| &error.unmasked),
    };
    if let Some(output) = printed {
        for failed in FailedUpdate::all_in(&output.stdout) {
            if needed.iter().any(|repository| failed.is_of(repository)) {
                let stderr = format!("Error: {failed}\n");
                return Err(helm.failure(CommandOutput { stderr, code: 1, ..output.clone() }));
            }
            helm.task.warn(failed.to_string());
        }
    }
    result?;
    Ok(())
}
