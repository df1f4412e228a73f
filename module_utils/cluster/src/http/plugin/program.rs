//! Runs a kubeconfig's credential plugin: with no terminal, under a deadline, and never quoting its output.
//!
//! kube would run it three times for each client, with no deadline, and put its output, token included, in an error.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use base64::prelude::*;
use host::process;
use manifest::{items, text, to_text};
use serde_json::{Map, Value, json};
use task::Task;

use crate::config::endpoint::Endpoint;
use crate::http::retry::Policy;
use crate::http::server_text::excerpt;

const STDERR_POLL_INTERVAL: Duration = Duration::from_millis(250);
/// A message quotes less than this of the plugin's standard error.
const MOST_QUOTED: usize = 4 << 10;

/// The program, its arguments and the variables that the kubeconfig adds.
pub fn command(endpoint: &Endpoint) -> Command {
    let exec = &endpoint.user.fields["exec"];
    let name = text(&exec["command"]);
    // As in kubectl, a path is relative to the kubeconfig, and a bare name is looked for in PATH.
    let program = if name.contains('/') { endpoint.user.resolve(name) } else { name.into() };
    let mut command = Command::new(program);
    command.args(items(&exec["args"]).iter().map(to_text));
    command.envs(items(&exec["env"]).iter().map(|variable| (text(&variable["name"]), to_text(&variable["value"]))));
    command.env("KUBERNETES_EXEC_INFO", exec_info(endpoint, exec).to_string());
    command
}

/// The plugin, as a message or the trace names it. Its arguments may hold a secret.
pub fn title(endpoint: &Endpoint) -> String {
    format!("The credential plugin {}", text(&endpoint.user.fields["exec"]["command"]))
}

/// Runs the plugin, and returns the `status` of the ExecCredential that it prints.
pub async fn run(endpoint: &Endpoint, policy: Policy, task: &Task) -> Result<Value> {
    let exec = &endpoint.user.fields["exec"];
    let plugin = title(endpoint);
    ensure!(exec["interactiveMode"] != "Always", "{plugin} needs a terminal, which a task does not have");
    let stderr = Stderr::new(endpoint);
    let began = Instant::now();
    let ended = tokio::select! {
        ended = process::run_with_stderr(command(endpoint), stderr.for_program(), policy.timeout) => ended,
        error = stderr.follow(&plugin, task) => Err(error),
    };
    task::trace!("{plugin}: it ran for {} ms", began.elapsed().as_millis());
    let Output { status: exit, stdout, .. } = ended.map_err(|error| match error {
        process::Error::NotStarted(_) => anyhow!("{plugin} {error}. {}", text(&exec["installHint"])),
        process::Error::TooMuchOutput => anyhow!("{plugin} {error}"),
        process::Error::TimedOut(_) => {
            let prompt = stderr.excerpt();
            let said = if prompt.is_empty() { prompt } else { format!(". It had printed: {prompt}") };
            anyhow!("{plugin} {error}; raise request_timeout if it needs longer{said}")
        }
    })?;
    // client-go takes YAML as well as JSON. The parser's error is dropped, since it may quote the token.
    let reply = manifest::load("", &stdout).ok().and_then(|loaded| loaded.documents.into_iter().next());
    let status = &reply.unwrap_or_default()["status"];
    let token = text(&status["token"]);
    task.conceal(token);
    if !exit.success() {
        // Other forks repeat this message, and do not know the token.
        let complaint = if token.is_empty() { stderr.excerpt() } else { stderr.excerpt().replace(token, "***") };
        bail!("{plugin} failed ({exit}): {complaint}");
    }
    let has_credentials = ["token", "clientCertificateData"].iter().any(|field| !text(&status[field]).is_empty());
    ensure!(has_credentials, "{plugin} printed no ExecCredential with a token or a certificate");
    Ok(status.clone())
}

/// The plugin's standard error, in a file without a name. A tunnel that the plugin leaves behind goes on writing there,
/// and a pipe that nobody reads any more would kill it. `None` on a machine where no such file can be made.
struct Stderr(Option<File>);

impl Stderr {
    fn new(endpoint: &Endpoint) -> Self {
        let in_run_folder = endpoint.playbook_run.as_ref().and_then(|run| tempfile::tempfile_in(&run.folder).ok());
        Self(in_run_folder.or_else(|| tempfile::tempfile().ok()))
    }

    fn for_program(&self) -> Stdio {
        match self.0.as_ref().map(File::try_clone) {
            Some(Ok(file)) => file.into(),
            Some(Err(_)) | None => Stdio::null(),
        }
    }

    fn length(&self) -> u64 {
        match self.0.as_ref().map(File::metadata) {
            Some(Ok(metadata)) => metadata.len(),
            Some(Err(_)) | None => 0,
        }
    }

    fn excerpt(&self) -> String {
        let Some(file) = &self.0 else { return String::new() };
        let mut bytes = [0; MOST_QUOTED];
        // A plain read would move the offset, which the plugin shares.
        let length = file.read_at(&mut bytes, 0).unwrap_or(0);
        excerpt(&String::from_utf8_lossy(&bytes[..length]))
    }

    /// Shows what the plugin prints, such as a code to enter in a browser. Returns only if that is too much.
    async fn follow(&self, plugin: &str, task: &Task) -> process::Error {
        loop {
            tokio::time::sleep(STDERR_POLL_INTERVAL).await;
            match self.length() {
                0 => {}
                length if length > process::MOST_OUTPUT as u64 => return process::Error::TooMuchOutput,
                _ => task.progress(|| format!("{plugin} says: {}", self.excerpt())),
            }
        }
    }
}

/// The ExecCredential that tells the plugin what is asked of it.
fn exec_info(endpoint: &Endpoint, exec: &Value) -> Value {
    let mut spec = json!({"interactive": false});
    if exec["provideClusterInfo"] == true {
        spec["cluster"] = cluster_info(endpoint);
    }
    json!({"apiVersion": exec["apiVersion"], "kind": "ExecCredential", "spec": spec})
}

/// The `spec.cluster` of an ExecCredential, with the fields that are set.
fn cluster_info(endpoint: &Endpoint) -> Value {
    let cluster = &endpoint.cluster.fields;
    let mut info = Map::new();
    for field in ["server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url"] {
        info.insert(field.into(), cluster[field].clone());
    }
    if let Some(pem) = &endpoint.trust.authorities {
        info.insert("certificate-authority-data".into(), BASE64_STANDARD.encode(pem).into());
    }
    let extensions = items(&cluster["extensions"]);
    if let Some(entry) = extensions.iter().find(|entry| entry["name"] == "client.authentication.k8s.io/exec") {
        info.insert("config".into(), entry["extension"].clone());
    }
    info.retain(|_, value| !value.is_null());
    info.into()
}
