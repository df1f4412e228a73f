//! Waits for a line in the logs of Pods, which may come, go and restart meanwhile.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Error, Result, anyhow, bail};
use futures::StreamExt;
use futures::future::{AbortHandle, abortable, pending};
use futures::stream::FuturesUnordered;
use manifest::Object;
use plan::typed::Pod;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::follow::Follower;
use super::followed::FollowedPod;
use super::pod_set::{PodScope, PodSet};
use super::revision::Revisions;
use super::search::Pattern;
use super::watcher::{Changes, Watcher};
use super::{Containers, Log, LogReader};
use crate::choice::PodChoice;

const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// The logs that a task has read, and how a wait for a line in them has ended.
pub struct LogsOutcome {
    /// The logs. In a wait, each ends with its matching line.
    pub logs: Vec<Log>,
    /// Why the line was not seen in every Pod.
    pub error: Option<Error>,
}

impl LogReader<'_> {
    /// Follows the logs until each Pod has a line that matches `pattern`, in any container that is read.
    pub async fn wait_for(
        &self,
        choice: &PodChoice,
        scope: PodScope,
        pattern: &Pattern,
        limit: Duration,
    ) -> LogsOutcome {
        let watcher = Watcher::new(Instant::now() + limit);
        let mut wait = Wait::new(self, choice, scope);
        // This future ends only in an error, and the watch of the Pods only in an error or at the deadline.
        let watch_workload = async {
            if let Some(owner) = choice.owner() {
                watcher.watch_workload(self.cluster, owner).await?;
            }
            pending().await
        };
        let error = tokio::select! {
            ended = wait.run(&watcher, pattern) => ended.err(),
            failed = watch_workload => Result::<()>::err(failed),
            timed_out = watcher.watch_pods(self, choice) => Some(match timed_out {
                Ok(outage) => wait.timed_out(outage, pattern, limit),
                Err(error) => error,
            }),
        };
        LogsOutcome { logs: wait.take_logs(), error }
    }
}

/// The state of one wait for a line.
struct Wait<'a> {
    reader: &'a LogReader<'a>,
    choice: &'a PodChoice,
    pods: PodSet<'a>,
    revisions: Revisions,
    /// Why `pods` is not up to date, so that it is not known which Pods count.
    sync_error: Option<String>,
    /// Each Pod that has counted, by name. One that counts again keeps its line.
    followed: HashMap<String, Rc<FollowedPod>>,
    /// The Pods in which the line must appear.
    counted: BTreeMap<String, Rc<FollowedPod>>,
    /// The counted Pods that lack their line, each with the handle that stops following its logs.
    unfinished: BTreeMap<String, AbortHandle>,
    /// The last Pod that ceased to count. Where all have gone, what was read of it is all that there is to show.
    last_removed: Option<Rc<FollowedPod>>,
}

impl<'a> Wait<'a> {
    fn new(reader: &'a LogReader<'a>, choice: &'a PodChoice, scope: PodScope) -> Self {
        Self {
            reader,
            choice,
            pods: PodSet::new(choice, scope),
            revisions: Revisions::default(),
            sync_error: Some("The server has not answered".into()),
            followed: HashMap::new(),
            counted: BTreeMap::new(),
            unfinished: BTreeMap::new(),
            last_removed: None,
        }
    }

    async fn run(&mut self, watcher: &Watcher, pattern: &Pattern) -> Result<()> {
        let follower = &Follower::new(self.reader, pattern);
        let mut following = FuturesUnordered::new();
        let mut workload = self.choice.owner().map(|owner| owner.object.clone());
        let mut has_seen_pods = false;
        while let Some(state) = self.state() {
            self.reader.task.progress(|| state);
            tokio::select! {
                // A line must not end the wait while an unread change says that its Pod no longer counts.
                biased;
                mut changes = watcher.take() => {
                    workload = changes.workload.take().or(workload);
                    has_seen_pods |= changes.is_relisted;
                    if !has_seen_pods {
                        continue;
                    }
                    for name in self.apply_changes_with_retries(&changes, workload.as_ref()).await? {
                        let Some(followed) = self.update_counted(&name)? else { continue };
                        let logs = async move { follower.follow(&followed).await.map(|()| followed) };
                        let (logs, abort) = abortable(logs);
                        self.unfinished.insert(name, abort);
                        following.push(logs);
                    }
                }
                Some(ended) = following.next() => {
                    // The logs of a Pod that has ceased to count were aborted.
                    let Ok(outcome) = ended else { continue };
                    self.finish(&*outcome?, pattern)?;
                }
            }
        }
        Ok(())
    }

    /// What is still waited for; `None` once nothing is.
    fn state(&self) -> Option<String> {
        let namespace = self.reader.namespace;
        if let Some(state) = self.sync_error.clone().or_else(|| self.pods.shortfall(namespace)) {
            return Some(state);
        }
        let name = self.unfinished.keys().next()?;
        Some(format!("Pod {namespace}/{name}: {}", self.counted.get(name)?.state()))
    }

    /// Repeats [`Self::apply_changes`] while its error is transient. The wait's deadline bounds the retries.
    async fn apply_changes_with_retries(
        &mut self,
        changes: &Changes,
        workload: Option<&Value>,
    ) -> Result<BTreeSet<String>> {
        loop {
            let error = match self.apply_changes(changes, workload).await {
                Ok(names) => return Ok(names),
                Err(error) => error,
            };
            let pause = match error.downcast_ref::<cluster::Error>() {
                Some(cause) if cause.is_transient() => cause.retry_after.max(RETRY_INTERVAL),
                _ => return Err(error),
            };
            self.sync_error = Some(format!("{error:#}"));
            sleep(pause).await;
        }
    }

    /// Brings `pods` up to date, and returns the names of the Pods that this may affect.
    async fn apply_changes(&mut self, changes: &Changes, workload: Option<&Value>) -> Result<BTreeSet<String>> {
        let cluster = self.reader.cluster;
        // All requests come before the first change to `pods`, so that a failed attempt can be repeated.
        let mut present: Vec<_> = changes.pods.values().flatten().cloned().collect();
        if let Some(owner) = self.choice.owner() {
            present = owner.own_pods(cluster, present).await?;
        }
        let desired = match workload {
            Some(workload) => Some(self.revisions.desired_by(cluster, workload).await?),
            None => None,
        };
        self.sync_error = None;

        let mut changed: BTreeSet<_> = changes.pods.keys().cloned().collect();
        if changes.is_relisted {
            changed.extend(self.pods.names());
        }
        let earlier_best = self.pods.best().map(String::from);
        for name in &changed {
            self.pods.put(name, None);
        }
        for pod in &present {
            self.pods.put(pod.name(), Some(Rc::new(Pod::parse(pod)?)));
        }
        if desired.is_some_and(|desired| self.pods.set_desired(desired)) {
            changed.extend(self.pods.names());
        }
        // A change to one Pod may make another the best, or no longer the best.
        changed.extend(earlier_best);
        changed.extend(self.pods.best().map(String::from));
        Ok(changed)
    }

    /// Counts the Pod `name`, or ceases to, as `pods` says. Returns the Pod if its logs are to be followed from here
    /// on.
    fn update_counted(&mut self, name: &str) -> Result<Option<Rc<FollowedPod>>> {
        let followed = match self.pods.counted(name).cloned() {
            Some(pod) => Some(self.track(name, pod)?),
            None => None,
        };
        if let Some(earlier) = self.counted.get(name) {
            if followed.as_ref().is_some_and(|followed| Rc::ptr_eq(followed, earlier)) {
                return Ok(None);
            }
            self.last_removed = self.counted.remove(name);
            if let Some(following) = self.unfinished.remove(name) {
                following.abort();
            }
        }
        let Some(followed) = followed else { return Ok(None) };
        self.counted.insert(name.into(), followed.clone());
        Ok(if followed.is_found() { None } else { Some(followed) })
    }

    /// The followed Pod `name`, updated to the state `pod`. It is made anew unless the same Pod was followed before.
    fn track(&mut self, name: &str, pod: Rc<Pod>) -> Result<Rc<FollowedPod>> {
        // A Pod that may not be read has no spec to name its containers.
        let containers = match (&pod.spec, &self.reader.containers) {
            (Some(_), _) => self.reader.containers_of(&pod)?.into_iter().map(|name| Some(name.into())).collect(),
            (None, Containers::Named(container)) => vec![Some(container.clone())],
            (None, _) => vec![None],
        };
        if let Some(known) = self.followed.get(name)
            && known.is_same_pod(&pod, &containers)
        {
            known.update(pod);
            return Ok(known.clone());
        }
        let followed = Rc::new(FollowedPod::new(pod, containers));
        self.followed.insert(name.into(), followed.clone());
        Ok(followed)
    }

    /// Records a Pod whose logs are no longer followed. Without its line, only another Pod can end the wait.
    fn finish(&mut self, followed: &FollowedPod, pattern: &Pattern) -> Result<()> {
        if followed.is_found() {
            self.unfinished.remove(&followed.name());
        } else if matches!(self.choice, PodChoice::Named(_)) {
            bail!("{}, and no line of its log matches {}", self.state().unwrap_or_default(), pattern.as_str());
        }
        Ok(())
    }

    fn timed_out(&self, outage: Option<cluster::Error>, pattern: &Pattern, limit: Duration) -> Error {
        let state = match outage {
            Some(cause) => format!("The Pods in {} cannot be watched: {cause}", self.reader.namespace),
            None => self.state().unwrap_or_default(),
        };
        anyhow!("{state}. Timed out after {} s waiting for a line that matches {}", limit.as_secs(), pattern.as_str())
    }

    fn take_logs(&self) -> Vec<Log> {
        match &self.last_removed {
            Some(last_removed) if self.counted.is_empty() => last_removed.take_logs().collect(),
            _ => self.counted.values().flat_map(|followed| followed.take_logs()).collect(),
        }
    }
}
