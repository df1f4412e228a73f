//! Runs the call of helm that writes a release, and reports what became of the release.

use anyhow::Error;

use super::diff;
use super::drift::DriftedObject;
use super::obstacle::{self, Awaited};
use super::stored::Release;
use super::target::ReleaseTarget;
use crate::command::{Command, CommandOutput};
use crate::documents::{self, Document};
use crate::error::HelmError;

/// What became of a release.
#[derive(Default)]
pub struct Outcome {
    /// Whether the release has changed, or in check mode would.
    pub changed: bool,
    /// The call that changed the release, or in check mode would.
    pub output: CommandOutput,
    /// The newest revision after the task, as far as that is known.
    pub release: Option<Release>,
    /// In diff mode, the changes of the release's objects.
    pub diff: Option<String>,
    /// The objects that were found to have drifted; `None` unless the task looks for them.
    pub drift: Option<Vec<DriftedObject>>,
    /// A failure after which the release may have changed all the same.
    pub error: Option<Error>,
}

impl Outcome {
    pub(super) fn unchanged(target: &ReleaseTarget, release: Option<Release>) -> Self {
        Self {
            output: CommandOutput { command: target.helm.name(), ..CommandOutput::default() },
            release,
            ..Self::default()
        }
    }

    /// The outcome in check mode, where `command` would leave the documents `after`.
    pub(super) async fn predicted(
        target: &ReleaseTarget,
        command: &Command,
        current: Option<Release>,
        after: Vec<Document>,
    ) -> Self {
        let diff = diff::between(target, documents_of(current.as_ref()), after).await;
        Self { changed: true, output: target.helm.skipped(command), release: current, diff, ..Self::default() }
    }

    /// Runs `command`, and reads what it has done to the release, which was `before`.
    pub(super) async fn run(
        target: &ReleaseTarget,
        command: Command,
        awaited: Awaited,
        before: Option<Release>,
    ) -> Self {
        let skipped = target.helm.skipped(&command);
        let (output, seen) = obstacle::watch_during(target, awaited, target.helm.run(command)).await;
        let (output, mut error) = match output {
            Ok(output) => (output, None),
            Err(error) => (skipped, Some(error)),
        };
        let after = match target.newest().await {
            Ok(after) => after,
            // helm has run, so a change cannot be ruled out.
            Err(read_error) => {
                return Self { changed: true, output, error: error.or(Some(read_error)), ..Self::default() };
            }
        };
        if let Some(error) = &mut error {
            // The server may have quoted a Secret that it refused. Going through the new revision's objects tells the
            // task their secrets and their names, and the output is then masked anew.
            documents::objects(documents_of(after.as_ref()), &target.namespace, target.task());
            if let Some(failed) = error.downcast_mut::<HelmError>() {
                failed.output = target.helm.masked(&failed.unmasked);
            }
            obstacle::explain(target, awaited, error, after.as_ref(), seen).await;
        }
        // A failure that has left a new revision, or another status, is a change too.
        let changed = error.is_none() || revision_and_status(before.as_ref()) != revision_and_status(after.as_ref());
        let diff = diff::between(target, documents_of(before.as_ref()), documents_of(after.as_ref())).await;
        Self { changed, output, release: after, diff, drift: None, error }
    }

    /// Adds to the outcome what was done before helm ran.
    pub(super) fn after(self, preparation: Preparation) -> Self {
        let Preparation { changed, mut diff, drift } = preparation;
        diff += self.diff.as_deref().unwrap_or_default();
        let diff = if diff.is_empty() { self.diff } else { Some(diff) };
        Self { changed: changed || self.changed, diff, drift, ..self }
    }
}

/// What a task has done to a release's objects and CRDs by itself, without helm.
#[derive(Default)]
pub struct Preparation {
    /// Whether anything has changed, or in check mode would.
    pub changed: bool,
    /// In diff mode, the changes as text.
    pub diff: String,
    /// The objects that were found to have drifted; `None` unless the task looks for them.
    pub drift: Option<Vec<DriftedObject>>,
}

fn revision_and_status(release: Option<&Release>) -> Option<(u64, &str)> {
    release.map(|release| (release.revision(), release.status()))
}

/// The documents that `release` has in the cluster. An uninstalled one keeps its manifest, and has none.
fn documents_of(release: Option<&Release>) -> Vec<Document> {
    match release {
        Some(release) if release.status() != "uninstalled" => release.documents(),
        _ => Vec::new(),
    }
}
