//! The failures of helm, and ours in helm's words.

use std::fmt;

use anyhow::Error;
use reconcile::wait::WaitError;

use crate::command::Ran;

const LONGEST_CAUSE: usize = 2000;

/// A call that failed.
pub struct HelmError {
    /// The call as it may be shown, free of the task's values.
    pub ran: Ran,
    /// What stood in the way of a release that helm waited for.
    pub obstacle: Option<WaitError>,
    /// The call as it was. Decisions go by this, since a value may be any of helm's own words.
    pub(crate) unmasked: Ran,
}

impl HelmError {
    /// Whether `error` is a failure of helm's in which it said one of these lower-case `phrases`.
    pub(crate) fn says(error: &Error, phrases: &[&str]) -> bool {
        let said = error.downcast_ref::<Self>().map(|error| error.unmasked.stderr.to_lowercase()).unwrap_or_default();
        phrases.iter().any(|phrase| said.contains(phrase))
    }

    /// helm's own words, without the warnings before them.
    pub(crate) fn cause(&self) -> String {
        let stderr = &self.ran.stderr;
        let start = if stderr.starts_with("Error: ") { 0 } else { stderr.find("\nError: ").unwrap_or(0) };
        stderr[start..].split_whitespace().collect::<Vec<_>>().join(" ").chars().take(LONGEST_CAUSE).collect()
    }
}

/// Playbooks match on the beginning.
impl fmt::Display for HelmError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Failure when executing Helm command. Exited {}. ", self.ran.code)?;
        if let Some(obstacle) = &self.obstacle {
            write!(formatter, "{obstacle}. ")?;
        }
        formatter.write_str(&self.cause())
    }
}

/// A derived one would print what is not masked.
impl fmt::Debug for HelmError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for HelmError {}

/// A failure to find the cluster, to reach it or to sign in, under helm's heading for those. Playbooks match on it.
pub fn unreachable(error: Error) -> Error {
    error.context("Kubernetes cluster unreachable")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_is_one_line_without_the_warnings() {
        let ran = Ran { stderr: "WARNING: old\nError: no chart\n\n  here\n".into(), code: 1, ..Ran::default() };
        assert_eq!(
            HelmError { unmasked: ran.clone(), ran, obstacle: None }.to_string(),
            "Failure when executing Helm command. Exited 1. Error: no chart here"
        );
    }
}
