//! The key of the run's cache: all that may decide whose credentials a plugin gives.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use task::PlaybookRun;

use super::clouds::{self, Variables};
use crate::config::endpoint::Endpoint;

/// The variables that a shell or sudo sets anew for each task, and so would keep any two tasks apart.
const VOLATILE_VARIABLES: [&str; 5] = ["_", "OLDPWD", "PWD", "SHLVL", "SUDO_COMMAND"];

/// Two tasks share a credential only where this text is the same.
pub fn of(endpoint: &Endpoint, command: &Command, variables: &Variables, run: &PlaybookRun) -> String {
    let words: Vec<_> = [command.get_program()].into_iter().chain(command.get_args()).collect();
    // A lookup starts in another folder than a task does. That keeps them apart only where a path depends on it.
    let mut given = words.iter().copied().chain(variables.values().map(OsString::as_os_str));
    let own_folder = if given.any(holds_a_relative_path) { std::env::current_dir().ok() } else { None };
    let folder = own_folder.as_ref().unwrap_or(&run.playbook_folder);
    let cluster = (endpoint.host(), &endpoint.trust.server_name, &endpoint.trust.authorities, endpoint.proxy_url());
    // The debug form quotes each text, so that no two keys are spelt alike.
    format!("{:?}", (words, variables, folder, digests_of_sign_in_files(variables), cluster))
}

/// The environment variables that the plugin gets: the task's, and over them the kubeconfig's.
pub fn variables_of(command: &Command) -> Variables {
    let inherited = std::env::vars_os().filter(|(name, _)| VOLATILE_VARIABLES.iter().all(|volatile| name != volatile));
    let added = command.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into())));
    inherited.chain(added).collect()
}

fn holds_a_relative_path(text: &OsStr) -> bool {
    let text = text.to_string_lossy();
    // A path may stand inside a flag, a list or a line of shell.
    let mut parts = text.split(|letter: char| letter.is_whitespace() || "=:;<'\"()".contains(letter)).map(Path::new);
    parts.any(|path| path.is_relative() && path.exists())
}

fn digests_of_sign_in_files(variables: &Variables) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut digests = BTreeMap::new();
    for path in clouds::sign_in_files(variables) {
        if let Ok(digest) = File::open(&path).and_then(host::file::sha256) {
            digests.insert(path, digest);
        }
    }
    digests
}
