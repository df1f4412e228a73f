//! Finds a chart on this machine, or has helm pull it into the task's private folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cluster::redact_url;

use super::credentials;
use crate::command::{Command, Login, Ran};
use crate::program::Helm;
use crate::repository;

/// A chart, as a task names it.
pub struct Origin {
    /// A path, a URL, `repository/name`, or a name in `repository`.
    pub reference: String,
    /// The URL of a repository that need not have been added.
    pub repository: Option<String>,
    /// A version or a range. Without one, the newest.
    pub version: Option<String>,
    /// How to reach its server.
    pub download: Download,
}

/// How to reach a chart's server.
#[derive(Default)]
pub struct Download {
    /// Whom to sign in as.
    pub login: Option<Login>,
    /// Send that also to other hosts that the repository names.
    pub pass_credentials: bool,
    /// A registry speaks plain HTTP.
    pub plain_http: bool,
    /// Do not check the server's certificate.
    pub skip_tls_checks: bool,
    /// The path of the authorities to check it against.
    pub ca_file: Option<String>,
    /// The path of a client certificate.
    pub cert_file: Option<String>,
    /// The path of its key.
    pub key_file: Option<String>,
}

impl Origin {
    /// The folder or archive, if it is on this machine.
    pub(crate) fn local(&self) -> Result<Option<PathBuf>> {
        ensure!(!self.reference.trim().is_empty(), "chart_ref is empty");
        let (path, is_spelt_as_path) = (Path::new(&self.reference), self.reference.starts_with(['/', '.']));
        ensure!(!is_spelt_as_path || path.exists(), "chart_ref: path \"{}\" not found", self.reference);
        // Beside a repository, a bare name is not the folder that happens to have it.
        let is_local = path.exists() && (self.repository.is_none() || self.reference.contains('/'));
        Ok(if is_local { Some(std::path::absolute(path)?) } else { None })
    }

    /// What names the contents of a remote chart for good; `None` where they may move, or its repository is unknown.
    pub(crate) fn pin(&self) -> Option<String> {
        let reference = cluster::take_login(&self.reference).1;
        if reference.starts_with("oci://") && reference.contains("@sha256:") {
            return Some(reference);
        }
        let version = self.version.as_deref().filter(|version| is_exact(version))?;
        let (place, name) = match (&self.repository, reference.split_once('/')) {
            _ if reference.starts_with("oci://") => (String::new(), &*reference),
            _ if reference.contains("://") => return None,
            (Some(url), _) => (url.clone(), &*reference),
            (None, Some((repository, name))) => (repository::usual_url_of(repository)?, name),
            (None, None) => return None,
        };
        Some(format!("{} {name} {version}", redact_url(&place).trim_end_matches('/')))
    }

    /// Whether it counts on a repository or a login that an earlier task adds, which that has not done in check mode.
    pub(crate) fn may_need_earlier_task(&self) -> bool {
        let is_added = self.repository.is_none() && !cluster::is_url(&self.reference);
        is_added && self.download.login.is_none() && matches!(self.local(), Ok(None))
    }

    /// The path of the chart. A remote one is pulled first, since its contents are needed, and since some versions of
    /// helm print what they pull into their output.
    pub(crate) async fn fetch(&self, helm: &Helm) -> Result<PathBuf> {
        if let Some(path) = self.local()? {
            return Ok(path);
        }
        let (folder, _) = self.pull(helm, Command::new("pull")).await?;
        host::folder::files_ending_in(&folder, &[""])?.pop().context("helm pulled no chart")
    }

    /// Runs `command`, a `pull`, on the chart. Returns the private folder that holds what it brought.
    pub(crate) async fn pull(&self, helm: &Helm, command: Command) -> Result<(PathBuf, Ran)> {
        let (folder, download) = (helm.scratch("pulled")?, &self.download);
        let command = credentials::name_chart(helm, self, command)
            .await?
            .options("version", &self.version)
            .option("destination", folder.display())
            .flag_if(download.plain_http, "plain-http");
        Ok((folder, helm.run(download.add_to(command)).await?))
    }
}

impl Download {
    /// The flags that `pull` and `repo add` have in common.
    pub(super) fn add_to(&self, command: Command) -> Command {
        command
            .flag_if(self.pass_credentials, "pass-credentials")
            .flag_if(self.skip_tls_checks, "insecure-skip-tls-verify")
            .options("ca-file", &self.ca_file)
            .options("cert-file", &self.cert_file)
            .options("key-file", &self.key_file)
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
            let (repository, version) = (repository.map(Into::into), Some(version.into()));
            Origin { reference: reference.into(), repository, version, download: Download::default() }.pin()
        };
        assert_eq!(
            pin("web", Some("https://me:pw@a.test/c/"), "v1.2.3-rc.1").unwrap(),
            "https://a.test/c web v1.2.3-rc.1"
        );
        assert_eq!(pin("oci://a.test/web", None, "1.2.3").unwrap(), " oci://a.test/web 1.2.3");
        assert_eq!(pin("https://a.test/web.tgz", None, "1.2.3"), None);
        for range in ["1.2", "1.2.x", "^1.2.3", "1.2.3 - 1.3.0", "1.2.3-0 || 2.0.0", ""] {
            assert_eq!(pin("web", Some("https://a.test"), range), None, "{range}");
        }
    }
}
