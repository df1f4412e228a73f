//! All that may decide whose credentials a plugin gives. Two tasks share an answer only where this is the same.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::program;
use crate::config::endpoint::Endpoint;
use crate::config::settings::PlaybookRun;

type Variables = BTreeMap<OsString, OsString>;

/// A shell or sudo sets these anew for each task.
const PASSING_VARIABLES: [&str; 5] = ["_", "OLDPWD", "PWD", "SHLVL", "SUDO_COMMAND"];
/// Where the clouds' tools note who is signed in: a variable, the path in the home that stands in for it, and the file
/// or folder beneath. A playbook may sign in as another between two tasks.
const SIGN_IN_FILES: [(&str, &str, &str); 6] = [
    ("AWS_CONFIG_FILE", ".aws/config", ""),
    ("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials", ""),
    ("AZURE_CONFIG_DIR", ".azure", "azureProfile.json"),
    ("CLOUDSDK_CONFIG", ".config/gcloud", "active_config"),
    ("CLOUDSDK_CONFIG", ".config/gcloud", "configurations"),
    ("GOOGLE_APPLICATION_CREDENTIALS", ".config/gcloud/application_default_credentials.json", ""),
];

pub fn of(endpoint: &Endpoint, run: &PlaybookRun) -> String {
    let command = program::command(endpoint);
    let variables = variables_of(&command);
    let words: Vec<_> = [command.get_program()].into_iter().chain(command.get_args()).collect();
    // A lookup starts in another folder than a task does. That keeps them apart only where a path depends on it.
    let mut given = words.iter().copied().chain(variables.values().map(OsString::as_os_str));
    let own_folder = if given.any(holds_a_relative_path) { std::env::current_dir().ok() } else { None };
    let folder = own_folder.as_ref().unwrap_or(&run.playbook_folder);
    let cluster = (endpoint.host(), &endpoint.trust.server_name, &endpoint.trust.authorities, endpoint.proxy_url());
    // The debug form quotes each text, so that no two keys are spelt alike.
    format!("{:?}", (words, &variables, folder, sign_in_files(&variables), cluster))
}

/// Those that the plugin gets: the task's, and over them the kubeconfig's.
fn variables_of(command: &Command) -> Variables {
    let inherited = std::env::vars_os().filter(|(name, _)| PASSING_VARIABLES.iter().all(|passing| name != passing));
    let added = command.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into())));
    inherited.chain(added).collect()
}

fn holds_a_relative_path(text: &OsStr) -> bool {
    let text = text.to_string_lossy();
    let mut parts = text.split(|letter: char| letter.is_whitespace() || "=:;<'\"()".contains(letter)).map(Path::new);
    parts.any(|path| path.is_relative() && path.exists())
}

/// The path and the digest of each that exists.
fn sign_in_files(variables: &Variables) -> BTreeMap<PathBuf, Vec<u8>> {
    let path_in = |name: &str| variables.get(OsStr::new(name)).filter(|path| !path.is_empty()).map(PathBuf::from);
    let home = path_in("HOME").or_else(host::account::home).unwrap_or_default();
    let mut files = Vec::new();
    for (variable, usual, beneath) in SIGN_IN_FILES {
        let path = host::folder::beneath(&path_in(variable).unwrap_or_else(|| home.join(usual)), Path::new(beneath));
        files.extend(host::folder::files_ending_in(&path, &[""]).unwrap_or_else(|_| vec![path]));
    }
    let digest = |path: &Path| File::open(path).and_then(host::file::sha256).ok();
    files.into_iter().filter(|path| path.is_file()).filter_map(|path| Some((path.clone(), digest(&path)?))).collect()
}
