//! Names a remote chart to `helm pull` through a private `repositories.yaml` and index.
//!
//! That keeps a password off the command line, which is the only other place where `pull` takes one. It also lets helm
//! choose a version from the very index that was read here, cut down to the one chart.

use anyhow::Result;
use serde_json::{Value, json};

use super::index::ChartVersions;
use super::reference::{ChartRef, RepositoryChart};
use crate::command::Command;
use crate::login::Login;
use crate::program::Helm;
use crate::registry;
use crate::repository::{self, Repository, list};

/// The name that is given to a repository which has not been added. It shows in helm's errors.
const UNNAMED: &str = "repository";

/// `command` with a chart that no index has: one that is named by a URL, or by something that helm will refuse.
pub fn name_by_url(helm: &Helm, chart_ref: &ChartRef, command: Command) -> Result<Command> {
    let (in_reference, reference) = Login::take_from(&chart_ref.reference, &helm.task);
    let mut login = if reference.contains("://") { chart_ref.download.login.clone().or(in_reference) } else { None };
    if login.is_none() && reference.starts_with("oci://") {
        login = registry::foreseen_login(helm, &reference);
    }
    let Some(login) = login else {
        return Ok(with_version(chart_ref, chart_ref.add_remote_to(command, reference)));
    };
    if reference.starts_with("oci://") {
        let command = registry::with_login(helm, command, &reference, &login)?;
        return Ok(with_version(chart_ref, chart_ref.add_remote_to(command, reference)));
    }
    // helm signs in for a URL only if the index of one of its repositories lists it.
    let url = if login.is_token() { login.put_into(&reference) } else { reference };
    let versions = json!([{"apiVersion": "v2", "name": "chart", "version": "0.0.0", "urls": [url]}]);
    write_index(helm, UNNAMED, "chart", &versions)?;
    let repository = chart_ref.download.for_repository(helm, &chart_ref.reference)?;
    with_private_repository(helm, UNNAMED, &repository, chart_ref.add_remote_to(command, format!("{UNNAMED}/chart")))
}

/// `command` with a chart of a repository. `versions` is `None` where we could not read the index.
pub(super) async fn name_by_index(
    helm: &Helm,
    chart_ref: &ChartRef,
    chart: &RepositoryChart,
    versions: Option<&ChartVersions>,
    command: Command,
) -> Result<Command> {
    let command = with_version(chart_ref, command);
    let name = chart.added_as.as_deref().unwrap_or(UNNAMED);
    match versions {
        Some(versions) => write_index(helm, name, &chart.name, &versions.0)?,
        // With no login to hide, helm can use its own configuration, or `--repo`.
        None if chart.added_as.is_some() && chart_ref.download.login.is_none() => {
            return Ok(chart_ref.add_remote_to(command, &chart_ref.reference));
        }
        None if chart.repository.login.is_none() => {
            let command = chart_ref.add_remote_to(command, &chart.name);
            return Ok(command.hidden_option("repo", &chart.repository.url));
        }
        None => {
            // helm fetches the index itself, into the private cache.
            let update = Command::new("repo update").variable("HELM_REPOSITORY_CACHE", helm.private_folder("indexes")?);
            repository::update_privately(helm, name, &chart.repository, update).await?;
        }
    }
    let command = chart_ref.add_remote_to(command, format!("{name}/{}", chart.name));
    with_private_repository(helm, name, &chart.repository, command)
}

fn with_version(chart_ref: &ChartRef, command: Command) -> Command {
    match &chart_ref.version {
        // `add_remote_to` shows it.
        Some(version) => command.hidden_option("version", version),
        None => command,
    }
}

/// Writes an index of one chart into the private cache, as that of `repository`.
fn write_index(helm: &Helm, repository: &str, chart: &str, versions: &Value) -> Result<()> {
    // As YAML, since helm reads JSON more strictly, and would refuse a version that is written as a number.
    let index = manifest::to_yaml(&json!({"apiVersion": "v1", "entries": {chart: versions}}));
    helm.private_file(&format!("indexes/{repository}-index.yaml"), index)?;
    Ok(())
}

/// `command` with the private cache, and a `repositories.yaml` that has only `repository`.
fn with_private_repository(helm: &Helm, name: &str, repository: &Repository, command: Command) -> Result<Command> {
    let command = command.variable("HELM_REPOSITORY_CONFIG", list::private(helm, name, repository)?);
    Ok(command.variable("HELM_REPOSITORY_CACHE", helm.private_folder("indexes")?))
}
