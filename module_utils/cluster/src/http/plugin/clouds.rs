//! Where the CLIs of AWS, Azure and Google Cloud note who is signed in.
//!
//! A playbook may sign in as another user between two tasks, so a plugin's credential can serve a later task only if a
//! change of user shows in these files.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

pub type Variables = BTreeMap<OsString, OsString>;

/// A file, or a folder of files, in which a CLI notes its user.
struct Location {
    /// The environment variable that moves it; empty if there is none.
    variable: &'static str,
    /// The path below the home directory that counts while the variable is unset.
    default: &'static str,
    /// The file or folder below that path; empty for the path itself.
    child: &'static str,
}

const SIGN_IN_FILES: [Location; 8] = [
    AWS_CONFIG,
    AWS_CREDENTIALS,
    Location { variable: "AWS_LOGIN_CACHE_DIRECTORY", default: ".aws/login/cache", child: "" },
    Location { variable: "", default: ".aws/sso/cache", child: "" },
    Location { variable: "AZURE_CONFIG_DIR", default: ".azure", child: "azureProfile.json" },
    Location { variable: "CLOUDSDK_CONFIG", default: ".config/gcloud", child: "active_config" },
    Location { variable: "CLOUDSDK_CONFIG", default: ".config/gcloud", child: "configurations" },
    Location {
        variable: "GOOGLE_APPLICATION_CREDENTIALS",
        default: ".config/gcloud/application_default_credentials.json",
        child: "",
    },
];
const AWS_CONFIG: Location = Location { variable: "AWS_CONFIG_FILE", default: ".aws/config", child: "" };
const AWS_CREDENTIALS: Location =
    Location { variable: "AWS_SHARED_CREDENTIALS_FILE", default: ".aws/credentials", child: "" };
/// Variables that name a file with a token or a key, and have no usual path.
const FILE_VARIABLES: [&str; 6] = [
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AZURE_FEDERATED_TOKEN_FILE",
    "AZURE_CLIENT_CERTIFICATE_PATH",
    "AAD_SERVICE_PRINCIPAL_CLIENT_CERTIFICATE",
    "CLOUDSDK_AUTH_ACCESS_TOKEN_FILE",
    "CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE",
];
/// The login modes of Azure's kubelogin that can be cached. The others keep their user in a cache of kubelogin's own.
const AZURE_LOGINS: [&str; 4] = ["azurecli", "spn", "msi", "workloadidentity"];

/// Whether `command` is the plugin of a cloud, and takes its user from its arguments, `variables` and those files
/// alone.
pub fn is_cacheable(command: &Command, variables: &Variables) -> bool {
    let arguments: Vec<_> = command.get_args().filter_map(OsStr::to_str).flat_map(|word| word.split('=')).collect();
    match Path::new(command.get_program()).file_name().and_then(OsStr::to_str) {
        Some("aws" | "aws-iam-authenticator") => !aws_uses_credential_process(variables),
        Some("gke-gcloud-auth-plugin") => true,
        // A plugin for any OIDC provider has the same name, and no such flag.
        Some("kubelogin") => {
            arguments.contains(&"--server-id") && AZURE_LOGINS.iter().any(|login| arguments.contains(login))
        }
        Some(_) | None => false,
    }
}

/// The files that say who is signed in, as far as they exist.
pub fn sign_in_files(variables: &Variables) -> Vec<PathBuf> {
    let mut files: Vec<_> = FILE_VARIABLES.iter().filter_map(|name| path_in(name, variables)).collect();
    for location in SIGN_IN_FILES {
        let path = path_of(location, variables);
        match host::folder::files_ending_in(&path, &[""]) {
            Ok(in_folder) => files.extend(in_folder),
            Err(_) => files.push(path),
        }
    }
    files.retain(|path| path.is_file());
    files
}

/// Whether the AWS CLI may get its keys from yet another program, whose user shows in none of the files.
fn aws_uses_credential_process(variables: &Variables) -> bool {
    [AWS_CONFIG, AWS_CREDENTIALS].into_iter().any(|location| {
        let contents = host::file::read(&path_of(location, variables)).unwrap_or_default();
        String::from_utf8_lossy(&contents).contains("credential_process")
    })
}

fn path_of(location: Location, variables: &Variables) -> PathBuf {
    let home = path_in("HOME", variables).or_else(host::account::home).unwrap_or_default();
    let base = path_in(location.variable, variables).unwrap_or_else(|| home.join(location.default));
    host::folder::beneath(&base, Path::new(location.child))
}

fn path_in(name: &str, variables: &Variables) -> Option<PathBuf> {
    variables.get(OsStr::new(name)).filter(|path| !path.is_empty()).map(PathBuf::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_plugins_of_the_three_clouds_are_cacheable() {
        let home = tempfile::tempdir().unwrap();
        let variables = Variables::from([("HOME".into(), home.path().into())]);
        let is_cached = |line: &str| {
            let words: Vec<_> = line.split(' ').collect();
            is_cacheable(Command::new(words[0]).args(&words[1..]), &variables)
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
            assert_eq!(is_cached(line), expected, "{line}");
        }
        std::fs::create_dir(home.path().join(".aws")).unwrap();
        std::fs::write(home.path().join(".aws/config"), "[default]\ncredential_process = vault\n").unwrap();
        assert!(!is_cached("aws eks get-token"));
    }
}
