//! Waits for a line in the logs of Pods, which may come, go and restart meanwhile.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, bail};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use k8s_openapi::api::core::v1::Pod;
use plan::pod_problem::PodProblem;
use plan::typed;
use tokio::time::{sleep, timeout};

use super::follow::{Follower, Trail};
use super::search::Pattern;
use super::{Containers, Log, Reader, is_status};
use crate::choice::{Choice, Matching};
use crate::pod;

const BETWEEN_LOOKS: Duration = Duration::from_millis(500);
/// Each takes a connection. The others get their turn once these have shown their line.
const MOST_OPEN: usize = 100;

/// In which of the Pods that match the line must appear.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// In the one that stands for them all.
    OnePod,
    /// In each.
    AllPods,
}

/// How a wait ended.
pub struct Awaited {
    /// What was read, each log up to its line.
    pub logs: Vec<Log>,
    /// Why the line was not seen in every Pod.
    pub error: Option<Error>,
}

impl Reader<'_> {
    /// Follows the logs until each Pod has a line that matches `pattern`, in any container that is read.
    pub async fn wait_for(&self, choice: &Choice, reach: Reach, pattern: &Pattern, limit: Duration) -> Awaited {
        let mut wait = Wait { reader: self, choice, reach, trails: HashMap::new(), pods: Vec::new(), lack: None };
        let follower = Follower { reader: self, pattern, held: Cell::new(0) };
        let error = match timeout(limit, wait.run(&follower)).await {
            Ok(ended) => ended.err(),
            Err(_) => Some(anyhow!(
                "{}. Timed out after {} s waiting for a line that matches {}",
                wait.state().unwrap_or_default(),
                limit.as_secs(),
                pattern.as_str()
            )),
        };
        Awaited { logs: wait.pods.iter().flat_map(|pod| &pod.trails).map(|trail| trail.take_log()).collect(), error }
    }
}

struct Wait<'a> {
    reader: &'a Reader<'a>,
    choice: &'a Choice,
    reach: Reach,
    /// By the Pod's uid and the container's name.
    trails: HashMap<(Option<String>, Option<String>), Rc<Trail>>,
    /// Those that counted at the last look.
    pods: Vec<Watched>,
    /// What was missing then, beside their lines.
    lack: Option<String>,
}

/// A Pod in which the line is to appear.
struct Watched {
    name: String,
    /// `None` for an account that may read only its log.
    pod: Option<Pod>,
    trails: Vec<Rc<Trail>>,
}

impl Wait<'_> {
    async fn run(&mut self, follower: &Follower<'_>) -> Result<()> {
        let mut open = FuturesUnordered::new();
        loop {
            match self.look().await {
                Err(error) if error.downcast_ref().is_some_and(cluster::Error::is_transient) => {
                    self.lack = Some(format!("{error:#}"));
                }
                other => other?,
            }
            for watched in &self.pods {
                for trail in watched.trails_to_open().take(MOST_OPEN - open.len()) {
                    trail.is_open.set(true);
                    let (trail, has_ended) = (trail.clone(), watched.has_ended());
                    open.push(async move { follower.follow(&trail, has_ended).await });
                }
            }
            let mut next_look = std::pin::pin!(sleep(BETWEEN_LOOKS));
            loop {
                let Some(state) = self.state() else { return Ok(()) };
                if matches!(self.choice, Choice::Named(_)) && self.pods.iter().any(Watched::is_exhausted) {
                    bail!("{state}, and no line of its log matches {}", follower.pattern.as_str());
                }
                self.reader.task.progress(|| state);
                tokio::select! {
                    Some(followed) = open.next() => followed?,
                    () = &mut next_look => break,
                }
            }
        }
    }

    /// What is still waited for; `None` once nothing is.
    fn state(&self) -> Option<String> {
        let unfinished = self.pods.iter().find(|watched| !watched.is_found());
        let state =
            unfinished.map(|watched| format!("Pod {}/{}: {}", self.reader.namespace, watched.name, watched.state()));
        let unseen = || self.pods.is_empty().then(|| "The server has not answered".into());
        self.lack.clone().or(state).or_else(unseen)
    }

    /// Finds out which Pods count now.
    async fn look(&mut self) -> Result<()> {
        let (found, lack) = match self.choice {
            Choice::Named(name) => self.named(name).await?,
            Choice::Matching(matching) => self.matching(matching).await?,
        };
        // Where all have gone, what was read of them is all that there is to show.
        if !found.is_empty() {
            self.pods = found.into_iter().map(|(name, pod)| self.watch(name, pod)).collect::<Result<_>>()?;
        }
        self.lack = lack;
        Ok(())
    }

    async fn named(&self, name: &str) -> Result<Look> {
        let Reader { cluster, namespace, containers, .. } = self.reader;
        let found = cluster.get(&pod::address(namespace, name)?).await;
        match found.with_context(|| format!("Pod {namespace}/{name}: Failed to retrieve requested object")) {
            Ok(Some(found)) => Ok((vec![(name.into(), Some(typed::pod(&found)?))], None)),
            Ok(None) => Ok((Vec::new(), Some(format!("Pod {namespace}/{name} does not exist")))),
            Err(error) if is_status(&error, 403) && !matches!(containers, Containers::All) => {
                Ok((vec![(name.into(), None)], None))
            }
            Err(error) => Err(error),
        }
    }

    async fn matching(&self, matching: &Matching) -> Result<Look> {
        let Reader { cluster, namespace, .. } = self.reader;
        let replicas = self.replicas(matching).await?;
        let mut pods = matching.list(cluster, namespace).await?;
        // One that is ending, or that has failed and so is replaced, may never print the line.
        let is_replaced = |pod: &Pod| replicas.is_some() && phase(pod) == "Failed";
        pods.retain(|pod| pod.metadata.deletion_timestamp.is_none() && !is_replaced(pod));
        let lack = match replicas {
            _ if pods.is_empty() => Some(format!("{:#}", matching.none_in(namespace))),
            Some(count) if self.reach == Reach::AllPods && pods.len() < count => {
                Some(format!("Only {} of {count} Pods match selector {}", pods.len(), matching.selector.as_str()))
            }
            _ => None,
        };
        match self.reach {
            Reach::AllPods => pods.sort_by(|one, other| pod::name(one).cmp(pod::name(other))),
            Reach::OnePod => {
                // A Job's first try would else stand for the one that succeeded after it.
                pods.sort_by_key(|pod| phase(pod) == "Failed");
                pods.truncate(1);
            }
        }
        Ok((pods.into_iter().map(|pod| (pod::name(&pod).into(), Some(pod))).collect(), lack))
    }

    /// How many Pods the workload keeps running, if it is of such a kind.
    async fn replicas(&self, matching: &Matching) -> Result<Option<usize>> {
        let Some(owner) = matching.owner.as_ref().map(|owner| &owner.address) else { return Ok(None) };
        let workload = self.reader.cluster.get_existing(owner).await.with_context(|| owner.id())?;
        let count = workload["spec"]["replicas"].as_u64().or(workload["status"]["desiredNumberScheduled"].as_u64());
        Ok(count.and_then(|count| count.try_into().ok()))
    }

    fn watch(&mut self, name: String, pod: Option<Pod>) -> Result<Watched> {
        let containers = match (&pod, &self.reader.containers) {
            (Some(pod), _) => self.reader.containers_of(pod)?.into_iter().map(|name| Some(name.into())).collect(),
            (None, Containers::Named(container)) => vec![Some(container.clone())],
            (None, _) => vec![None],
        };
        let uid = pod.as_ref().and_then(|pod| pod.metadata.uid.clone());
        let trail_of = |container: Option<String>| {
            let known = self.trails.entry((uid.clone(), container.clone()));
            known.or_insert_with(|| Rc::new(Trail { pod: name.clone(), container, ..Trail::default() })).clone()
        };
        let trails = containers.into_iter().map(trail_of).collect();
        Ok(Watched { name, pod, trails })
    }
}

/// The Pods by name, each with its object if that may be read, and what is missing beside them.
type Look = (Vec<(String, Option<Pod>)>, Option<String>);

impl Watched {
    fn is_found(&self) -> bool {
        self.trails.iter().any(|trail| trail.is_found())
    }

    fn has_ended(&self) -> bool {
        self.pod.as_ref().is_some_and(|pod| matches!(phase(pod), "Succeeded" | "Failed"))
    }

    /// Whether no line can follow.
    fn is_exhausted(&self) -> bool {
        self.has_ended() && self.trails.iter().all(|trail| trail.is_whole.get() || !self.has_started(trail))
    }

    fn has_started(&self, trail: &Trail) -> bool {
        let (Some(pod), Some(container)) = (&self.pod, &trail.container) else { return true };
        pod::container_status(pod, container).is_some_and(|status| status.container_id.is_some())
    }

    fn trails_to_open(&self) -> impl Iterator<Item = &Rc<Trail>> {
        let is_due = |trail: &&Rc<Trail>| !trail.is_open.get() && !trail.is_whole.get() && self.has_started(trail);
        self.trails.iter().filter(|_| !self.is_found()).filter(is_due)
    }

    fn state(&self) -> String {
        let problem = self.pod.as_ref().and_then(PodProblem::of);
        let obstacle = self.trails.iter().find_map(|trail| trail.obstacle.borrow().clone());
        match (problem, obstacle) {
            _ if self.has_ended() => "it has ended".into(),
            (Some(problem), _) if problem.explained => problem.reason,
            (_, Some(obstacle)) => obstacle,
            _ if !self.trails.iter().any(|trail| self.has_started(trail)) => "it has not started".into(),
            _ => "it has not printed the line".into(),
        }
    }
}

fn phase(pod: &Pod) -> &str {
    pod.status.as_ref().and_then(|status| status.phase.as_deref()).unwrap_or_default()
}
