//! Runs a kubeconfig's credential plugin: with no terminal, under a deadline, and never quoting its output.
//!
//! kube would run it three times for each client, with no deadline, and put its output, token included, in an error.

use std::process::Command;

use anyhow::{Result, anyhow, bail, ensure};
use base64::prelude::*;
use host::process;
use manifest::{items, spelled, text};
use serde_json::{Value, json};

use crate::config::endpoint::Endpoint;
use crate::http::quoted::excerpt;
use crate::http::retry::Policy;
use crate::observer::Observer;

/// The program, its arguments and the variables that the kubeconfig adds.
pub fn command(endpoint: &Endpoint) -> Command {
    let exec = &endpoint.user.fields["exec"];
    let name = text(&exec["command"]);
    let mut command = Command::new(if name.contains('/') { endpoint.user.resolve(name) } else { name.into() });
    command.args(items(&exec["args"]).iter().map(spelled));
    command.envs(items(&exec["env"]).iter().map(|variable| (text(&variable["name"]), spelled(&variable["value"]))));
    command.env("KUBERNETES_EXEC_INFO", request(endpoint, exec).to_string());
    command
}

/// The `status` of the ExecCredential that it prints.
pub async fn run(endpoint: &Endpoint, policy: Policy, observer: &dyn Observer) -> Result<Value> {
    let exec = &endpoint.user.fields["exec"];
    let plugin = format!("The credential plugin {}", text(&exec["command"]));
    ensure!(exec["interactiveMode"] != "Always", "{plugin} needs a terminal, which a task does not have");
    let output = process::run(command(endpoint), policy.timeout).await.map_err(|error| match error {
        process::Error::NotStarted(_) => anyhow!("{plugin} {error}. {}", text(&exec["installHint"])),
        process::Error::TooMuchOutput => anyhow!("{plugin} {error}"),
        process::Error::TimedOut(_) => anyhow!("{plugin} {error}; raise request_timeout if it needs longer"),
    })?;
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let status = &reply["status"];
    observer.conceal(text(&status["token"]));
    if !output.status.success() {
        bail!("{plugin} failed ({}): {}", output.status, excerpt(&String::from_utf8_lossy(&output.stderr)));
    }
    let has_credentials = ["token", "clientCertificateData"].iter().any(|field| !text(&status[field]).is_empty());
    ensure!(has_credentials, "{plugin} printed no ExecCredential with a token or a certificate");
    Ok(status.clone())
}

/// The ExecCredential that tells the plugin what is asked of it.
fn request(endpoint: &Endpoint, exec: &Value) -> Value {
    let mut spec = json!({"interactive": false});
    if exec["provideClusterInfo"] == true {
        let cluster = &endpoint.cluster.fields;
        let extension =
            items(&cluster["extensions"]).iter().find(|entry| entry["name"] == "client.authentication.k8s.io/exec");
        let copied = ["server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url"]
            .map(|field| (field, cluster[field].clone()));
        let derived = [
            (
                "certificate-authority-data",
                endpoint.trust.authorities.as_ref().map(|pem| BASE64_STANDARD.encode(pem)).into(),
            ),
            ("config", extension.map(|entry| entry["extension"].clone()).into()),
        ];
        spec["cluster"] = copied.into_iter().chain(derived).filter(|(_, value)| !value.is_null()).collect();
    }
    json!({"apiVersion": exec["apiVersion"], "kind": "ExecCredential", "spec": spec})
}
