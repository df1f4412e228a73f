//! Cordons a node, removes its Pods concurrently, and waits for them to go under one deadline.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Context, Error, Result, ensure};
use cluster::WaitLimits;
use futures::{StreamExt, stream};
use manifest::Object;
use plan::drain::full_name;
use serde_json::Value;
use tokio::time::{Instant, sleep_until};

use super::eviction::RemovalOutcome;
use super::options::Drain;
use super::pods::AT_ONCE;
use super::scheduling::Node;
use crate::write::deletion::Removal;

/// The least pause between tries, so that a `poll` of zero does not flood the server.
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
/// What a drain with no timeout of its own allows beyond a grace period, as for a budget to recover.
const BEYOND_GRACE: Duration = Duration::from_secs(120);

/// What a drain did, once it had begun to change things.
pub struct Drained {
    /// Whether it was this task that cordoned the node.
    pub cordoned: bool,
    /// How many Pods this task has told to go, or in check mode would.
    pub removed: usize,
    /// Why the drain did not finish.
    pub error: Option<Error>,
}

impl Drain {
    /// Drains `node`. An error means that nothing was changed.
    pub async fn run(&self, node: &Node<'_>) -> Result<Drained> {
        let pods_to_remove = async || node.removable(node.pods(self.selector.as_ref()).await?, self.policy).await;
        // Before the cordon, so that a Pod that stops the drain leaves the node as it was.
        let mut pods = pods_to_remove().await?;
        if !pods.is_empty() {
            self.check_server(node).await?;
        }
        let cordoned = node.set_unschedulable(true).await?;
        let mut drainer = Drainer { node, drain: self, removed: 0, leaving: BTreeSet::new(), blocked: BTreeMap::new() };
        let emptied = async {
            // A Pod may have arrived before the cordon.
            if cordoned && !node.engine.task.check_mode {
                pods = pods_to_remove().await?;
            }
            drainer.remove_all(&pods).await
        };
        let error = emptied.await.err();
        Ok(Drained { cordoned, removed: drainer.removed, error })
    }

    fn longest_grace_period(&self, pods: &[Value]) -> Duration {
        let own = pods.iter().filter_map(|pod| pod["spec"]["terminationGracePeriodSeconds"].as_u64());
        let seconds = self.grace_period.map(u64::from).or(own.max()).unwrap_or(0);
        // A deadline must be a time that the clock can hold.
        Duration::from_secs(seconds.min(u32::MAX.into()))
    }
}

struct Drainer<'a> {
    node: &'a Node<'a>,
    drain: &'a Drain,
    removed: usize,
    /// The uids of the Pods that are on their way out.
    leaving: BTreeSet<String>,
    /// The Pods whose eviction was refused for now, by uid.
    blocked: BTreeMap<String, Blocked>,
}

/// A Pod that cannot be evicted yet.
struct Blocked {
    description: String,
    since: Instant,
    /// How long the server wants no further try.
    pause: Duration,
}

impl Drainer<'_> {
    async fn remove_all(&mut self, pods: &[Value]) -> Result<()> {
        let task = &self.node.engine.task;
        let name = self.node.name();
        let began = Instant::now();
        self.ask_each(pods).await?;
        if task.check_mode && matches!(self.drain.removal, Removal::Evict) {
            self.predict_budgets(pods).await?;
        }
        let Some(wait) = self.drain.wait else {
            ensure!(
                self.blocked.is_empty(),
                "Node {name}: {}; leave out delete_options.wait to wait for that",
                self.obstacles().join("; ")
            );
            return Ok(());
        };
        if task.check_mode {
            for obstacle in self.obstacles() {
                task.warn(format!("The drain would wait: {obstacle}."));
            }
            self.removed += self.blocked.len();
            return Ok(());
        }
        let timeout = wait.timeout.unwrap_or_else(|| self.drain.longest_grace_period(pods) + BEYOND_GRACE);
        let limits = WaitLimits { deadline: began + timeout, poll: wait.poll.max(SHORTEST_PAUSE) };
        while !self.blocked.is_empty() && Instant::now() < limits.deadline {
            sleep_until(limits.deadline.min(Instant::now() + limits.poll)).await;
            self.ask_again().await?;
        }
        let mut obstacles = self.obstacles();
        obstacles.extend(self.wait_until_gone(limits).await?);
        let seconds = timeout.as_secs();
        ensure!(obstacles.is_empty(), "Node {name}: the drain timed out after {seconds} s: {}", obstacles.join("; "));
        Ok(())
    }

    /// Asks for the removal of each Pod once. Every answer is counted before a failure is reported.
    async fn ask_each(&mut self, pods: &[Value]) -> Result<()> {
        let Self { drain, node, .. } = *self;
        let asked = stream::iter(pods).map(async |pod| (pod, drain.ask(node.engine, pod).await));
        let mut answers: Vec<_> = asked.buffer_unordered(AT_ONCE).collect().await;
        answers.sort_by_key(|(pod, _)| (pod.namespace(), pod.name()));
        self.removed += answers.iter().filter(|(_, answer)| matches!(answer, Ok(RemovalOutcome::Accepted))).count();
        for (pod, answer) in answers {
            self.blocked.remove(pod.uid());
            match answer.with_context(|| format!("Node {}: Failed to delete pod {}", node.name(), full_name(pod)))? {
                RemovalOutcome::Accepted | RemovalOutcome::Leaving => {
                    self.leaving.insert(pod.uid().into());
                }
                RemovalOutcome::Blocked { why, pause } => self.block(pod, &why, pause),
                RemovalOutcome::Deselected => {}
            }
        }
        Ok(())
    }

    /// Judges the blocked Pods anew, as they are now: one may have gone, or lost its labels or its controller.
    async fn ask_again(&mut self) -> Result<()> {
        let mut pods = self.node.pods(self.drain.selector.as_ref()).await?;
        pods.retain(|pod| self.blocked.contains_key(pod.uid()));
        let mut pods = self.node.removable(pods, self.drain.policy).await?;
        self.blocked = pods.iter().filter_map(|pod| self.blocked.remove_entry(pod.uid())).collect();
        pods.retain(|pod| self.blocked.get(pod.uid()).is_some_and(|blocked| blocked.since.elapsed() >= blocked.pause));
        self.ask_each(&pods).await
    }

    /// In check mode, counts as blocked those of `pods` that only a real run would find so.
    async fn predict_budgets(&mut self, pods: &[Value]) -> Result<()> {
        let accepted: Vec<_> = pods.iter().filter(|pod| self.leaving.contains(pod.uid())).collect();
        for (pod, budget) in self.node.beyond_budgets(&accepted).await? {
            if self.leaving.remove(pod.uid()) {
                self.removed = self.removed.saturating_sub(1);
                let why = format!("The disruption budget {budget} is used up by the node's other Pods");
                self.block(pod, &why, Duration::ZERO);
            }
        }
        Ok(())
    }

    fn block(&mut self, pod: &Value, why: &str, pause: Duration) {
        let description = format!("{} cannot be evicted yet: {why}", pod.id());
        self.blocked.insert(pod.uid().into(), Blocked { description, since: Instant::now(), pause });
    }

    /// The description of each blocked Pod, in a stable order.
    fn obstacles(&self) -> Vec<String> {
        let mut obstacles: Vec<_> = self.blocked.values().map(|blocked| blocked.description.clone()).collect();
        obstacles.sort();
        obstacles
    }

    /// Waits for the Pods that are leaving, and describes those that do not go.
    async fn wait_until_gone(&self, limits: WaitLimits) -> Result<Vec<String>> {
        if self.leaving.is_empty() {
            return Ok(Vec::new());
        }
        let is_leaving = |live: &Value| self.leaving.contains(live.uid());
        // Without the selector, or a Pod that loses a label would seem to be gone.
        let query = self.node.pods_query(None);
        let followed = self.node.engine.cluster.follow(&query, limits, &|live| !live.iter().any(is_leaving)).await;
        let followed = followed.with_context(|| format!("Node {}: Failed to wait", self.node.name()))?;
        let describe = |pod: &Value| match pod.finalizers().first() {
            None => format!("{} is still terminating", pod.id()),
            Some(first) => format!("{} is still held by the finalizer {first}", pod.id()),
        };
        let left = followed.objects.iter().flatten().filter(|live| is_leaving(live)).map(describe);
        Ok(left.chain(followed.outage.map(|error| error.to_string())).collect())
    }
}
