//! Names a remote chart to `helm pull` through a private configuration.
//!
//! That keeps a password off the command line, where alone `pull` would take it. It also lets helm choose a version
//! from the very index that was read here, cut down to the one chart.

use anyhow::Result;
use serde_json::{Value, json};

use super::index::Listing;
use super::origin::{Indexed, Origin};
use crate::command::Command;
use crate::login::Login;
use crate::program::Helm;
use crate::registry;
use crate::repository::{self, Repository, list};

/// The name of a repository that has none in helm's list. helm's errors have it.
const NAMELESS: &str = "repository";

/// `command` with a chart that is named by a URL, or by something that helm will refuse.
pub fn name_by_url(helm: &Helm, origin: &Origin, command: Command) -> Result<Command> {
    let (in_reference, reference) = Login::take_from(&origin.reference, &helm.task);
    let login = if reference.contains("://") { origin.download.login.clone().or(in_reference) } else { None };
    let Some(login) = login else {
        return Ok(with_version(origin, origin.add_remote_to(command, reference)));
    };
    if reference.starts_with("oci://") {
        let command = registry::with_login(helm, command, &reference, &login)?;
        return Ok(with_version(origin, origin.add_remote_to(command, reference)));
    }
    // helm signs in for a URL only if the index of one of its repositories lists it.
    let url = if login.is_token() { login.put_into(&reference) } else { reference };
    let versions = json!([{"apiVersion": "v2", "name": "chart", "version": "0.0.0", "urls": [url]}]);
    write_index(helm, NAMELESS, "chart", &versions)?;
    let repository = origin.download.for_repository(helm, &origin.reference)?;
    in_private(helm, NAMELESS, &repository, origin.add_remote_to(command, format!("{NAMELESS}/chart")))
}

/// `command` with a chart of a repository.
pub(super) async fn name_by_index(
    helm: &Helm,
    origin: &Origin,
    chart: &Indexed,
    listing: Option<&Listing>,
    command: Command,
) -> Result<Command> {
    let command = with_version(origin, command);
    let name = chart.added_as.as_deref().unwrap_or(NAMELESS);
    match listing {
        Some(listing) => write_index(helm, name, &chart.name, &listing.0)?,
        None if chart.added_as.is_some() && origin.download.login.is_none() => {
            return Ok(origin.add_remote_to(command, &origin.reference));
        }
        None if chart.repository.login.is_none() => {
            return Ok(origin.add_remote_to(command, &origin.reference).hidden_option("repo", &chart.repository.url));
        }
        None => {
            let update = Command::new("repo update").variable("HELM_REPOSITORY_CACHE", helm.scratch("indexes")?);
            repository::update_privately(helm, name, &chart.repository, update).await?;
        }
    }
    in_private(helm, name, &chart.repository, origin.add_remote_to(command, format!("{name}/{}", chart.name)))
}

fn with_version(origin: &Origin, command: Command) -> Command {
    origin.version.iter().fold(command, |command, version| command.hidden_option("version", version))
}

fn write_index(helm: &Helm, repository: &str, chart: &str, versions: &Value) -> Result<()> {
    // As YAML, since helm reads JSON more strictly, and would refuse a version that is written as a number.
    let index = manifest::to_yaml(&json!({"apiVersion": "v1", "entries": {chart: versions}}));
    helm.private_file(&format!("indexes/{repository}-index.yaml"), index).map(drop)
}

fn in_private(helm: &Helm, name: &str, repository: &Repository, command: Command) -> Result<Command> {
    let command = command.variable("HELM_REPOSITORY_CONFIG", list::private(helm, name, repository)?);
    Ok(command.variable("HELM_REPOSITORY_CACHE", helm.scratch("indexes")?))
}
