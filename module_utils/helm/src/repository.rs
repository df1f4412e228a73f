//! helm's list of chart repositories.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use manifest::{items, spelled};
use raw_module::Task;
use serde_json::Value;

use crate::command::{Command, Done, HelmError, Login};
use crate::program::Helm;

/// A repository. What is `None` stays as it is stored.
#[derive(Clone, PartialEq)]
pub struct Repository {
    /// Its URL, with no final slash and no password.
    pub url: String,
    login: Option<Login>,
    pass_credentials: Option<bool>,
    skip_tls_checks: Option<bool>,
    /// The flags for its certificates and keys, which no option sets.
    files: Vec<(&'static str, String)>,
}

impl Repository {
    /// A `login` beats the one that `url` may hold.
    pub fn new(
        url: &str,
        login: Option<Login>,
        pass_credentials: Option<bool>,
        skip_tls_checks: Option<bool>,
        task: &Task,
    ) -> Self {
        let (in_url, url) = take_login(url.trim_end_matches('/'), task);
        Self { url, login: login.or(in_url), pass_credentials, skip_tls_checks, files: Vec::new() }
    }

    fn from_entry(entry: &Value, task: &Task) -> Self {
        let text = |field: &str| Some(&entry[field]).filter(|value| !value.is_null() && **value != "").map(spelled);
        let login = text("username").map(|username| Login { username, password: text("password").unwrap_or_default() });
        login.iter().for_each(|login| task.conceal(&login.password));
        let flag = |field: &str| Some(entry[field] == true);
        let files = [("ca-file", "caFile"), ("cert-file", "certFile"), ("key-file", "keyFile")];
        Self {
            files: files.into_iter().filter_map(|(flag, field)| Some((flag, text(field)?))).collect(),
            ..Self::new(
                &text("url").unwrap_or_default(),
                login,
                flag("pass_credentials_all"),
                flag("insecure_skip_tls_verify"),
                task,
            )
        }
    }

    fn over(self, stored: &Self) -> Self {
        Self {
            url: self.url,
            login: self.login.or_else(|| stored.login.clone()),
            pass_credentials: self.pass_credentials.or(stored.pass_credentials),
            skip_tls_checks: self.skip_tls_checks.or(stored.skip_tls_checks),
            files: stored.files.clone(),
        }
    }
}

/// Adds the repository `name`, or changes what differs in it. With `force` it is written anew, and may have moved.
pub async fn add(helm: &Helm, name: &str, mut wanted: Repository, force: bool) -> Result<Done> {
    let stored = find(helm, name).await?;
    if let (Some(stored), false) = (&stored, force) {
        ensure!(
            stored.url == wanted.url,
            "Repository already have a repository named {name}, at {}; set force_update to move it",
            cluster::redact_url(&stored.url)
        );
        wanted = wanted.over(stored);
        if wanted == *stored {
            return Ok(Done::default());
        }
    }
    let command = Command::new("repo add")
        .operand(name)
        .operand(&wanted.url)
        .login(wanted.login.as_ref())
        .flag_if(wanted.pass_credentials == Some(true), "pass-credentials")
        .flag_if(wanted.skip_tls_checks == Some(true), "insecure-skip-tls-verify")
        .flag_if(stored.is_some(), "force-update");
    helm.change(wanted.files.iter().fold(command, |command, (flag, path)| command.option(flag, path))).await
}

/// Removes the repository `name`.
pub async fn remove(helm: &Helm, name: &str) -> Result<Done> {
    match find(helm, name).await? {
        Some(_) => helm.change(Command::new("repo rm").operand(name)).await,
        None => Ok(Done::default()),
    }
}

/// Fetches the index of every repository. That is a cache, so it is done in check mode too.
pub async fn update_all(helm: &Helm) -> Result<()> {
    let ran = helm.run(Command::new("repo update")).await;
    // The cause for a repository is on the standard output, in the next line, and Helm 3 succeeds all the same.
    let printed =
        ran.as_ref().ok().or(ran.as_ref().err().and_then(|error| Some(&error.downcast_ref::<HelmError>()?.ran)));
    let lines: Vec<_> = printed.iter().flat_map(|ran| ran.stdout.lines()).collect();
    for pair in lines.windows(2).filter(|pair| pair[0].contains("Unable to get an update")) {
        helm.task.warn(format!("{} {}", pair[0].trim_start_matches('.'), pair[1].trim()));
    }
    ran.map(drop)
}

pub(crate) async fn find(helm: &Helm, name: &str) -> Result<Option<Repository>> {
    let entry = entry_in(Path::new(&helm.setting("HELM_REPOSITORY_CONFIG").await?), name)?;
    Ok(entry.map(|entry| Repository::from_entry(&entry, &helm.task)))
}

/// The URL of a repository, if it is in the file that helm usually has. It spares the start of helm.
pub(crate) fn usual_url_of(name: &str) -> Option<String> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let beneath_home = if cfg!(target_os = "macos") { "Library/Preferences" } else { ".config" };
    let of_user = || variable("XDG_CONFIG_HOME").or_else(|| Some(host::account::home()?.join(beneath_home)));
    let folder = || variable("HELM_CONFIG_HOME").or_else(|| Some(of_user()?.join("helm")));
    let file = variable("HELM_REPOSITORY_CONFIG").or_else(|| Some(folder()?.join("repositories.yaml")))?;
    Some(entry_in(&file, name).ok()??["url"].as_str()?.into())
}

fn entry_in(file: &Path, name: &str) -> Result<Option<Value>> {
    if !file.exists() {
        return Ok(None);
    }
    let documents = manifest::load_for_helm(&file.display().to_string(), &manifest::read_file(file)?)?.documents;
    let mut entries = documents.iter().flat_map(|document| items(&document["repositories"]));
    Ok(entries.find(|entry| spelled(&entry["name"]) == name).cloned())
}

/// The login that `url` holds, which is concealed, and the URL without it.
pub(crate) fn take_login(url: &str, task: &Task) -> (Option<Login>, String) {
    // A reference such as `shop/web` has no host.
    if !url.contains("://") {
        return (None, url.into());
    }
    let (login, url) = cluster::take_login(url);
    login.iter().for_each(|(_, password)| task.conceal(password));
    (login.map(|(username, password)| Login { username, password }), url)
}
