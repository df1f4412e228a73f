//! helm's logins to OCI registries.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::prelude::*;
use host::folder::Lock;
use manifest::text;
use serde_json::{Value, json};

use crate::command::{Command, Done};
use crate::login::Login;
use crate::program::Helm;

/// Docker's own registry is stored under the address that it once had.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";
const TIME_FOR_HELPER: Duration = Duration::from_secs(30);

/// How to reach a registry.
pub struct Connection {
    /// Do not check its certificate.
    pub insecure: bool,
    /// It speaks plain HTTP.
    pub plain_http: bool,
    /// The path of the authorities to check it against.
    pub ca_file: Option<String>,
    /// The path of a client certificate.
    pub cert_file: Option<String>,
    /// The path of its key.
    pub key_file: Option<String>,
}

/// `command` with a private configuration that has `login` for the registry of `reference`, and no other.
pub(crate) fn with_login(helm: &Helm, command: Command, reference: &str, login: &Login) -> Result<Command> {
    let auth = BASE64_STANDARD.encode(format!("{}:{}", login.username, login.password));
    let config = json!({"auths": {key_of(reference): {"auth": auth}}});
    Ok(command.variable("HELM_REGISTRY_CONFIG", helm.private_file("registry.json", config.to_string())?))
}

/// Logs in, unless helm has this login already. Without a `login`, any that it has will do.
pub async fn log_in(helm: &Helm, address: &str, login: Option<Login>, connection: &Connection) -> Result<Done> {
    let host = host_of(address);
    let (config, _turn) = open_config(helm, address).await?;
    let stored = stored_login(&config, address).await?;
    if stored.is_some() && (login.is_none() || login == stored) {
        return Ok(Done::default());
    }
    ensure!(login.is_some(), "helm has no login for {host}; set username and password");
    let mut command =
        Command::new("registry login").operand(host).login(login.as_ref()).flag_if(connection.insecure, "insecure");
    if connection.plain_http {
        command = helm.version().await?.login_by_plain_http(command);
    }
    let files =
        [("ca-file", &connection.ca_file), ("cert-file", &connection.cert_file), ("key-file", &connection.key_file)];
    helm.change(helm.with_files(command, &files)?).await
}

/// Removes helm's login.
pub async fn log_out(helm: &Helm, address: &str) -> Result<Done> {
    let (config, _turn) = open_config(helm, address).await?;
    if stored_login(&config, address).await?.is_none() {
        return Ok(Done::default());
    }
    // A login knows two names for Docker's registry, and a logout this one alone.
    let host = if key_of(address) == DOCKER_HUB { "docker.io".into() } else { host_of(address) };
    helm.change(Command::new("registry logout").operand(host)).await
}

/// The path of the file of helm's logins, and the task's turn at it.
async fn open_config(helm: &Helm, address: &str) -> Result<(PathBuf, Option<Lock>)> {
    ensure!(!host_of(address).trim().is_empty(), "host is empty");
    let path = std::path::absolute(helm.setting("HELM_REGISTRY_CONFIG").await?)?;
    let turn = helm.take_turn(host::file::folder_of(&path)).await?;
    Ok((path, turn))
}

/// Helm 3 drops a scheme and a path, and Helm 4 refuses them.
fn host_of(address: &str) -> String {
    let address = text::url::take_login(address).1;
    let rest = address.split_once("://").map_or(&*address, |(_, rest)| rest);
    rest.split('/').next().unwrap_or_default().into()
}

/// The key of a registry in `config.json`.
fn key_of(address: &str) -> String {
    match host_of(address).as_str() {
        "docker.io" | "registry-1.docker.io" => DOCKER_HUB.into(),
        host => host.into(),
    }
}

async fn stored_login(path: &Path, address: &str) -> Result<Option<Login>> {
    if !path.exists() {
        return Ok(None);
    }
    let key = key_of(address);
    let config = manifest::load(&path.to_string_lossy(), &host::file::read(path)?)?.documents.pop().unwrap_or_default();
    let helper = config["credHelpers"][&key].as_str().or(config["credsStore"].as_str());
    if let Some(helper) = helper.filter(|helper| !helper.is_empty()) {
        return from_helper(helper, &key).await;
    }
    let Some(entry) = config["auths"].get(&key) else { return Ok(None) };
    let pair = String::from_utf8_lossy(&BASE64_STANDARD.decode(text(&entry["auth"])).unwrap_or_default()).into_owned();
    let (username, password) = pair.split_once(':').unwrap_or_default();
    Ok(Some(Login { username: username.into(), password: password.into() }))
}

/// By the protocol of Docker's credential helpers, which fail for a registry that they do not know.
async fn from_helper(helper: &str, key: &str) -> Result<Option<Login>> {
    let program = format!("docker-credential-{helper}");
    let mut command = std::process::Command::new(&program);
    command.arg("get");
    let output = host::process::run_with_input(command, key.as_bytes(), TIME_FOR_HELPER).await;
    let output = output.ok().with_context(|| format!("Cannot ask {program}, which keeps helm's logins"))?;
    let found: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let login = Login { username: text(&found["Username"]).into(), password: text(&found["Secret"]).into() };
    Ok((output.status.success() && !login.password.is_empty()).then_some(login))
}
