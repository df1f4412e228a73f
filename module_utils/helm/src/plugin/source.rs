//! Where a plugin comes from. helm takes a login for it only within the URL, on a command line that every user of the
//! machine can read, and so the login goes another way.

use std::path::Path;

use anyhow::{Context, Result};
use host::file::{self, Mode, Owner};

use super::installed::{folders_in, is_named_after};
use super::mirror::Mirror;
use crate::command::{Command, TaskResult, quoted};
use crate::login::Login;
use crate::program::Helm;
use crate::registry;

/// The endings of an archive's URL. helm takes any other URL for a version control repository.
const ARCHIVES: [&str; 2] = [".tgz", ".tar.gz"];
/// The variable from which git reads settings, as it does for its own flag `-c`.
const GIT_SETTINGS: &str = "GIT_CONFIG_PARAMETERS";
/// The name of the file for git's credential helper `store`.
const LOGIN_FILE: &str = "ferrokube-login";

/// The folder, the archive or the URL that a plugin is installed from.
pub struct Source {
    /// A path that helm can read, or a URL without its login.
    location: String,
    /// The location as the task names it, without a login.
    shown: String,
    login: Option<Login>,
}

impl Source {
    pub fn new(helm: &Helm, given: &str) -> Result<Self> {
        let (login, shown) = Login::take_from(given, &helm.task);
        Ok(Self { location: helm.plaintext_path(&shown)?, shown, login })
    }

    pub fn location(&self) -> &str {
        &self.location
    }

    /// `command` with this source as its operand.
    pub fn add_to(&self, command: Command) -> Command {
        command.operand_shown_as(&self.location, &self.shown)
    }

    /// Runs `command` with this source, or in check mode only shows it.
    pub async fn install(&self, helm: &Helm, command: Command) -> Result<TaskResult> {
        let login = match &self.login {
            Some(login) if !helm.task.check_mode => login,
            Some(_) | None => return helm.run_unless_check_mode(self.add_to(command)).await,
        };
        if self.location.starts_with("oci://") {
            return helm
                .run_unless_check_mode(registry::with_login(helm, self.add_to(command), &self.location, login)?)
                .await;
        }
        if ARCHIVES.iter().any(|ending| self.location.ends_with(ending)) {
            let mirror = Mirror::of(&login.put_into(&self.location)).await?;
            return mirror
                .serve_during(helm.run_unless_check_mode(command.operand_shown_as(mirror.url(), &self.shown)))
                .await;
        }
        self.install_by_git(helm, command, login).await
    }

    /// Gives git the login through a credential store, and leaves one in the plugin's clone for its updates.
    async fn install_by_git(&self, helm: &Helm, command: Command, login: &Login) -> Result<TaskResult> {
        let server: String = self.location.split_inclusive('/').take(3).collect();
        let mut parameters = Vec::from_iter(std::env::var(GIT_SETTINGS).ok());
        let store = helm.private_file(LOGIN_FILE, store_line(login, &server))?;
        for (key, value) in git_settings(login, &store) {
            // git wants each setting in quotes, even where a shell would not.
            let setting = format!("credential.{server}.{key}={value}");
            parameters.push(format!("'{}'", setting.replace('\'', r"'\''")));
        }
        let result = helm
            .run_unless_check_mode(self.add_to(command).variable(GIT_SETTINGS, parameters.join(" ").trim()))
            .await?;

        // An update pulls in the plugin's folder, and needs the login again.
        let search_path = helm.env("HELM_PLUGINS").await?;
        let folders = folders_in(&search_path).into_iter().filter(|folder| is_named_after(folder, &self.location));
        for git in folders.map(|folder| folder.join(".git")).filter(|git| git.is_dir()) {
            keep_login(&std::path::absolute(&git)?, &server, login)
                .with_context(|| format!("Cannot keep the login for updates in {}", git.display()))?;
        }
        Ok(result)
    }
}

/// The settings in git's section `credential` by which it takes `login` from the file `store`.
fn git_settings(login: &Login, store: &Path) -> Vec<(&'static str, String)> {
    let mut settings = vec![("username", login.username.clone())];
    // An empty `helper` turns off the machine's own helpers. They stay on for a name alone, which may be a token, or a
    // user whose password one of them has.
    if !login.is_token() {
        settings.push(("helper", String::new()));
    }
    settings.push(("helper", format!("store --file={}", quoted(&store.to_string_lossy()))));
    settings
}

/// The line for `login` in the file of git's helper `store`, which passes over a line that lacks the colon before the
/// password.
fn store_line(login: &Login, server: &str) -> String {
    let url = login.put_into(server.trim_end_matches('/'));
    if login.is_token() { url.replacen('@', ":@", 1) + "\n" } else { url + "\n" }
}

/// Writes `login` into `git`, the `.git` folder of a plugin, in files that only this user can read.
fn keep_login(git: &Path, server: &str, login: &Login) -> Result<()> {
    let write = |name: &str, text: &str| {
        file::replace(&git.join(name), text.as_bytes(), Mode::Exactly(file::PRIVATE), Owner::KeptIfAllowed)
    };
    let mut config = std::fs::read_to_string(git.join("config"))? + &format!("[credential {server:?}]\n");
    for (key, value) in git_settings(login, &git.join(LOGIN_FILE)) {
        config += &format!("\t{key} = {value:?}\n");
    }
    write(LOGIN_FILE, &store_line(login, server))?;
    write("config", &config)
}
