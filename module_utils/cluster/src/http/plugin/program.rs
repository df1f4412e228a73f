//! Runs a kubeconfig's credential plugin: with no terminal, under a deadline, and never quoting its output.
//!
//! kube would run it three times for each client, with no deadline, and put its output, token included, in an error.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use base64::prelude::*;
use host::process;
use manifest::{items, text, to_text};
use serde_json::{Value, json};
use task::Task;

use crate::config::endpoint::Endpoint;
use crate::http::quoted::excerpt;
use crate::http::retry::Policy;

const BETWEEN_LOOKS: Duration = Duration::from_millis(250);
/// A message quotes less than this of the plugin's standard error.
const MOST_QUOTED: usize = 4 << 10;

/// The program, its arguments and the variables that the kubeconfig adds.
pub fn command(endpoint: &Endpoint) -> Command {
    let exec = &endpoint.user.fields["exec"];
    let name = text(&exec["command"]);
    let mut command = Command::new(if name.contains('/') { endpoint.user.resolve(name) } else { name.into() });
    command.args(items(&exec["args"]).iter().map(to_text));
    command.envs(items(&exec["env"]).iter().map(|variable| (text(&variable["name"]), to_text(&variable["value"]))));
    command.env("KUBERNETES_EXEC_INFO", request(endpoint, exec).to_string());
    command
}

/// The `status` of the ExecCredential that it prints.
pub async fn run(endpoint: &Endpoint, policy: Policy, task: &Task) -> Result<Value> {
    let exec = &endpoint.user.fields["exec"];
    let plugin = format!("The credential plugin {}", text(&exec["command"]));
    ensure!(exec["interactiveMode"] != "Always", "{plugin} needs a terminal, which a task does not have");
    let stderr = Stderr::new(endpoint);
    let ended = tokio::select! {
        ended = process::run_with_stderr(command(endpoint), stderr.for_program(), policy.timeout) => ended,
        error = stderr.follow(&plugin, task) => Err(error),
    };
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
        self.0.as_ref().and_then(|file| file.try_clone().ok()).map_or_else(Stdio::null, Stdio::from)
    }

    fn excerpt(&self) -> String {
        let mut bytes = [0; MOST_QUOTED];
        let length = self.0.as_ref().and_then(|file| file.read_at(&mut bytes, 0).ok()).unwrap_or(0);
        excerpt(&String::from_utf8_lossy(&bytes[..length]))
    }

    /// Shows what the plugin says, such as a code to enter in a browser. It ends only if that is too much.
    async fn follow(&self, plugin: &str, task: &Task) -> process::Error {
        loop {
            tokio::time::sleep(BETWEEN_LOOKS).await;
            match self.0.as_ref().and_then(|file| file.metadata().ok()).map_or(0, |file| file.len()) {
                0 => {}
                length if length > process::MOST_OUTPUT as u64 => return process::Error::TooMuchOutput,
                _ => task.progress(|| format!("{plugin} says: {}", self.excerpt())),
            }
        }
    }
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
