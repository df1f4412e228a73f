//! `helm repo`: adds, updates and removes chart repositories.

mod entry;
pub(crate) mod list;
mod update;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use host::file::folder_of;

pub use self::entry::Repository;
pub use self::update::update_all;
pub(crate) use self::update::{run_update, update_privately};
use crate::command::{Command, TaskResult};
use crate::foreseen;
use crate::login::Login;
use crate::program::Helm;

/// Adds the repository `name`, or changes what differs in it. With `force` it is written anew, and may have moved.
pub async fn add(helm: &Helm, name: &str, mut wanted: Repository, force: bool) -> Result<TaskResult> {
    let list = PathBuf::from(helm.env("HELM_REPOSITORY_CONFIG").await?);
    let _lock = helm.lock_folder(folder_of(&list)).await?;
    let really_stored = list::find(&list, name, &helm.task)?;
    let stored = as_earlier_tasks_leave_it(helm, &list, name, really_stored.as_ref());
    if !force && let Some(stored) = &stored {
        // Playbooks match on kubernetes.core's wording, with its grammar.
        ensure!(
            stored.url == wanted.url,
            "Repository already have a repository named {name}, at {}; set force_update to move it",
            text::url::redact_url(&stored.url)
        );
        wanted = wanted.over(stored);
        if wanted == *stored {
            return Ok(TaskResult::default());
        }
    }
    foreseen::remember_repository(&helm.task, &list, name, really_stored.as_ref(), Some(&wanted));
    if wanted.login.as_ref().is_some_and(Login::is_token) {
        return add_with_token(helm, &list, name, &wanted).await;
    }
    let command = Command::new("repo add")
        .operand(name)
        .operand(&wanted.url)
        .login(wanted.login.as_ref())
        .flag_if(wanted.pass_credentials == Some(true), "pass-credentials")
        .flag_if(wanted.skip_tls_checks == Some(true), "insecure-skip-tls-verify")
        .options("ca-file", &wanted.ca_file)
        .options("cert-file", &wanted.cert_file)
        .options("key-file", &wanted.key_file)
        .flag_if(stored.is_some(), "force-update");
    helm.run_unless_check_mode(command).await
}

/// Adds a repository whose login is a token. helm sends one only from the URL, which `repo add` would have on its
/// command line. So helm fetches the index under a private list, and the entry is written here.
async fn add_with_token(helm: &Helm, list: &Path, name: &str, wanted: &Repository) -> Result<TaskResult> {
    // `repo add` would refuse this, and the name becomes part of the index's path.
    ensure!(!name.contains('/'), "repository name ({name}) contains '/', please specify a different name");
    let mut output = helm.skipped(&Command::new("repo add").operand(name).operand(&wanted.url));
    if !helm.task.check_mode {
        update_privately(helm, name, wanted, Command::new("repo update")).await?;
        list::put(list, wanted.to_entry(name))?;
        output.stdout = format!("\"{name}\" has been added to your repositories\n");
    }
    Ok(TaskResult { changed: true, output })
}

/// Removes the repository `name`.
pub async fn remove(helm: &Helm, name: &str) -> Result<TaskResult> {
    let list = PathBuf::from(helm.env("HELM_REPOSITORY_CONFIG").await?);
    let _lock = if list.exists() { helm.lock_folder(folder_of(&list)).await? } else { None };
    let stored = list::find(&list, name, &helm.task)?;
    if as_earlier_tasks_leave_it(helm, &list, name, stored.as_ref()).is_none() {
        return Ok(TaskResult::default());
    }
    foreseen::remember_repository(&helm.task, &list, name, stored.as_ref(), None);
    helm.run_unless_check_mode(Command::new("repo rm").operand(name)).await
}

/// The repository `name`, which is `stored`. Under `--check` it is as the earlier tasks would have left it.
fn as_earlier_tasks_leave_it(helm: &Helm, list: &Path, name: &str, stored: Option<&Repository>) -> Option<Repository> {
    match foreseen::repository(&helm.task, list, name, stored) {
        Some(foreseen) if helm.task.previews_whole_run() => foreseen,
        Some(_) | None => stored.cloned(),
    }
}
