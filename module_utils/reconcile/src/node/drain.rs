//! Cordons a node, removes its Pods concurrently, and waits for them to go under one deadline.

use std::time::Duration;

use anyhow::{Context, Error, Result, ensure};
use cluster::{Address, Collection, DeleteParams, Query, Resource, Selectors, WaitLimits};
use futures::{StreamExt, stream};
use manifest::Object;
use manifest::selector::Selector;
use plan::drain::{DrainPolicy, full_name};
use serde_json::Value;
use tokio::time::{Instant, sleep_until};

use super::marks::Node;
use crate::write::Written;
use crate::write::deletion::{Removal, delete_exactly};

const AT_ONCE: usize = 16;
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);

/// Which Pods a drain removes, and how.
pub struct Drain {
    /// What their labels must match.
    pub selector: Option<Selector>,
    /// What to do with those that would stop it.
    pub policy: DrainPolicy,
    /// Whether disruption budgets count.
    pub removal: Removal,
    /// The seconds that each is given to end by itself, in place of its own.
    pub grace_period: Option<u32>,
    /// `None` to wait neither for budgets nor for the Pods to go.
    pub wait: Option<DrainWait>,
}

/// How long a drain waits.
#[derive(Clone, Copy)]
pub struct DrainWait {
    /// When to give up.
    pub timeout: Duration,
    /// The pause between tries of a refused eviction, and between polls.
    pub poll: Duration,
}

/// What a drain did, once it had begun to change things.
pub struct Drained {
    /// Whether it was this task that cordoned the node.
    pub cordoned: bool,
    /// How many Pods this task has told to go, or in check mode would.
    pub removed: usize,
    /// Why it did not finish.
    pub error: Option<Error>,
}

impl Drain {
    /// Drains `node`. An error means that nothing was changed.
    pub async fn run(&self, node: &Node<'_>) -> Result<Drained> {
        let mut drainer = Drainer { node, drain: self, removed: 0 };
        let mut pods = drainer.pods_to_remove().await?;
        let cordoned = node.set_unschedulable(true).await?;
        let emptied = async {
            // A Pod may have arrived before the cordon.
            if cordoned && !node.engine.task.check_mode {
                pods = drainer.pods_to_remove().await?;
            }
            drainer.remove_all(&pods).await
        };
        let error = emptied.await.err();
        Ok(Drained { cordoned, removed: drainer.removed, error })
    }
}

struct Drainer<'a> {
    node: &'a Node<'a>,
    drain: &'a Drain,
    removed: usize,
}

/// What came of asking one Pod to go.
enum Answer {
    Accepted,
    /// The Pod is gone, or on its way out, without this task.
    Needless,
    /// Not now, for this reason.
    Blocked(String),
}

/// A Pod that cannot be evicted yet.
struct Blocked<'a> {
    pod: &'a Value,
    why: String,
}

impl Blocked<'_> {
    fn describe(&self) -> String {
        format!("{} cannot be evicted yet: {}", self.pod.id(), self.why)
    }
}

impl Drainer<'_> {
    fn query(&self) -> Query {
        let fields = Some(format!("spec.nodeName={}", self.node.name()));
        Query::Matching(
            Collection::everywhere(&Resource::pods()),
            Selectors { fields, ..Selectors::by_labels(self.drain.selector.as_ref()) },
        )
    }

    async fn pods_to_remove(&self) -> Result<Vec<Value>> {
        let (engine, name) = (self.node.engine, self.node.name());
        let pods = engine
            .cluster
            .read(&self.query())
            .await
            .with_context(|| format!("Node {name}: Failed to list its Pods"))?;
        let sorted = self.drain.policy.sort(pods).with_context(|| format!("Node {name}"))?;
        if !sorted.mirrors.is_empty() {
            engine.task.warn(format!("cannot delete mirror Pods using API server: {}.", sorted.mirrors.join(",")));
        }
        Ok(sorted.to_remove)
    }

    async fn remove_all(&mut self, pods: &[Value]) -> Result<()> {
        let (task, name, began) = (&self.node.engine.task, self.node.name(), Instant::now());
        let mut blocked = self.ask_each(pods.iter().collect()).await?;
        let Some(wait) = self.drain.wait else {
            let obstacles: Vec<_> = blocked.iter().map(Blocked::describe).collect();
            ensure!(
                obstacles.is_empty(),
                "Node {name}: {}; set delete_options.wait_timeout to wait for that",
                obstacles.join("; ")
            );
            return Ok(());
        };
        if task.check_mode {
            for pod in &blocked {
                task.warn(format!("The drain would wait: {}.", pod.describe()));
            }
            self.removed += blocked.len();
            return Ok(());
        }
        let limits = WaitLimits { deadline: began + wait.timeout, poll: wait.poll.max(SHORTEST_PAUSE) };
        while !blocked.is_empty() && Instant::now() < limits.deadline {
            sleep_until(limits.deadline.min(Instant::now() + limits.poll)).await;
            blocked = self.ask_each(blocked.into_iter().map(|blocked| blocked.pod).collect()).await?;
        }
        let leaving: Vec<_> =
            pods.iter().filter(|pod| blocked.iter().all(|blocked| blocked.pod.uid() != pod.uid())).collect();
        let mut obstacles: Vec<_> = blocked.iter().map(Blocked::describe).collect();
        obstacles.extend(self.wait_until_gone(&leaving, limits).await?);
        let seconds = wait.timeout.as_secs();
        ensure!(obstacles.is_empty(), "Node {name}: the drain timed out after {seconds} s: {}", obstacles.join("; "));
        Ok(())
    }

    /// Asks each Pod once, and returns those that must wait. Every answer is counted before a failure is reported.
    async fn ask_each<'p>(&mut self, pods: Vec<&'p Value>) -> Result<Vec<Blocked<'p>>> {
        let asked = stream::iter(pods).map(async |pod| (pod, self.ask(pod).await));
        let mut answers: Vec<_> = asked.buffer_unordered(AT_ONCE).collect().await;
        answers.sort_by_key(|(pod, _)| (pod.namespace(), pod.name()));
        self.removed += answers.iter().filter(|(_, answer)| matches!(answer, Ok(Answer::Accepted))).count();
        let mut blocked = Vec::new();
        for (pod, answer) in answers {
            match answer
                .with_context(|| format!("Node {}: Failed to delete pod {}", self.node.name(), full_name(pod)))?
            {
                Answer::Blocked(why) => blocked.push(Blocked { pod, why }),
                Answer::Accepted | Answer::Needless => {}
            }
        }
        Ok(blocked)
    }

    async fn ask(&self, pod: &Value) -> Result<Answer> {
        let Drain { removal, grace_period, .. } = *self.drain;
        // A Pod that is ending already can only be given less time.
        if let Some(granted) = pod.grace_period()
            && grace_period.is_none_or(|seconds| u64::from(seconds) >= granted)
        {
            return Ok(Answer::Needless);
        }
        let params = DeleteParams { grace_period_seconds: grace_period, ..DeleteParams::default() };
        let error = match delete_exactly(self.node.engine, &Address::of(&Resource::pods(), pod)?, pod, removal, &params)
            .await?
        {
            Written::Done { .. } => return Ok(Answer::Accepted),
            Written::Needless(_) => return Ok(Answer::Needless),
            Written::Refused { error, .. } | Written::Unsure(error) => error,
        };
        if error.cause("NamespaceTerminating").is_some() {
            // The namespace's own deletion takes the Pod.
            Ok(Answer::Needless)
        } else if let Some(budget) = error.cause("DisruptionBudget")
            && error.is(429)
        {
            // The server names the budget only among the causes.
            Ok(Answer::Blocked(format!("{} (429 Too Many Requests)", budget.message)))
        } else if error.is(429) || error.is(409) {
            Ok(Answer::Blocked(error.to_string()))
        } else {
            Err(error.into())
        }
    }

    /// Waits for `pods` to go, and describes those that do not.
    async fn wait_until_gone(&self, pods: &[&Value], limits: WaitLimits) -> Result<Vec<String>> {
        if pods.is_empty() {
            return Ok(Vec::new());
        }
        let is_ours = |live: &Value| pods.iter().any(|pod| pod.uid() == live.uid());
        let followed = self.node.engine.cluster.follow(&self.query(), limits, &|live| !live.iter().any(is_ours)).await;
        let followed = followed.with_context(|| format!("Node {}: Failed to wait", self.node.name()))?;
        let describe = |pod: &Value| match pod.finalizers().first() {
            None => format!("{} is still terminating", pod.id()),
            Some(first) => format!("{} is still held by the finalizer {first}", pod.id()),
        };
        let left = followed.objects.iter().flatten().filter(|live| is_ours(live)).map(describe);
        Ok(left.chain(followed.outage.map(|error| error.to_string())).collect())
    }
}
