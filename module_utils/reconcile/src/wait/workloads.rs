//! Waits for workloads that the task has not written, such as those of a Helm release that is left alone.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use cluster::{Address, Resource};
use futures::{StreamExt, TryStreamExt, stream};
use manifest::Object;
use plan::ready::Goal;
use serde_json::Value;
use tokio::time::Instant;

use super::options::Wait;
use super::waiter::Waiter;
use crate::engine::{Engine, unreadable};

const WORKLOADS: [&str; 7] =
    ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Pod", "Job"];
const READS_AT_ONCE: usize = 8;
/// The pause between polls, for an account that may not watch. It is helm's.
const POLL: Duration = Duration::from_secs(2);

/// Fails at once if a workload among `definitions` is missing, and after `timeout` if one is not ready.
pub async fn until_workloads_are_ready(engine: &Engine, definitions: &[Value], timeout: Duration) -> Result<()> {
    let began = Instant::now();
    let mut workloads = Vec::new();
    for definition in definitions.iter().filter(|definition| WORKLOADS.contains(&definition.kind())) {
        if let Some(resource) = Resource::builtin_named(definition.api_version(), definition.kind()) {
            workloads.push((resource, definition));
        }
    }
    let reads = stream::iter(&workloads).map(async |(resource, definition)| {
        let live = engine.cluster.get(&Address::of(resource, definition)?).await;
        live.with_context(|| unreadable(definition.id()))
    });
    let found: Vec<_> = reads.buffered(READS_AT_ONCE).try_collect().await?;

    for ((_, definition), live) in workloads.iter().zip(&found) {
        // The cluster deletes such a Job once it has ended.
        if live.is_none() && definition["spec"]["ttlSecondsAfterFinished"].is_null() {
            bail!("{}: it does not exist", definition.id());
        }
    }
    for ((resource, _), live) in workloads.iter().zip(&found) {
        let Some(live) = live else { continue };
        // These two have no rollout, so a plain wait would pass them at once.
        let goal = Goal { usable: matches!(live.kind(), "ReplicaSet" | "ReplicationController"), ..Goal::default() };
        let wait = Wait { goal, timeout, poll: POLL };
        let waiter = Waiter { engine, wait: &wait, began, timed_out: "timed out waiting for the condition" };
        if let Some(error) = waiter.until_ready(resource, live, &|object| wait.goal.verdict(object)).await.error {
            return Err(error);
        }
    }
    Ok(())
}
