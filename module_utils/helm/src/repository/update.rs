//! Fetches the indexes of repositories. Where that fails for one, Helm 3 says so, succeeds, and keeps the old index.

use anyhow::Result;
use host::file::folder_of;

use super::{Repository, list};
use crate::command::{Command, Ran};
use crate::error::HelmError;
use crate::program::Helm;

const UNABLE: &str = "Unable to get an update from the ";

/// Fetches the index of every repository, and fails if that of the chart `reference` stays stale. The indexes are a
/// cache, so this is done in check mode too.
pub async fn update_all(helm: &Helm, reference: Option<&str>) -> Result<()> {
    let list = list::path(helm).await?;
    let _turn = helm.take_turn(folder_of(&list)).await?;
    // To read them conceals their logins.
    list::all(&list, &helm.task)?;
    let own = reference.and_then(|reference| reference.split_once('/')).map(|(name, _)| format!("\"{name}\""));
    check_updates(helm, helm.run(Command::new("repo update")).await, own.as_slice())
}

/// Runs `command`, a `repo update`, for this one repository, which helm's own list need not have.
pub async fn update_privately(helm: &Helm, name: &str, repository: &Repository, command: Command) -> Result<()> {
    let command = command.variable("HELM_REPOSITORY_CONFIG", list::private(helm, name, repository)?);
    check_updates(helm, helm.run(command).await, &[format!("\"{name}\"")])
}

/// Fails if a call could not update one of the `needed` repositories, each given by its quoted name or its URL. Any
/// other gets a warning.
pub fn check_updates(helm: &Helm, result: Result<Ran>, needed: &[String]) -> Result<()> {
    let printed = match &result {
        Ok(ran) => Some(ran),
        Err(error) => error.downcast_ref::<HelmError>().map(|error| &error.unmasked),
    };
    if let Some(ran) = printed {
        // The cause is in the next line.
        let lines: Vec<_> = ran.stdout.lines().collect();
        for pair in lines.windows(2).filter(|pair| pair[0].contains(UNABLE)) {
            let complaint = format!("{} {}", pair[0].trim_start_matches('.'), pair[1].trim());
            if needed.iter().any(|repository| pair[0].contains(repository)) {
                let stderr = format!("Error: {complaint}\n");
                return Err(helm.failure(Ran { stderr, code: 1, ..ran.clone() }));
            }
            helm.task.warn(complaint);
        }
    }
    result.map(drop)
}
