//! The failures of helm. helm exits with 1 whatever the cause, so this is the one place that reads the cause from its
//! text.

use std::fmt;

use anyhow::Error;
use cluster::Exported;
use reconcile::wait::WaitError;

use crate::command::CommandOutput;

/// The most characters of helm's standard error that go into a message.
const LONGEST_CAUSE: usize = 2000;
/// How Helm 3 and 4 say that they have waited in vain, for an object or for a hook.
const WAIT_FAILED: [&str; 8] = [
    "timed out",
    "deadline",
    "not ready",
    "backofflimit",
    "hooks failed",
    "failed pre-",
    "failed post-",
    "status: failed",
];

/// A cause of failure that a caller acts on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ErrorKind {
    /// A server-side apply has met a field that another field manager holds.
    Conflict,
    /// The kubeconfig in use lacks the context of the one that we exported. helm, or a kubectl that a plugin runs,
    /// reports this before it sends any request.
    ExportedContextMissing,
    /// The chart renders a kind that the cluster does not serve.
    NoMatchForKind,
    /// A plugin of that name is installed.
    PluginExists,
    /// The namespace has no release of that name.
    ReleaseNotFound,
    /// A template of the chart has failed, as by `required` or `fail`.
    TemplateFailed,
    /// An object did not get ready in time, or a hook failed.
    WaitFailed,
}

impl ErrorKind {
    /// The causes that `stderr` names. There may be several, as when a rollback fails after an upgrade has.
    fn all_in(stderr: &str) -> Vec<Self> {
        let stderr = stderr.to_lowercase();
        let helms_words = format!("context \"{}\" does not exist", Exported::CONTEXT);
        let kubectls_words = format!("specified context: {}", Exported::CONTEXT);
        let phrases_by_kind: [(Self, &[&str]); 7] = [
            (Self::Conflict, &["apply failed with"]),
            (Self::ExportedContextMissing, &[&helms_words, &kubectls_words]),
            (Self::NoMatchForKind, &["no matches for kind"]),
            (Self::PluginExists, &["plugin already exists"]),
            (Self::ReleaseNotFound, &["release: not found"]),
            (Self::TemplateFailed, &["execution error at", "executing \""]),
            (Self::WaitFailed, &WAIT_FAILED),
        ];
        let mut kinds = Vec::new();
        for (kind, phrases) in phrases_by_kind {
            if phrases.iter().any(|phrase| stderr.contains(phrase)) {
                kinds.push(kind);
            }
        }
        kinds
    }
}

/// A call of helm that has ended with another exit code than 0.
pub struct HelmError {
    /// The call as it may be shown, with the task's values masked.
    pub output: CommandOutput,
    /// What kept the release from getting ready, if helm waited for it.
    pub obstacle: Option<WaitError>,
    /// What helm really printed. It may hold secrets, and is masked anew when more of them are known.
    pub(crate) unmasked: CommandOutput,
    kinds: Vec<ErrorKind>,
}

impl HelmError {
    pub(crate) fn new(unmasked: CommandOutput, masked: CommandOutput) -> Self {
        // A value may be one of helm's own words, such as `release`, so the masked text may not show the cause.
        let kinds = ErrorKind::all_in(&unmasked.stderr);
        Self { output: masked, obstacle: None, unmasked, kinds }
    }

    /// Whether `error` is a failure of helm's with the cause `kind`.
    pub(crate) fn is(error: &Error, kind: ErrorKind) -> bool {
        error.downcast_ref::<Self>().is_some_and(|error| error.kinds.contains(&kind))
    }

    /// helm's error message on one line, without the warnings before it.
    pub(crate) fn cause(&self) -> String {
        let stderr = &self.output.stderr;
        let start = if stderr.starts_with("Error: ") { 0 } else { stderr.find("\nError: ").unwrap_or(0) };
        let words: Vec<_> = stderr[start..].split_whitespace().collect();
        words.join(" ").chars().take(LONGEST_CAUSE).collect()
    }
}

/// The message begins as that of kubernetes.core does, since playbooks match on it.
impl fmt::Display for HelmError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Failure when executing Helm command. Exited {}. ", self.output.code)?;
        if let Some(obstacle) = &self.obstacle {
            write!(formatter, "{obstacle}. ")?;
        }
        formatter.write_str(&self.cause())?;
        if self.kinds.contains(&ErrorKind::Conflict) {
            formatter.write_str("; set force_conflicts to take these fields")?;
        }
        Ok(())
    }
}

/// A derived `Debug` would print the unmasked output.
impl fmt::Debug for HelmError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for HelmError {}

/// A repository whose index helm could not fetch. helm reports that on its standard output, and may exit with 0.
pub(crate) struct FailedUpdate<'a> {
    /// The line that names the repository.
    heading: &'a str,
    cause: &'a str,
}

impl<'a> FailedUpdate<'a> {
    /// Reads the output of `repo update` or `dependency update`.
    pub fn all_in(stdout: &'a str) -> Vec<Self> {
        let lines: Vec<_> = stdout.lines().collect();
        let mut failed = Vec::new();
        for (line, next) in lines.iter().zip(lines.iter().skip(1)) {
            if line.contains("Unable to get an update from the ") {
                failed.push(Self { heading: line.trim_start_matches('.'), cause: next.trim() });
            }
        }
        failed
    }

    /// Whether this is the repository that helm calls `repository`, which is its name or its URL.
    pub fn is_of(&self, repository: &str) -> bool {
        self.heading.contains(&format!("\"{repository}\""))
    }
}

impl fmt::Display for FailedUpdate<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.heading, self.cause)
    }
}

/// Puts helm's heading on a failure to find the cluster, to reach it or to sign in. Playbooks match on that heading.
pub fn unreachable(error: Error) -> Error {
    error.context("Kubernetes cluster unreachable")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cause_is_read_from_the_unmasked_text() {
        let failed = |stderr: &str| CommandOutput { stderr: stderr.into(), code: 1, ..CommandOutput::default() };
        let unmasked = failed("Error: UPGRADE FAILED: Timed out, and the rollback has No matches for kind Widget");
        let error = Error::new(HelmError::new(unmasked, failed("Error: ********"))).context("Release shop/web");
        assert!(HelmError::is(&error, ErrorKind::WaitFailed));
        assert!(HelmError::is(&error, ErrorKind::NoMatchForKind));
        assert!(!HelmError::is(&error, ErrorKind::ReleaseNotFound));
        assert!(!HelmError::is(&Error::msg("release: not found"), ErrorKind::ReleaseNotFound));
    }

    #[test]
    fn the_cause_is_one_line_without_the_warnings() {
        let output = CommandOutput {
            stderr: "WARNING: old\nError: no chart\n\n  here\n".into(),
            code: 1,
            ..CommandOutput::default()
        };
        assert_eq!(
            HelmError::new(output.clone(), output).to_string(),
            "Failure when executing Helm command. Exited 1. Error: no chart here"
        );
    }
}
