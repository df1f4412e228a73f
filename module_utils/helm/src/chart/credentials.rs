//! Hands the password of a chart's server to `helm pull`, which takes one only on its command line or from helm's
//! own configuration. So the task gets a private configuration.

use anyhow::{Context, Result};
use base64::prelude::*;
use serde_json::json;

use super::origin::Origin;
use crate::command::Command;
use crate::program::Helm;
use crate::{registry, repository};

const REPOSITORY: &str = "private";
const LIST: &str = "repositories.yaml";

/// `command` with the chart as its operand, and with a way to sign in if `origin` has one.
pub async fn name_chart(helm: &Helm, origin: &Origin, command: Command) -> Result<Command> {
    let (in_reference, reference) = repository::take_login(&origin.reference, &helm.task);
    let (in_url, url) = origin.repository.as_ref().map(|url| repository::take_login(url, &helm.task)).unzip();
    let Some(login) = origin.download.login.clone().or(in_url.flatten()).or(in_reference) else {
        return Ok(command.operand(reference).options("repo", url));
    };
    if reference.starts_with("oci://") {
        let auth = BASE64_STANDARD.encode(format!("{}:{}", login.username, login.password));
        let config = json!({"auths": {registry::key_of(&reference): {"auth": auth}}});
        let path = helm.private_file("registry.json", config.to_string())?;
        return Ok(command.operand(reference).variable("HELM_REGISTRY_CONFIG", path));
    }
    if reference.contains("://") {
        // helm signs in for a URL only if the index of one of its repositories lists it.
        let entry = json!({"apiVersion": "v2", "name": "chart", "version": "0.0.0", "urls": [reference]});
        let index = json!({"apiVersion": "v1", "entries": {"chart": [entry]}});
        helm.private_file(&format!("indexes/{REPOSITORY}-index.yaml"), index.to_string())?;
        let entry =
            json!({"name": REPOSITORY, "url": reference, "username": login.username, "password": login.password});
        helm.private_file(LIST, json!({"repositories": [entry]}).to_string())?;
        return in_private(helm, command.operand(&reference));
    }
    let (url, name) = match (url, reference.split_once('/')) {
        (Some(url), _) => (url, &*reference),
        (None, Some((added, name))) => {
            let found = repository::find(helm, added).await?;
            (found.with_context(|| format!("chart_ref: repo {added} not found"))?.url, name)
        }
        (None, None) => return Ok(command.operand(reference)),
    };
    let add = origin.download.add_to(Command::new("repo add").operand(REPOSITORY).operand(url).login(Some(&login)));
    helm.run(in_private(helm, add)?).await?;
    in_private(helm, command.operand(format!("{REPOSITORY}/{name}")))
}

fn in_private(helm: &Helm, command: Command) -> Result<Command> {
    let command = command.variable("HELM_REPOSITORY_CONFIG", helm.scratch("")?.join(LIST));
    Ok(command.variable("HELM_REPOSITORY_CACHE", helm.scratch("indexes")?))
}
