//! Where a plugin comes from. helm takes a login for it only within the URL, on a command line that every user of the
//! machine can read, and so the login goes another way.

use std::path::Path;

use anyhow::{Context, Result};
use host::file::{self, Mode, Owner};

use super::is_named_after;
use super::mirror::Mirror;
use crate::command::{Command, Done, quoted};
use crate::login::Login;
use crate::program::Helm;
use crate::registry;

/// helm takes any other URL for a repository.
const ARCHIVES: [&str; 2] = [".tgz", ".tar.gz"];
/// git reads settings from it, as it does for its own flag `-c`.
const GIT_SETTINGS: &str = "GIT_CONFIG_PARAMETERS";
const LOGIN_FILE: &str = "ferrokube-login";

pub struct Source {
    /// A path that helm can read, or a URL without its login.
    location: String,
    /// The same as the task names it.
    shown: String,
    login: Option<Login>,
}

impl Source {
    pub fn new(helm: &Helm, given: &str) -> Result<Self> {
        let (login, shown) = Login::take_from(given, &helm.task);
        Ok(Self { location: helm.clear_path(&shown)?, shown, login })
    }

    pub fn location(&self) -> &str {
        &self.location
    }

    pub fn add_to(&self, command: Command) -> Command {
        command.operand_shown_as(&self.location, &self.shown)
    }

    /// Runs `command` with this source, or in check mode only shows it.
    pub async fn install(&self, helm: &Helm, command: Command) -> Result<Done> {
        let login = match &self.login {
            Some(login) if !helm.task.check_mode => login,
            Some(_) | None => return helm.change(self.add_to(command)).await,
        };
        if self.location.starts_with("oci://") {
            return helm.change(registry::with_login(helm, self.add_to(command), &self.location, login)?).await;
        }
        if ARCHIVES.iter().any(|ending| self.location.ends_with(ending)) {
            let mirror = Mirror::of(&login.put_into(&self.location)).await?;
            return mirror.serve_during(helm.change(command.operand_shown_as(mirror.url(), &self.shown))).await;
        }
        self.install_by_git(helm, command, login).await
    }

    async fn install_by_git(&self, helm: &Helm, command: Command, login: &Login) -> Result<Done> {
        let server: String = self.location.split_inclusive('/').take(3).collect();
        let mut parameters = Vec::from_iter(std::env::var(GIT_SETTINGS).ok());
        for (key, value) in git_settings(login, &helm.private_file(LOGIN_FILE, for_store(login, &server))?) {
            // git wants each in quotes, even where a shell would not.
            parameters.push(format!("'{}'", format!("credential.{server}.{key}={value}").replace('\'', r"'\''")));
        }
        let done = helm.change(self.add_to(command).variable(GIT_SETTINGS, parameters.join(" ").trim())).await?;

        // An update pulls in the plugin's folder, and needs the login again.
        let homes = helm.setting("HELM_PLUGINS").await?;
        let folders = super::folders_in(&homes).filter(|folder| is_named_after(folder, &self.location));
        for git in folders.map(|folder| folder.join(".git")).filter(|git| git.is_dir()) {
            keep_login(&std::path::absolute(&git)?, &server, login)
                .with_context(|| format!("Cannot keep the login for updates in {}", git.display()))?;
        }
        Ok(done)
    }
}

/// The settings in git's section `credential` by which it takes `login` from the file `store`.
fn git_settings(login: &Login, store: &Path) -> Vec<(&'static str, String)> {
    let mut settings = vec![("username", login.username.clone())];
    // A name alone may be a token, or a user whose password one of the machine's helpers has. An empty helper drops those.
    if !login.is_token() {
        settings.push(("helper", String::new()));
    }
    settings.push(("helper", format!("store --file={}", quoted(&store.to_string_lossy()))));
    settings
}

/// The line of git's helper `store`, which passes over one without the colon before the password.
fn for_store(login: &Login, server: &str) -> String {
    let url = login.put_into(server.trim_end_matches('/'));
    if login.is_token() { url.replacen('@', ":@", 1) + "\n" } else { url + "\n" }
}

fn keep_login(git: &Path, server: &str, login: &Login) -> Result<()> {
    let write = |name: &str, text: &str| {
        file::replace(&git.join(name), text.as_bytes(), Mode::Exactly(file::PRIVATE), Owner::KeptIfAllowed)
    };
    let mut config = std::fs::read_to_string(git.join("config"))? + &format!("[credential {server:?}]\n");
    for (key, value) in git_settings(login, &git.join(LOGIN_FILE)) {
        config += &format!("\t{key} = {value:?}\n");
    }
    write(LOGIN_FILE, &for_store(login, server))?;
    write("config", &config)
}
