//! helm's logins to OCI registries.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::prelude::*;
use host::folder::Lock;
use manifest::text;
use serde_json::{Value, json};

use crate::command::{Command, TaskResult};
use crate::foreseen;
use crate::login::Login;
use crate::program::Helm;

/// The key of Docker Hub in `config.json`, which is the address that the registry once had.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";
const HELPER_TIMEOUT: Duration = Duration::from_secs(30);

/// How to reach a registry.
pub struct TransportOptions {
    /// Do not check the registry's certificate.
    pub insecure: bool,
    /// Reach the registry by plain HTTP.
    pub plain_http: bool,
    /// The path of the certificate authorities to check the registry against.
    pub ca_file: Option<String>,
    /// The path of a client certificate.
    pub cert_file: Option<String>,
    /// The path of the client certificate's key.
    pub key_file: Option<String>,
}

/// `command` with a private configuration that has `login` for the registry of `reference`, and no other.
pub(crate) fn with_login(helm: &Helm, command: Command, reference: &str, login: &Login) -> Result<Command> {
    let auth = BASE64_STANDARD.encode(format!("{}:{}", login.username, login.password));
    let config = json!({"auths": {key_of(reference): {"auth": auth}}});
    Ok(command.variable("HELM_REGISTRY_CONFIG", helm.private_file("registry.json", config.to_string())?))
}

/// Logs in, unless helm has this login already. Without a `login`, any that helm has for the registry will do.
pub async fn log_in(
    helm: &Helm,
    address: &str,
    login: Option<Login>,
    transport: &TransportOptions,
) -> Result<TaskResult> {
    let host = host_of(address);
    let (config, _lock) = lock_config(helm, address).await?;
    let stored = current_login(helm, &config, address).await?;
    if stored.is_some() && (login.is_none() || login == stored) {
        return Ok(TaskResult::default());
    }
    ensure!(login.is_some(), "helm has no login for {host}; set username and password");
    foreseen::remember_login(&helm.task, &key_of(address), login.as_ref());
    let mut command =
        Command::new("registry login").operand(host).login(login.as_ref()).flag_if(transport.insecure, "insecure");
    if transport.plain_http && helm.version().await?.has_plain_http_login() {
        command = command.flag("plain-http");
    }
    let files =
        [("ca-file", &transport.ca_file), ("cert-file", &transport.cert_file), ("key-file", &transport.key_file)];
    helm.run_unless_check_mode(helm.with_files(command, &files)?).await
}

/// Removes helm's login for the registry, if it has one.
pub async fn log_out(helm: &Helm, address: &str) -> Result<TaskResult> {
    let (config, _lock) = lock_config(helm, address).await?;
    if current_login(helm, &config, address).await?.is_none() {
        return Ok(TaskResult::default());
    }
    foreseen::remember_login(&helm.task, &key_of(address), None);
    // `registry login` maps two names to Docker Hub's key, and `registry logout` only this one.
    let host = if key_of(address) == DOCKER_HUB { "docker.io".into() } else { host_of(address) };
    helm.run_unless_check_mode(Command::new("registry logout").operand(host)).await
}

/// The path of helm's `config.json`, and a lock that keeps other tasks from it.
async fn lock_config(helm: &Helm, address: &str) -> Result<(PathBuf, Option<Lock>)> {
    ensure!(!text::is_blank(&host_of(address)), "host is empty");
    let path = std::path::absolute(helm.env("HELM_REGISTRY_CONFIG").await?)?;
    let lock = helm.lock_folder(host::file::folder_of(&path)).await?;
    Ok((path, lock))
}

/// The host and the port in `address`. Helm 3 drops a scheme and a path itself, and Helm 4 refuses them.
fn host_of(address: &str) -> String {
    let (_, address) = text::url::take_login(address);
    let without_scheme = match address.split_once("://") {
        Some((_, rest)) => rest,
        None => &address,
    };
    without_scheme.split('/').next().unwrap_or_default().into()
}

/// The key of a registry in `config.json`.
fn key_of(address: &str) -> String {
    match host_of(address).as_str() {
        "docker.io" | "registry-1.docker.io" => DOCKER_HUB.into(),
        host => host.into(),
    }
}

/// The login that an earlier task in check mode would have stored for the registry of `reference`.
pub(crate) fn foreseen_login(helm: &Helm, reference: &str) -> Option<Login> {
    foreseen::login(&helm.task, &key_of(reference)).flatten()
}

/// helm's login for `address`. Under `--check` it is as the earlier tasks would have left it.
async fn current_login(helm: &Helm, config: &Path, address: &str) -> Result<Option<Login>> {
    match foreseen::login(&helm.task, &key_of(address)) {
        Some(foreseen) if helm.task.previews_whole_run() => Ok(foreseen),
        Some(_) | None => stored_login(config, address).await,
    }
}

/// The login for `address` in the `config.json` at `path`, or in the credential helper that the file names.
async fn stored_login(path: &Path, address: &str) -> Result<Option<Login>> {
    if !path.exists() {
        return Ok(None);
    }
    let key = key_of(address);
    let mut loaded = manifest::load(&path.to_string_lossy(), &host::file::read(path)?)?;
    let config = loaded.documents.pop().unwrap_or_default();
    let helper = config["credHelpers"][&key].as_str().or(config["credsStore"].as_str());
    if let Some(helper) = helper.filter(|helper| !helper.is_empty()) {
        return from_helper(helper, &key).await;
    }
    let Some(entry) = config["auths"].get(&key) else { return Ok(None) };
    let decoded = BASE64_STANDARD.decode(text(&entry["auth"])).unwrap_or_default();
    let pair = String::from_utf8_lossy(&decoded);
    let (username, password) = pair.split_once(':').unwrap_or_default();
    Ok(Some(Login { username: username.into(), password: password.into() }))
}

/// Asks one of Docker's credential helpers for the login. A helper fails for a registry that it does not know.
async fn from_helper(helper: &str, key: &str) -> Result<Option<Login>> {
    let program = format!("docker-credential-{helper}");
    let mut command = std::process::Command::new(&program);
    command.arg("get");
    let output = host::process::run_with_input(command, key.as_bytes(), HELPER_TIMEOUT).await;
    let output = output.ok().with_context(|| format!("Cannot ask {program}, which keeps helm's logins"))?;
    let found: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let login = Login { username: text(&found["Username"]).into(), password: text(&found["Secret"]).into() };
    if output.status.success() && !login.password.is_empty() { Ok(Some(login)) } else { Ok(None) }
}
