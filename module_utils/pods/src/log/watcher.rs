//! Watches the Pods of a wait and their workload, and keeps what has changed until the wait takes it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use cluster::{Cluster, Query, WaitLimits, WatchUpdate};
use manifest::Object;
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use super::{Containers, LogReader};
use crate::choice::PodChoice;
use crate::owner::Owner;
use crate::pod;

/// How often the objects are read where RBAC forbids a watch.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// The watches of one wait, and the changes that they have seen.
pub struct Watcher {
    deadline: Instant,
    unread: RefCell<Changes>,
    /// Signals that `unread` holds a change.
    changed: Notify,
}

/// What has changed since the wait last took the changes.
#[derive(Default)]
pub struct Changes {
    /// The Pods by name; `None` for one that has gone. Of a Pod that may not be read, there is only the name.
    pub pods: BTreeMap<String, Option<Value>>,
    /// Whether the Pods were listed anew, so that all that are not in `pods` have gone.
    pub is_relisted: bool,
    /// The Pods' workload, if it has changed.
    pub workload: Option<Value>,
}

impl Watcher {
    pub fn new(deadline: Instant) -> Self {
        Self { deadline, unread: RefCell::default(), changed: Notify::new() }
    }

    /// Waits for a change, and takes all that there are.
    pub async fn take(&self) -> Changes {
        self.changed.notified().await;
        self.unread.take()
    }

    /// Watches the Pods until the deadline. Returns the error that was keeping the watch from working then, if any.
    pub async fn watch_pods(&self, reader: &LogReader<'_>, choice: &PodChoice) -> Result<Option<cluster::Error>> {
        let LogReader { cluster, namespace, containers, .. } = reader;
        let query = match choice {
            PodChoice::Named(name) => Query::Named(pod::address(namespace, name)?),
            PodChoice::Matching(matching) => matching.query(namespace)?,
        };
        let on_change = |pods: &[Value], update: WatchUpdate| {
            self.record_pods(pods, update);
            // The watch is never done: the wait drops it once the line is found.
            false
        };
        match (cluster.follow_updates(&query, self.limits(), &on_change).await, choice) {
            (Ok(followed), _) => Ok(followed.outage),
            // The account may still read the log.
            (Err(error), PodChoice::Named(name)) if error.is(403) && !matches!(containers, Containers::All) => {
                self.record_pods(&[json!({"metadata": {"name": name}})], WatchUpdate::Listed);
                sleep_until(self.deadline).await;
                Ok(None)
            }
            (Err(error), PodChoice::Named(name)) => Err(error).context(pod::unreadable(namespace, name)),
            (Err(error), PodChoice::Matching(matching)) => Err(matching.list_error(namespace, error.into())),
        }
    }

    /// Watches the workload until the deadline, and fails if it is deleted.
    pub async fn watch_workload(&self, cluster: &Cluster, owner: &Owner) -> Result<()> {
        // A workload that was made anew under the same name is another one.
        let is_gone = |found: &[Value]| !found.iter().any(|workload| workload.uid() == owner.object.uid());
        let on_change = |found: &[Value]| {
            if is_gone(found) {
                return true;
            }
            self.unread.borrow_mut().workload = found.first().cloned();
            self.changed.notify_one();
            false
        };
        let followed = cluster.follow(&Query::Named(owner.address.clone()), self.limits(), &on_change).await;
        if followed.with_context(|| owner.address.id())?.objects.is_some_and(|found| is_gone(&found)) {
            bail!("{} was deleted during the wait", owner.address.id());
        }
        Ok(())
    }

    fn record_pods(&self, all: &[Value], update: WatchUpdate) {
        let mut unread = self.unread.borrow_mut();
        match update {
            WatchUpdate::Listed => {
                unread.pods = all.iter().map(|pod| (pod.name().into(), Some(pod.clone()))).collect();
                unread.is_relisted = true;
            }
            WatchUpdate::Changed(pod) => {
                unread.pods.insert(pod.name().into(), Some(pod.clone()));
            }
            WatchUpdate::Deleted(pod) => {
                unread.pods.insert(pod.name().into(), None);
            }
        }
        self.changed.notify_one();
    }

    fn limits(&self) -> WaitLimits {
        WaitLimits { deadline: self.deadline, poll: POLL_INTERVAL }
    }
}
