//! Chooses the context that a task starts from: of a kubeconfig, of a Pod's service account, or none beside `host`.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use anyhow::{Error, Result, ensure};
use serde_json::json;
use task::Task;
use text::url::redact_url;

use super::entry::Entry;
use super::kubeconfig::{self, DEFAULT_PATH, KubeContext, Origin};
use super::settings::{Order, Settings};
use super::url::is_same_server;

const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// The error where nothing names a server.
#[derive(Debug)]
pub struct NotConfigured;

impl fmt::Display for NotConfigured {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(
            "No cluster is configured: set kubeconfig, or host with credentials, or KUBECONFIG, or create ~/.kube/config",
        )
    }
}

impl std::error::Error for NotConfigured {}

/// The context that the options are laid over. A task that writes is refused where it may have meant another.
pub fn choose(settings: &Settings, task: &Task) -> Result<KubeContext> {
    if let Some(variable) = &settings.host_variable {
        check_host_variable(variable, settings, task)?;
    }
    if settings.needs_no_kubeconfig() {
        return beside_host(settings, task);
    }
    if let Some(empty) = &settings.empty_kubeconfig {
        check_fallback_is_certain(empty, settings, task)?;
    }
    from_first_source(settings, task)
}

/// The context of the kubeconfig or of the Pod's service account, whichever comes first in the task's order.
fn from_first_source(settings: &Settings, task: &Task) -> Result<KubeContext> {
    let asks_for_kubeconfig = settings.kubeconfig.is_some() || settings.context.is_some();
    let account = if asks_for_kubeconfig { None } else { pod_service_account() };
    let Some(account) = account else { return kubeconfig::choose_context(settings, task) };
    let has_variable = kubeconfig::variable().is_some();
    if settings.order == Order::InClusterFirst && !has_variable {
        return Ok(account);
    }
    let chosen = kubeconfig::choose_context(settings, task)?;
    if chosen.cluster.get("server").is_some() {
        return Ok(chosen);
    }
    // A file that is missing must not turn a play that is for another cluster on the one that it runs in.
    if has_variable {
        let advice = "KUBECONFIG names no file with a cluster; unset it to use the Pod's service account";
        return Err(Error::new(NotConfigured).context(advice));
    }
    Ok(account)
}

/// The context of a task that has `host` and its own credentials. As in kubectl and helm, the kubeconfig still gives
/// the namespace, and the CA if it is for that server.
fn beside_host(settings: &Settings, task: &Task) -> Result<KubeContext> {
    if settings.order == Order::InClusterFirst && settings.host_variable.is_none() {
        return Ok(KubeContext::default());
    }
    let needs_named_context = settings.context.is_some() && settings.host_variable.is_none();
    let known = match from_first_source(settings, task) {
        Err(error) if needs_named_context => return Err(error),
        other => other.unwrap_or_default(),
    };
    let is_for_host = is_same_server(known.cluster.text("server"), settings.host.as_deref().unwrap_or_default());
    let cluster = if is_for_host { known.cluster } else { Entry::default() };
    Ok(KubeContext { cluster, user: Entry::default(), ..known })
}

/// Refuses a write whose own context leads to another server than `variable` does.
///
/// A variable for `host` is set for a whole job, as by AWX, and the task's author may not know of it.
fn check_host_variable(variable: &str, settings: &Settings, task: &Task) -> Result<()> {
    let host = settings.host.as_deref().unwrap_or_default();
    let own = match kubeconfig::choose_context(settings, task) {
        Ok(named) => match named.cluster.get("server") {
            Some(server) if !is_same_server(server, host) => format!("leads to {}", redact_url(server)),
            Some(_) | None => return Ok(()),
        },
        Err(error) => format!("cannot be read ({error:#})"),
    };
    let conflict = format!("{variable} names {}, and the task's own context {own}", redact_url(host));
    let advice = "unset the variable, leave out context and kubeconfig, or set the option host";
    ensure!(!settings.writes, "{conflict}; {advice}");
    task.warn(format!("{conflict}. The variable is used; {advice}."));
    Ok(())
}

/// An `empty` kubeconfig may have been meant to name any cluster, so a write goes on only if the machine knows just
/// one.
fn check_fallback_is_certain(empty: &str, settings: &Settings, task: &Task) -> Result<()> {
    let advice = "so the task might write to the wrong cluster; give it a value, or leave it out";
    for variable in ["K8S_AUTH_KUBECONFIG", "KUBECONFIG"] {
        let names_one = kubeconfig::paths_in(variable).is_some();
        ensure!(!names_one, "{empty} is empty while {variable} names a kubeconfig, {advice}");
    }
    let mut servers: BTreeSet<_> = kubeconfig::servers(settings, task)?.into_iter().collect();
    servers.extend(pod_service_account().map(|account| account.cluster.text("server").to_owned()));
    ensure!(servers.len() <= 1, "{empty} is empty and {DEFAULT_PATH} leaves a choice of servers, {advice}");
    Ok(())
}

fn pod_service_account() -> Option<KubeContext> {
    in_cluster(Path::new(SERVICE_ACCOUNT), |name| std::env::var(name).ok())
}

/// The in-cluster configuration from the folder `account`, as client-go builds it.
fn in_cluster(account: &Path, variable: impl Fn(&str) -> Option<String>) -> Option<KubeContext> {
    let host = variable("KUBERNETES_SERVICE_HOST").filter(|host| !host.is_empty())?;
    let port = variable("KUBERNETES_SERVICE_PORT").filter(|port| !port.is_empty())?;
    let token = account.join("token");
    if !token.exists() {
        return None;
    }
    let host = if host.contains(':') { format!("[{host}]") } else { host };
    let entry = |fields| Entry { name: "in-cluster".into(), fields, file: None };
    Some(KubeContext {
        cluster: entry(
            json!({"server": format!("https://{host}:{port}"), "certificate-authority": account.join("ca.crt")}),
        ),
        user: entry(json!({"tokenFile": token})),
        namespace: std::fs::read_to_string(account.join("namespace")).ok().map(|name| name.trim().into()),
        origin: Origin::InCluster,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn in_cluster_credentials_need_the_variables_and_the_token() {
        let account = tempfile::tempdir().unwrap();
        let variables = |name: &str| Some(if name.ends_with("HOST") { "fd00::1" } else { "443" }.to_owned());
        assert!(in_cluster(account.path(), variables).is_none());
        std::fs::write(account.path().join("token"), "t").unwrap();
        std::fs::write(account.path().join("namespace"), "shop\n").unwrap();
        assert!(in_cluster(account.path(), |_| None).is_none());
        let context = in_cluster(account.path(), variables).unwrap();
        assert_eq!(context.cluster.text("server"), "https://[fd00::1]:443");
        assert_eq!(context.namespace.as_deref(), Some("shop"));
    }
}
