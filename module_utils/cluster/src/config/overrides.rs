//! Lays the connection options over a kubeconfig's cluster and user.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use base64::prelude::*;
use task::Task;

use super::entry::Entry;
use super::settings::Settings;

/// Lays the options for the server and its certificate over `cluster`.
pub fn apply_to_cluster(cluster: &mut Entry, settings: &Settings, task: &Task) -> Result<()> {
    if let Some(host) = &settings.host {
        cluster.set("server", host.as_str());
    }
    if let Some(name) = &settings.server_name {
        cluster.set("tls-server-name", name.as_str());
    }
    // As in kubectl, to name a CA is to ask for the check, whatever the kubeconfig says.
    if settings.validate_certs.is_some() || settings.ca_cert.is_some() {
        cluster.set("insecure-skip-tls-verify", settings.validate_certs == Some(false));
    }
    if settings.ca_cert.is_some() && settings.validate_certs == Some(false) {
        task.warn("ca_cert is not used, because validate_certs is false.");
    }
    set_file(cluster, "certificate-authority", settings.ca_cert.as_deref(), settings)
}

/// Lays the options for credentials and impersonation over `user`.
///
/// A credential of the task's replaces all of the kubeconfig's. Sent together, the server would pick one of them.
pub fn apply_to_user(user: &mut Entry, settings: &Settings) -> Result<()> {
    if settings.has_header_credential() || settings.client_cert.is_some() {
        user.remove_header_credentials();
    }
    if settings.has_header_credential() && settings.client_cert.is_none() && settings.client_key.is_none() {
        user.remove(&["client-certificate", "client-certificate-data", "client-key", "client-key-data"]);
    }
    if settings.impersonate_user.is_some() {
        // The groups of the kubeconfig's impersonation would lend their permissions to the task's.
        user.remove(&["as-groups", "as-uid", "as-user-extra"]);
    }
    for (field, value) in [
        ("token", &settings.token),
        ("username", &settings.username),
        ("password", &settings.password),
        ("as", &settings.impersonate_user),
    ] {
        if let Some(value) = value {
            user.set(field, value.as_str());
        }
    }
    if !settings.impersonate_groups.is_empty() {
        ensure!(user.get("as").is_some(), "impersonate_groups needs impersonate_user");
        user.set("as-groups", settings.impersonate_groups.clone());
    }
    set_file(user, "client-certificate", settings.client_cert.as_deref(), settings)?;
    set_file(user, "client-key", settings.client_key.as_deref(), settings)
}

/// Makes `path`, if it is given, the file of `field`.
fn set_file(entry: &mut Entry, field: &str, path: Option<&str>, settings: &Settings) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    if let Some(contents) = settings.carried_files.get(path) {
        entry.remove(&[field]);
        entry.set(&format!("{field}-data"), BASE64_STANDARD.encode(contents));
        return Ok(());
    }
    host::vault::refuse_file(Path::new(path))?;
    // Absolute, since the entry's own paths are relative to its kubeconfig.
    entry.set(field, std::path::absolute(path).unwrap_or_else(|_| PathBuf::from(path)).to_string_lossy());
    entry.remove(&[&format!("{field}-data")]);
    Ok(())
}
