//! Finds out why a release did not get ready. That must be seen while helm waits, since a rollback takes the Pods away.

use std::time::Duration;

use anyhow::Error;
use manifest::text;
use reconcile::wait::{WaitError, find_obstacle};

use super::stored::Release;
use super::target::ReleaseTarget;
use crate::documents;
use crate::error::{ErrorKind, HelmError};
use crate::flags::DeployOptions;

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// What helm waits for.
#[derive(Clone, Copy)]
pub enum Awaited {
    Hooks,
    HooksAndObjects,
}

impl Awaited {
    pub fn under(options: &DeployOptions) -> Self {
        if options.waits() { Self::HooksAndObjects } else { Self::Hooks }
    }
}

/// Awaits `work`, a call of helm, and meanwhile polls the pending revision. Returns the result of `work`, and the last
/// obstacle that was seen.
pub async fn watch_during<T>(
    target: &ReleaseTarget,
    awaited: Awaited,
    work: impl Future<Output = T>,
) -> (T, Option<WaitError>) {
    let mut seen = None;
    let watch = async {
        let mut pause = SHORTEST_PAUSE;
        while target.store().is_some() {
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause.mul_f32(1.2));
            if let Ok(Some(release)) = target.newest_pending().await
                && let Some(obstacle) = obstacle_of(target, awaited, &release).await
            {
                target.task().progress(|| obstacle.to_string());
                // A poll that overlaps the beginning of a rollback finds less than the one before.
                if obstacle.has_cause() || !seen.as_ref().is_some_and(WaitError::has_cause) {
                    seen = Some(obstacle);
                }
            }
        }
        // The revisions cannot be read, and `work` alone is to end the `select!`.
        std::future::pending().await
    };
    let result = tokio::select! {
        result = work => result,
        never = watch => never,
    };
    (result, seen)
}

/// Adds the obstacle to `error`, if helm has waited in vain. `release` is the newest revision after the failure, and
/// `seen` is what [`watch_during`] found before it.
pub async fn explain(
    target: &ReleaseTarget,
    awaited: Awaited,
    error: &mut Error,
    release: Option<&Release>,
    seen: Option<WaitError>,
) {
    if !HelmError::is(error, ErrorKind::WaitFailed) {
        return;
    }
    let current = match release {
        Some(release) if release.status() == "failed" => obstacle_of(target, awaited, release).await,
        Some(_) | None => None,
    };
    if let Some(error) = error.downcast_mut::<HelmError>() {
        error.obstacle = if current.as_ref().is_some_and(WaitError::has_cause) { current } else { seen.or(current) };
    }
}

/// What keeps the `awaited` part of `release` from being ready.
async fn obstacle_of(target: &ReleaseTarget, awaited: Awaited, release: &Release) -> Option<WaitError> {
    let documents = match awaited {
        Awaited::Hooks => release.hook_documents().collect(),
        Awaited::HooksAndObjects => release.documents(),
    };
    let mut objects = documents::objects(documents, &target.namespace, target.task());
    // What an earlier `helm test` has left is in nobody's way.
    objects.retain(|object| !text(&object["metadata"]["annotations"]["helm.sh/hook"]).starts_with("test"));
    find_obstacle(target.engine.as_ref()?, &objects).await
}
