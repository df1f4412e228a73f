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
use super::inbox::{Changes, Inbox};
use super::revision::Revisions;
use super::roster::Roster;
use super::search::Pattern;
use super::watched::Watched;
use super::{Containers, Log, Reader};
use crate::choice::Choice;

const BETWEEN_TRIES: Duration = Duration::from_secs(1);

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
        let inbox = Inbox::new(Instant::now() + limit);
        let mut wait = Wait::new(self, choice, reach);
        let watch_workload = async {
            if let Some(owner) = choice.owner() {
                inbox.watch_workload(self.cluster, owner).await?;
            }
            pending().await
        };
        let error = tokio::select! {
            ended = wait.run(&inbox, pattern) => ended.err(),
            failed = watch_workload => Result::<()>::err(failed),
            timed_out = inbox.watch_pods(self, choice) => Some(match timed_out {
                Ok(outage) => wait.timed_out(outage, pattern, limit),
                Err(error) => error,
            }),
        };
        Awaited { logs: wait.take_logs(), error }
    }
}

struct Wait<'a> {
    reader: &'a Reader<'a>,
    choice: &'a Choice,
    roster: Roster<'a>,
    revisions: Revisions,
    /// Why it is not known which Pods count.
    obstacle: Option<String>,
    /// Each Pod that has counted, by name. One that counts again keeps its line.
    watched: HashMap<String, Rc<Watched>>,
    /// Those that count now.
    counted: BTreeMap<String, Rc<Watched>>,
    /// Those of them that lack their line, each with what stops the following of its logs.
    unfinished: BTreeMap<String, AbortHandle>,
    /// The last that ceased to count. Where all have gone, what was read of it is all that there is to show.
    departed: Option<Rc<Watched>>,
}

impl<'a> Wait<'a> {
    fn new(reader: &'a Reader<'a>, choice: &'a Choice, reach: Reach) -> Self {
        Self {
            reader,
            choice,
            roster: Roster::new(choice, reach),
            revisions: Revisions::default(),
            obstacle: Some("The server has not answered".into()),
            watched: HashMap::new(),
            counted: BTreeMap::new(),
            unfinished: BTreeMap::new(),
            departed: None,
        }
    }

    async fn run(&mut self, inbox: &Inbox, pattern: &Pattern) -> Result<()> {
        let follower = &Follower::new(self.reader, pattern);
        let mut following = FuturesUnordered::new();
        let mut workload = self.choice.owner().map(|owner| owner.object.clone());
        let mut has_seen_pods = false;
        while let Some(state) = self.state() {
            self.reader.task.progress(|| state);
            tokio::select! {
                // A line must not end the wait while there is news that its Pod no longer counts.
                biased;
                mut changes = inbox.take() => {
                    workload = changes.workload.take().or(workload);
                    has_seen_pods |= changes.has_all_pods;
                    if !has_seen_pods {
                        continue;
                    }
                    for name in self.enrol_patiently(&changes, workload.as_ref()).await? {
                        let Some(watched) = self.recount(&name)? else { continue };
                        let follow = async move { follower.follow(&watched).await.map(|()| watched) };
                        let (follow, stop) = abortable(follow);
                        self.unfinished.insert(name, stop);
                        following.push(follow);
                    }
                }
                Some(ended) = following.next() => {
                    let Ok(followed) = ended else { continue };
                    self.finish(&*followed?, pattern)?;
                }
            }
        }
        Ok(())
    }

    /// What is still waited for; `None` once nothing is.
    fn state(&self) -> Option<String> {
        let namespace = self.reader.namespace;
        let first_unfinished = || {
            let name = self.unfinished.keys().next()?;
            Some(format!("Pod {namespace}/{name}: {}", self.counted.get(name)?.state()))
        };
        self.obstacle.clone().or_else(|| self.roster.lack(namespace)).or_else(first_unfinished)
    }

    /// [`Self::enrol`], through faults that may pass.
    async fn enrol_patiently(&mut self, changes: &Changes, workload: Option<&Value>) -> Result<BTreeSet<String>> {
        loop {
            let error = match self.enrol(changes, workload).await {
                Ok(names) => return Ok(names),
                Err(error) => error,
            };
            let pause = match error.downcast_ref::<cluster::Error>() {
                Some(fault) if fault.is_transient() => fault.retry_after.max(BETWEEN_TRIES),
                _ => return Err(error),
            };
            self.obstacle = Some(format!("{error:#}"));
            sleep(pause).await;
        }
    }

    /// Brings the roster up to date, once all that this takes has been read. Returns the Pods that it may affect.
    async fn enrol(&mut self, changes: &Changes, workload: Option<&Value>) -> Result<BTreeSet<String>> {
        let cluster = self.reader.cluster;
        let mut present: Vec<_> = changes.pods.values().flatten().cloned().collect();
        if let Some(owner) = self.choice.owner() {
            present = owner.own_pods(cluster, present).await?;
        }
        let wanted = match workload {
            Some(workload) => Some(self.revisions.wanted_by(cluster, workload).await?),
            None => None,
        };
        self.obstacle = None;

        let mut changed: BTreeSet<_> = changes.pods.keys().cloned().collect();
        if changes.has_all_pods {
            changed.extend(self.roster.names());
        }
        let earlier_best = self.roster.best().map(String::from);
        for name in &changed {
            self.roster.put(name, None);
        }
        for pod in &present {
            self.roster.put(pod.name(), Some(Rc::new(Pod::parse(pod)?)));
        }
        if wanted.is_some_and(|wanted| self.roster.want(wanted)) {
            changed.extend(self.roster.names());
        }
        changed.extend(earlier_best);
        changed.extend(self.roster.best().map(String::from));
        Ok(changed)
    }

    /// Counts the Pod `name`, or ceases to, as the roster says. Returns it if its logs are to be followed from now on.
    fn recount(&mut self, name: &str) -> Result<Option<Rc<Watched>>> {
        let watched = self.roster.counted(name).cloned().map(|pod| self.watch(name, pod)).transpose()?;
        if let Some(earlier) = self.counted.get(name) {
            if watched.as_ref().is_some_and(|watched| Rc::ptr_eq(watched, earlier)) {
                return Ok(None);
            }
            self.departed = self.counted.remove(name);
            if let Some(following) = self.unfinished.remove(name) {
                following.abort();
            }
        }
        let Some(watched) = watched else { return Ok(None) };
        self.counted.insert(name.into(), watched.clone());
        Ok(if watched.is_found() { None } else { Some(watched) })
    }

    /// What is known of `pod`, which is how it looks now.
    fn watch(&mut self, name: &str, pod: Rc<Pod>) -> Result<Rc<Watched>> {
        let containers = match (&pod.spec, &self.reader.containers) {
            (Some(_), _) => self.reader.containers_of(&pod)?.into_iter().map(|name| Some(name.into())).collect(),
            (None, Containers::Named(container)) => vec![Some(container.clone())],
            (None, _) => vec![None],
        };
        if let Some(known) = self.watched.get(name)
            && known.is_about(&pod, &containers)
        {
            known.update(pod);
            return Ok(known.clone());
        }
        let watched = Rc::new(Watched::new(pod, containers));
        self.watched.insert(name.into(), watched.clone());
        Ok(watched)
    }

    /// Takes note of a Pod whose logs are no longer followed. Without its line, only another Pod can end the wait.
    fn finish(&mut self, watched: &Watched, pattern: &Pattern) -> Result<()> {
        if watched.is_found() {
            self.unfinished.remove(&watched.name());
        } else if matches!(self.choice, Choice::Named(_)) {
            bail!("{}, and no line of its log matches {}", self.state().unwrap_or_default(), pattern.as_str());
        }
        Ok(())
    }

    fn timed_out(&self, outage: Option<cluster::Error>, pattern: &Pattern, limit: Duration) -> Error {
        let state = match outage {
            Some(fault) => format!("The Pods in {} cannot be watched: {fault}", self.reader.namespace),
            None => self.state().unwrap_or_default(),
        };
        anyhow!("{state}. Timed out after {} s waiting for a line that matches {}", limit.as_secs(), pattern.as_str())
    }

    fn take_logs(&self) -> Vec<Log> {
        match &self.departed {
            Some(departed) if self.counted.is_empty() => departed.take_logs().collect(),
            _ => self.counted.values().flat_map(|watched| watched.take_logs()).collect(),
        }
    }
}
