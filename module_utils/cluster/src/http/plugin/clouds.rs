//! Where the clouds' tools note who is signed in. A playbook may sign in as another between two tasks, so a plugin's
//! answer can serve a later task only if a change of user shows in these files.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

pub type Variables = BTreeMap<OsString, OsString>;

/// Each has a variable, the path in the home that stands in for it, and the file or folder beneath.
const SIGN_IN_FILES: [(&str, &str, &str); 8] = [
    AWS_CONFIG,
    AWS_CREDENTIALS,
    ("AWS_LOGIN_CACHE_DIRECTORY", ".aws/login/cache", ""),
    ("", ".aws/sso/cache", ""),
    ("AZURE_CONFIG_DIR", ".azure", "azureProfile.json"),
    ("CLOUDSDK_CONFIG", ".config/gcloud", "active_config"),
    ("CLOUDSDK_CONFIG", ".config/gcloud", "configurations"),
    ("GOOGLE_APPLICATION_CREDENTIALS", ".config/gcloud/application_default_credentials.json", ""),
];
const AWS_CONFIG: (&str, &str, &str) = ("AWS_CONFIG_FILE", ".aws/config", "");
const AWS_CREDENTIALS: (&str, &str, &str) = ("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials", "");
/// Variables that name a file with a token or a key, and have no usual path.
const FILE_VARIABLES: [&str; 6] = [
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AZURE_FEDERATED_TOKEN_FILE",
    "AZURE_CLIENT_CERTIFICATE_PATH",
    "AAD_SERVICE_PRINCIPAL_CLIENT_CERTIFICATE",
    "CLOUDSDK_AUTH_ACCESS_TOKEN_FILE",
    "CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE",
];
/// Azure's other ways to sign in keep their user in a cache of kubelogin's own.
const AZURE_LOGINS: [&str; 4] = ["azurecli", "spn", "msi", "workloadidentity"];

/// Whether `command` is the plugin of a cloud, and takes its user from its arguments, `variables` and those files alone.
pub fn is_followed(command: &Command, variables: &Variables) -> bool {
    let arguments: Vec<_> = command.get_args().filter_map(OsStr::to_str).flat_map(|word| word.split('=')).collect();
    match Path::new(command.get_program()).file_name().and_then(OsStr::to_str) {
        Some("aws" | "aws-iam-authenticator") => !aws_asks_another_program(variables),
        Some("gke-gcloud-auth-plugin") => true,
        // A plugin for any OIDC provider has the same name, and no such flag.
        Some("kubelogin") => {
            arguments.contains(&"--server-id") && AZURE_LOGINS.iter().any(|login| arguments.contains(login))
        }
        Some(_) | None => false,
    }
}

/// Those that exist.
pub fn sign_in_files(variables: &Variables) -> Vec<PathBuf> {
    let mut files: Vec<_> = FILE_VARIABLES.iter().filter_map(|name| path_in(name, variables)).collect();
    for place in SIGN_IN_FILES {
        let path = path_of(place, variables);
        files.extend(host::folder::files_ending_in(&path, &[""]).unwrap_or_else(|_| vec![path]));
    }
    files.retain(|path| path.is_file());
    files
}

fn aws_asks_another_program(variables: &Variables) -> bool {
    [AWS_CONFIG, AWS_CREDENTIALS].into_iter().any(|place| {
        let contents = host::file::read(&path_of(place, variables)).unwrap_or_default();
        String::from_utf8_lossy(&contents).contains("credential_process")
    })
}

fn path_of((variable, usual, beneath): (&str, &str, &str), variables: &Variables) -> PathBuf {
    let home = path_in("HOME", variables).or_else(host::account::home).unwrap_or_default();
    host::folder::beneath(&path_in(variable, variables).unwrap_or_else(|| home.join(usual)), Path::new(beneath))
}

fn path_in(name: &str, variables: &Variables) -> Option<PathBuf> {
    variables.get(OsStr::new(name)).filter(|path| !path.is_empty()).map(PathBuf::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_plugins_of_the_three_clouds_are_followed() {
        let home = tempfile::tempdir().unwrap();
        let variables = Variables::from([("HOME".into(), home.path().into())]);
        let follows = |line: &str| {
            let words: Vec<_> = line.split(' ').collect();
            is_followed(Command::new(words[0]).args(&words[1..]), &variables)
        };
        for (line, expected) in [
            ("/usr/local/bin/aws eks get-token", true),
            ("gke-gcloud-auth-plugin", true),
            ("kubelogin get-token --login=azurecli --server-id 1", true),
            ("kubelogin get-token --login devicecode --server-id 1", false),
            ("kubelogin get-token --oidc-issuer-url=https://id.test", false),
            ("aws-vault exec shop -- aws eks get-token", false),
            ("tsh kube credentials", false),
        ] {
            assert_eq!(follows(line), expected, "{line}");
        }
        std::fs::create_dir(home.path().join(".aws")).unwrap();
        std::fs::write(home.path().join(".aws/config"), "[default]\ncredential_process = vault\n").unwrap();
        assert!(!follows("aws eks get-token"));
    }
}
