//! The modules for Helm.

use anyhow::{Result, bail};
use helm::Login;
use schemars::JsonSchema;
use serde::Deserialize;

/// The action group of the modules that take the connection options. The others would refuse its defaults.
const GROUP: Option<&str> = Some("helm");

crate::declare::modules! {
    failures: crate::compat::helm_result::complete_failure;
    HELM: "helm" in release, GROUP;
    HELM_INFO: "helm_info" in info, GROUP;
    HELM_PLUGIN: "helm_plugin" in plugin, GROUP;
    HELM_PLUGIN_INFO: "helm_plugin_info" in plugin_info, GROUP;
    HELM_PULL: "helm_pull" in pull, None;
    HELM_REGISTRY_AUTH: "helm_registry_auth" in registry_auth, None;
    HELM_REPOSITORY: "helm_repository" in repository, GROUP;
    HELM_ROLLBACK: "helm_rollback" in rollback, GROUP;
    HELM_TEMPLATE: "helm_template" in template, None;
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum State {
    Present,
    Absent,
}

/// The value of an option that this state needs, or Ansible's words for its lack.
fn needed(value: Option<String>, state: &str, option: &str) -> Result<String> {
    match value {
        Some(value) if !text::is_blank(&value) => Ok(value),
        Some(_) => bail!("{option} is empty"),
        None => bail!("{state} but all of the following are missing: {option}"),
    }
}

/// The login of two options that go together, which an error calls `names`. As for helm, an empty user means no login.
fn login(username: Option<String>, password: Option<String>, names: &str) -> Result<Option<Login>> {
    match (username, password) {
        (Some(username), Some(_)) if username.is_empty() => Ok(None),
        (Some(username), Some(password)) => Ok(Some(Login::new(username, &password))),
        (None, None) => Ok(None),
        (Some(_), None) | (None, Some(_)) => bail!("parameters are required together: {names}"),
    }
}
