//! Finds out why a release did not get ready. That must be seen while helm waits, since a rollback takes the Pods away.

use std::time::Duration;

use anyhow::Error;
use manifest::text;
use reconcile::wait::{WaitError, find_obstacle};

use super::documents;
use super::site::Site;
use super::stored::Release;
use crate::error::HelmError;

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// How Helm 3 and 4 say that they have waited in vain, for an object or for a hook.
const WAITED_IN_VAIN: [&str; 8] = [
    "timed out",
    "deadline",
    "not ready",
    "backofflimit",
    "hooks failed",
    "failed pre-",
    "failed post-",
    "status: failed",
];

/// Does `work`, and returns with its result what last stood in the way of the pending revision.
pub async fn watch_during<T>(site: &Site, work: impl Future<Output = T>) -> (T, Option<WaitError>) {
    let mut seen = None;
    let watch = async {
        let mut pause = SHORTEST_PAUSE;
        while site.store().is_some() {
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause.mul_f32(1.2));
            if let Ok(Some(release)) = site.rolling_out().await
                && let Some(obstacle) = look(site, &release).await
            {
                site.task().progress(|| obstacle.to_string());
                // A look that overlaps the beginning of a rollback finds less than the one before.
                if obstacle.has_cause() || !seen.as_ref().is_some_and(WaitError::has_cause) {
                    seen = Some(obstacle);
                }
            }
        }
        std::future::pending().await
    };
    let done = tokio::select! {
        done = work => done,
        never = watch => never,
    };
    (done, seen)
}

/// Adds the obstacle to `error`, if helm has waited in vain. `release` is the newest revision by now.
pub async fn explain(site: &Site, error: &mut Error, release: Option<&Release>, seen: Option<WaitError>) {
    if !HelmError::says(error, &WAITED_IN_VAIN) {
        return;
    }
    let now = match release {
        Some(release) if release.status() == "failed" => look(site, release).await,
        Some(_) | None => None,
    };
    if let Some(error) = error.downcast_mut::<HelmError>() {
        error.obstacle = if now.as_ref().is_some_and(WaitError::has_cause) { now } else { seen.or(now) };
    }
}

async fn look(site: &Site, release: &Release) -> Option<WaitError> {
    let mut objects = documents::objects(release.documents(), &site.namespace, site.task());
    // What an earlier `helm test` has left is in nobody's way.
    objects.retain(|object| !text(&object["metadata"]["annotations"]["helm.sh/hook"]).starts_with("test"));
    find_obstacle(site.engine.as_ref()?, &objects).await
}
