//! The modules for Helm.

pub mod info;
pub mod plugin;
pub mod plugin_info;
pub mod pull;
pub mod registry_auth;
pub mod release;
pub mod repository;
pub mod template;

use anyhow::{Result, bail};
use helm::Login;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum State {
    Present,
    Absent,
}

/// The value of an option that this state needs, or Ansible's words for its lack.
fn needed(value: Option<String>, state: &str, option: &str) -> Result<String> {
    match value {
        Some(value) if !value.trim().is_empty() => Ok(value),
        Some(_) => bail!("{option} is empty"),
        None => bail!("{state} but all of the following are missing: {option}"),
    }
}

/// Two options that go together. An empty user is none, as for helm.
fn login(username: Option<String>, password: Option<String>, names: &str) -> Result<Option<Login>> {
    match (username, password) {
        (Some(username), Some(password)) => Ok((!username.is_empty()).then(|| Login::new(username, &password))),
        (None, None) => Ok(None),
        (Some(_), None) | (None, Some(_)) => bail!("parameters are required together: {names}"),
    }
}
