//! What became of a release.

use anyhow::Error;
use serde_json::Value;

use super::diff;
use super::documents::{self, Document};
use super::obstacle;
use super::site::Site;
use super::stored::Release;
use crate::command::{Command, Ran};
use crate::error::HelmError;

/// What became of a release.
#[derive(Default)]
pub struct Outcome {
    /// Whether it has changed, or in check mode would.
    pub changed: bool,
    /// The call that changed it, or would.
    pub ran: Ran,
    /// Its newest revision by now, as far as that is known.
    pub release: Option<Release>,
    /// In diff mode, the changes of its objects.
    pub diff: Option<String>,
    /// A failure after which it may have changed all the same.
    pub error: Option<Error>,
}

impl Outcome {
    pub(super) fn unchanged(site: &Site, release: Option<Release>) -> Self {
        Self { ran: Ran { command: site.helm.name(), ..Ran::default() }, release, ..Self::default() }
    }

    /// That of check mode, where `command` would leave these documents.
    pub(super) async fn predicted(
        site: &Site,
        command: &Command,
        current: Option<Release>,
        after: Vec<Document>,
    ) -> Self {
        let diff = diff::between(site, documents_of(current.as_ref()), after).await;
        Self { changed: true, ran: site.helm.not_run(command), release: current, diff, error: None }
    }

    /// Runs `command`, and reads what it has done to the release, which was `before`.
    pub(super) async fn of(site: &Site, command: Command, before: Option<Release>) -> Self {
        let not_run = site.helm.not_run(&command);
        let (ran, seen) = obstacle::watch_during(site, site.helm.run(command)).await;
        let (ran, mut error) = match ran {
            Ok(ran) => (ran, None),
            Err(error) => (not_run, Some(error)),
        };
        let after = match site.newest().await {
            Ok(after) => after,
            Err(unread) => return Self { changed: true, ran, error: error.or(Some(unread)), ..Self::default() },
        };
        if let Some(error) = &mut error {
            // The server may have quoted a Secret that it refused, and the names of the objects are known only now.
            documents::objects(documents_of(after.as_ref()), &site.namespace, site.task());
            if let Some(failed) = error.downcast_mut::<HelmError>() {
                failed.ran = site.helm.masked(&failed.unmasked);
            }
            obstacle::explain(site, error, after.as_ref(), seen).await;
        }
        let state =
            |release: &Option<Release>| release.as_ref().map(|found| (found.revision(), found.status().to_owned()));
        let changed = error.is_none() || state(&before) != state(&after);
        let diff = diff::between(site, documents_of(before.as_ref()), documents_of(after.as_ref())).await;
        Self { changed, ran, release: after, diff, error }
    }

    /// The same, where these CRDs were created first.
    pub(super) async fn with_crds(self, site: &Site, crds: Vec<Value>) -> Self {
        if crds.is_empty() {
            return self;
        }
        let created = crds.into_iter().map(|content| Document { source: String::new(), content }).collect();
        let diff =
            diff::between(site, Vec::new(), created).await.map(|text| text + self.diff.as_deref().unwrap_or_default());
        Self { changed: true, diff, ..self }
    }
}

fn documents_of(release: Option<&Release>) -> Vec<Document> {
    release.filter(|release| release.status() != "uninstalled").map(Release::documents).unwrap_or_default()
}
