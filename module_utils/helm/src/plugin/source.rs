//! Where a plugin comes from. helm takes a login for it only within the URL, on a command line that every user of the
//! machine can read, and so the login goes another way.

use std::path::Path;

use anyhow::{Context, Result};
use host::file::{self, Mode, Owner};

use super::is_named_after;
use super::mirror::Mirror;
use crate::command::{Command, Done};
use crate::login::Login;
use crate::program::Helm;
use crate::registry;

/// helm takes any other URL for a repository.
const ARCHIVES: [&str; 2] = [".tgz", ".tar.gz"];
/// git reads settings from it, as it does for its own flag `-c`.
const GIT_SETTINGS: &str = "GIT_CONFIG_PARAMETERS";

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
        let (Some(login), false) = (&self.login, helm.task.check_mode) else {
            return helm.change(self.add_to(command)).await;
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
        let header = format!("Authorization: Basic {}", login.in_base64());
        let setting = format!("'http.{}.extraHeader={header}'", server.replace('\'', "%27"));
        let settings: Vec<_> = std::env::var(GIT_SETTINGS).ok().into_iter().chain([setting]).collect();
        let done = helm.change(self.add_to(command).variable(GIT_SETTINGS, settings.join(" ").trim())).await?;

        // An update pulls in the plugin's folder, and needs the login again.
        let homes = helm.setting("HELM_PLUGINS").await?;
        let folders = super::folders_in(&homes).filter(|folder| is_named_after(folder, &self.location));
        for config in folders.map(|folder| folder.join(".git/config")).filter(|config| config.is_file()) {
            append(&config, &format!("[http {server:?}]\n\textraHeader = {header}\n"))
                .with_context(|| format!("Cannot keep the login for updates in {}", config.display()))?;
        }
        Ok(done)
    }
}

fn append(path: &Path, text: &str) -> Result<()> {
    let contents = std::fs::read_to_string(path)? + text;
    file::replace(&std::path::absolute(path)?, contents.as_bytes(), Mode::Exactly(file::PRIVATE), Owner::KeptIfAllowed)
}
