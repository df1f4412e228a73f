//! A chart as a task names it: by a path, by a URL, or by its name in a repository.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use task::Task;

use crate::command::Command;
use crate::foreseen;
use crate::login::Login;
use crate::program::Helm;
use crate::repository::{Repository, list};

/// A chart, as a task names it.
#[derive(Clone, Deserialize, Serialize)]
pub struct ChartRef {
    /// A path, a URL, `repository/name`, or a name in `repository`.
    pub reference: String,
    /// The URL of a repository that need not have been added.
    pub repository: Option<String>,
    /// A version or a range. Without one, the newest.
    pub version: Option<String>,
    /// How to reach the chart's server.
    pub download: DownloadOptions,
}

/// How to reach a chart's server.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct DownloadOptions {
    /// The login for the server.
    pub login: Option<Login>,
    /// Send the login also to other hosts that the repository's index names.
    pub pass_credentials: bool,
    /// Reach a registry by plain HTTP.
    pub plain_http: bool,
    /// Do not check the server's certificate.
    pub skip_tls_checks: bool,
    /// The path of the certificate authorities to check the server against.
    pub ca_file: Option<String>,
    /// The path of a client certificate.
    pub cert_file: Option<String>,
    /// The path of the client certificate's key.
    pub key_file: Option<String>,
}

/// A chart that is found through the index of a repository.
pub(super) struct RepositoryChart {
    pub repository: Repository,
    /// The repository's name in `repositories.yaml`, if the task names it by that.
    pub added_as: Option<String>,
    /// The chart's name in the index.
    pub name: String,
}

impl ChartRef {
    /// The folder or the archive, if the chart is on this machine.
    pub(crate) fn local(&self) -> Result<Option<PathBuf>> {
        ensure!(!text::is_blank(&self.reference), "chart_ref is empty");
        let path = Path::new(&self.reference);
        ensure!(!self.is_spelt_as_path() || path.exists(), "chart_ref: path \"{}\" not found", self.reference);
        // Beside a repository, a bare name is not the folder that happens to have it.
        let is_local = path.exists() && (self.repository.is_none() || self.reference.contains('/'));
        Ok(if is_local { Some(std::path::absolute(path)?) } else { None })
    }

    /// Whether the reference can only be a path. `charts/web` may as well name a repository.
    pub(crate) fn is_spelt_as_path(&self) -> bool {
        self.reference.starts_with(['/', '.'])
    }

    /// A text that names the contents of a remote chart for good: its repository, its name and one exact version.
    /// `None` where the contents may change, or the repository is unknown. Its digest is stored with releases, so its
    /// form must stay.
    pub(crate) fn pin(&self, task: &Task) -> Option<String> {
        let (_, reference) = text::url::take_login(&self.reference);
        let has_version_as_tag = reference.rsplit_once(':').is_some_and(|(_, tag)| is_exact(tag));
        if reference.starts_with("oci://") && (reference.contains("@sha256:") || has_version_as_tag) {
            return Some(reference);
        }
        let version = self.version.as_deref().filter(|version| is_exact(version))?;
        let (repository_url, name) = match (&self.repository, reference.split_once('/')) {
            _ if reference.starts_with("oci://") => (String::new(), &*reference),
            _ if reference.contains("://") => return None,
            (Some(url), _) => (Login::take_from(url, task).1, &*reference),
            (None, Some((added, name))) => (added_repository(&list::usual_path()?, added, task).ok()??.0.url, name),
            (None, None) => return None,
        };
        Some(format!("{} {name} {version}", repository_url.trim_end_matches('/')))
    }

    /// The repository whose index has the chart. `None` for a URL, and where helm knows no such repository.
    pub(super) async fn find_in_repository(&self, helm: &Helm) -> Result<Option<RepositoryChart>> {
        let found = match (&self.repository, self.reference.split_once('/')) {
            _ if self.reference.contains("://") => None,
            (Some(url), _) => Some(RepositoryChart {
                repository: self.download.for_repository(helm, url)?,
                added_as: None,
                name: self.reference.clone(),
            }),
            (None, Some((added, name))) => match added_repository(&list::path(helm).await?, added, &helm.task)? {
                Some((stored, added_as)) => Some(RepositoryChart {
                    repository: self.download.for_repository(helm, &stored.url)?.over(&stored),
                    added_as,
                    name: name.into(),
                }),
                None => None,
            },
            (None, None) => None,
        };
        Ok(found)
    }

    /// `command` with the chart as its operand. helm gets `passed`, and users are shown where the chart really comes
    /// from.
    pub(crate) fn add_to(&self, command: Command, passed: impl std::fmt::Display) -> Command {
        match self.local() {
            Ok(Some(path)) => command.operand_shown_as(passed, path.display()),
            Ok(None) | Err(_) => self.add_remote_to(command, passed),
        }
    }

    /// [`Self::add_to`] for a chart that is known to be remote, even if a folder has its name.
    pub(crate) fn add_remote_to(&self, command: Command, passed: impl std::fmt::Display) -> Command {
        command
            .operand_shown_as(passed, shown(&self.reference))
            .shown_option("repo", self.repository.as_deref().map(shown))
            .shown_option("version", self.version.as_deref())
    }
}

/// The repository `name` in the file `list`, and the name of its cached index. One that only an earlier task in check
/// mode would have added has no index yet.
fn added_repository(list: &Path, name: &str, task: &Task) -> Result<Option<(Repository, Option<String>)>> {
    let stored = list::find(list, name, task)?;
    Ok(match foreseen::repository(task, list, name, stored.as_ref()).flatten() {
        Some(foreseen) => Some((foreseen, None)),
        None => stored.map(|stored| (stored, Some(name.into()))),
    })
}

/// `reference` without a login and a query, either of which may be a secret.
fn shown(reference: &str) -> String {
    match reference.split_once("://") {
        // An `@` after the host begins a digest, which `redact_url` would take for the end of a login.
        Some(("oci", _)) => text::url::take_login(reference).1,
        Some(_) => text::url::redact_url(reference),
        None => reference.into(),
    }
}

impl DownloadOptions {
    /// The repository at `url`, as the task would reach it.
    pub(super) fn for_repository(&self, helm: &Helm, url: &str) -> Result<Repository> {
        let decrypted = |path: &Option<String>| {
            let Some(path) = path else { return Ok(None) };
            helm.task.expect_file(Path::new(path))?;
            helm.plaintext_path(path).map(Some)
        };
        // An option that is off is left open, so that the setting of an added repository counts.
        let pass_credentials = self.pass_credentials.then_some(true);
        let skip_tls_checks = self.skip_tls_checks.then_some(true);
        Ok(Repository {
            ca_file: decrypted(&self.ca_file)?,
            cert_file: decrypted(&self.cert_file)?,
            key_file: decrypted(&self.key_file)?,
            ..Repository::new(url, self.login.clone(), pass_credentials, skip_tls_checks, &helm.task)
        })
    }

    /// `command`, a `helm pull`, with these options as flags.
    pub(super) fn add_to(&self, helm: &Helm, command: Command) -> Result<Command> {
        let command = command
            .flag_if(self.pass_credentials, "pass-credentials")
            .flag_if(self.plain_http, "plain-http")
            .flag_if(self.skip_tls_checks, "insecure-skip-tls-verify");
        helm.with_files(
            command,
            &[("ca-file", &self.ca_file), ("cert-file", &self.cert_file), ("key-file", &self.key_file)],
        )
    }
}

/// Whether `version` is one version. helm takes `1.2` and `1.2.x` for ranges.
pub fn is_exact(version: &str) -> bool {
    let core = version.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default();
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|digit| digit.is_ascii_digit());
    let is_one_word = version.chars().all(|letter| letter.is_ascii_alphanumeric() || ".-+".contains(letter));
    is_one_word && core.split('.').count() == 3 && core.split('.').all(is_number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_version_of_a_known_place_is_pinned() {
        let pin = |reference: &str, repository: Option<&str>, version: &str| {
            let repository = repository.map(Into::into);
            let version = Some(version.into());
            ChartRef { reference: reference.into(), repository, version, download: DownloadOptions::default() }
                .pin(&Task::default())
        };
        assert_eq!(
            pin("web", Some("https://me:pw@a.test/c/"), "v1.2.3-rc.1").unwrap(),
            "https://a.test/c web v1.2.3-rc.1"
        );
        assert_eq!(pin("web", Some("shelf://c?ref=fix"), "1.2.3").unwrap(), "shelf://c?ref=fix web 1.2.3");
        assert_eq!(pin("oci://a.test/web", None, "1.2.3").unwrap(), " oci://a.test/web 1.2.3");
        assert_eq!(pin("oci://a.test/web:1.2.3", None, "").unwrap(), "oci://a.test/web:1.2.3");
        assert_eq!(pin("https://a.test/web.tgz", None, "1.2.3"), None);
        for range in ["1.2", "1.2.x", "^1.2.3", "1.2.3 - 1.3.0", "1.2.3-0 || 2.0.0", ""] {
            assert_eq!(pin("web", Some("https://a.test"), range), None, "{range}");
        }
    }
}
