//! Removes Pods concurrently, and waits for them to go, under one deadline.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use cluster::{Cluster, Error, Patience, Query};
use futures::{StreamExt, stream};
use manifest::Object;
use manifest::selector::Selector;
use raw_module::Task;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use tokio::time::{Instant, sleep_until};

use super::{full_name, on_node};
use crate::container;

const AT_ONCE: usize = 16;
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);

#[derive(Default, Deserialize, JsonSchema)]
pub struct Removal {
    /// Delete the Pods in place of evicting them, which ignores their disruption budgets.
    #[serde(default)]
    disable_eviction: bool,
    /// The seconds that each Pod is given to end by itself; 0 removes it at once. The default is the Pod's own.
    terminate_grace_period: Option<u32>,
    /// The seconds to wait for disruption budgets and for the Pods to go, after which the task fails; 0 is no limit.
    ///
    /// Without it the task waits for neither, and fails if a budget refuses an eviction.
    wait_timeout: Option<u32>,
    /// The seconds between tries of a refused eviction, and between polls for an account that may not watch.
    #[schemars(extend("default" = 5))]
    wait_sleep: u32,
}

pub struct Evictor<'a> {
    cluster: &'a Cluster,
    task: &'a Task,
    node: &'a str,
    options: &'a Removal,
    /// How many Pods this task has told to go.
    pub removed: usize,
}

enum Attempt {
    Accepted,
    /// The Pod is gone, or on its way out, without this task.
    Needless,
    /// Not now, for this reason.
    Blocked(String),
}

impl<'a> Evictor<'a> {
    pub fn new(cluster: &'a Cluster, task: &'a Task, node: &'a str, options: &'a Removal) -> Self {
        Self { cluster, task, node, options, removed: 0 }
    }

    pub async fn remove_all(&mut self, pods: &[Value], selector: &Selector) -> Result<()> {
        let node = self.node;
        let Some(seconds) = self.options.wait_timeout else {
            let blocked = self.round(pods.iter().collect()).await?;
            let way_out = "set delete_options.wait_timeout to wait for that";
            ensure!(blocked.is_empty(), "Node {node}: {}; {way_out}", describe(&blocked).join("; "));
            return Ok(());
        };
        let patience = Patience {
            deadline: Instant::now() + Duration::from_secs(if seconds == 0 { u32::MAX } else { seconds }.into()),
            poll: Duration::from_secs(self.options.wait_sleep.into()).max(SHORTEST_PAUSE),
        };
        let mut blocked = self.round(pods.iter().collect()).await?;
        if self.task.check_mode {
            describe(&blocked).into_iter().for_each(|why| self.task.warn(format!("The drain would wait: {why}.")));
            self.removed += blocked.len();
            return Ok(());
        }
        while !blocked.is_empty() && Instant::now() < patience.deadline {
            sleep_until(patience.deadline.min(Instant::now() + patience.poll)).await;
            blocked = self.round(blocked.into_iter().map(|(pod, _)| pod).collect()).await?;
        }
        let leaving: Vec<_> = pods.iter().filter(|pod| !blocked.iter().any(|(held, _)| is_same(held, pod))).collect();
        let mut obstacles = describe(&blocked);
        obstacles.extend(self.lingering(&leaving, selector, patience).await?);
        ensure!(obstacles.is_empty(), "Node {node}: the drain timed out after {seconds} s: {}", obstacles.join("; "));
        Ok(())
    }

    /// Tries each Pod once, and returns those that must wait. Every answer is heard before a failure is reported.
    async fn round<'p>(&mut self, pods: Vec<&'p Value>) -> Result<Vec<(&'p Value, String)>> {
        let attempts = stream::iter(pods).map(async |pod| (pod, self.attempt(pod).await));
        let mut attempts: Vec<_> = attempts.buffer_unordered(AT_ONCE).collect().await;
        attempts.sort_by_key(|(pod, _)| (pod.namespace(), pod.name()));
        self.removed += attempts.iter().filter(|(_, attempt)| matches!(attempt, Ok(Attempt::Accepted))).count();
        let mut blocked = Vec::new();
        for (pod, attempt) in attempts {
            let failed = || format!("Node {}: Failed to delete pod {}", self.node, full_name(pod));
            if let Attempt::Blocked(why) = attempt.with_context(failed)? {
                blocked.push((pod, why));
            }
        }
        Ok(blocked)
    }

    async fn attempt(&self, pod: &Value) -> Result<Attempt> {
        let grace = self.options.terminate_grace_period.map(u64::from);
        let granted = pod["metadata"]["deletionGracePeriodSeconds"].as_u64();
        if granted.is_some_and(|granted| grace.is_none_or(|grace| grace >= granted)) {
            return Ok(Attempt::Needless);
        }
        // A StatefulSet's next Pod has the same name, and must be spared.
        let mut options = Map::from_iter([("preconditions".into(), Value::from_iter([("uid", pod.meta("uid"))]))]);
        options.extend(grace.map(|seconds| ("gracePeriodSeconds".into(), seconds.into())));
        let path = container::pod_path(pod.namespace(), pod.name())?;
        let sent = match self.options.disable_eviction {
            true => self.cluster.delete(&path, options).await.map(drop),
            false => self.cluster.evict(&path, pod.name(), options).await,
        };
        let Err(error) = sent else { return Ok(Attempt::Accepted) };
        let is_gone = error.is_not_found()
            || (error.is(409) && {
                let live = self.cluster.get(&container::pods(), pod.namespace(), pod.name()).await?;
                !live.is_some_and(|live| is_same(&live, pod))
            });
        let ending = error.causes.iter().any(|cause| cause.reason == "NamespaceTerminating");
        match is_gone {
            true if error.may_have_applied => Ok(Attempt::Accepted),
            true => Ok(Attempt::Needless),
            // The namespace's own deletion takes the Pod.
            false if ending => Ok(Attempt::Needless),
            false if error.is(429) || error.is(409) => Ok(Attempt::Blocked(reason(&error))),
            false => bail!(error),
        }
    }

    /// Waits for `pods` to go, and describes those that do not.
    async fn lingering(&self, pods: &[&Value], selector: &Selector, patience: Patience) -> Result<Vec<String>> {
        if pods.is_empty() {
            return Ok(Vec::new());
        }
        let resource = container::pods();
        let query = Query { labels: selector.as_str(), fields: &on_node(self.node), ..Query::all(&resource, "") };
        let is_ours = |live: &Value| pods.iter().any(|pod| is_same(pod, live));
        let followed = self.cluster.follow(query, patience, &|live| !live.iter().any(is_ours)).await;
        let followed = followed.with_context(|| format!("Node {}: Failed to wait", self.node))?;
        let describe = |pod: &Value| match manifest::items(&pod["metadata"]["finalizers"]) {
            [] => format!("{} is still terminating", pod.id()),
            [first, ..] => format!("{} is still held by the finalizer {}", pod.id(), manifest::text(first)),
        };
        let left = followed.objects.iter().flatten().filter(|live| is_ours(live)).map(describe);
        Ok(left.chain(followed.outage.map(|error| error.to_string())).collect())
    }
}

fn is_same(pod: &Value, other: &Value) -> bool {
    pod.meta("uid") == other.meta("uid")
}

/// The server names the budget only among the causes.
fn reason(error: &Error) -> String {
    let budget = error.causes.iter().find(|cause| cause.reason == "DisruptionBudget");
    budget.map_or_else(|| error.to_string(), |cause| format!("{} (429 Too Many Requests)", cause.message))
}

fn describe(blocked: &[(&Value, String)]) -> Vec<String> {
    blocked.iter().map(|(pod, why)| format!("{} cannot be evicted yet: {why}", pod.id())).collect()
}
