//! Watches the Pods of a wait and their workload, and keeps what has changed until the wait takes it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use cluster::{Cluster, News, Query, WaitLimits};
use manifest::Object;
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use super::{Containers, Reader};
use crate::choice::Choice;
use crate::owner::Owner;
use crate::pod;

/// For an account that may not watch.
const BETWEEN_POLLS: Duration = Duration::from_secs(1);

pub struct Inbox {
    deadline: Instant,
    unread: RefCell<Changes>,
    arrival: Notify,
}

/// What has changed.
#[derive(Default)]
pub struct Changes {
    /// The Pods by name; `None` for one that has gone. Of a Pod that may not be read, there is only the name.
    pub pods: BTreeMap<String, Option<Value>>,
    /// Whether they were listed anew, so that all others have gone.
    pub has_all_pods: bool,
    pub workload: Option<Value>,
}

impl Inbox {
    pub fn new(deadline: Instant) -> Self {
        Self { deadline, unread: RefCell::default(), arrival: Notify::new() }
    }

    /// Waits for a change, and takes all that there are.
    pub async fn take(&self) -> Changes {
        self.arrival.notified().await;
        self.unread.take()
    }

    /// Goes on until the deadline. Returns the fault that was keeping the Pods from view then, if any.
    pub async fn watch_pods(&self, reader: &Reader<'_>, choice: &Choice) -> Result<Option<cluster::Error>> {
        let Reader { cluster, namespace, containers, .. } = reader;
        let query = match choice {
            Choice::Named(name) => Query::Named(pod::address(namespace, name)?),
            Choice::Matching(matching) => matching.query(namespace)?,
        };
        let note = |pods: &[Value], news: News| {
            self.note_pods(pods, news);
            false
        };
        match (cluster.follow_news(&query, self.limits(), &note).await, choice) {
            (Ok(followed), _) => Ok(followed.outage),
            // The account may still read the log.
            (Err(error), Choice::Named(name)) if error.is(403) && !matches!(containers, Containers::All) => {
                self.note_pods(&[json!({"metadata": {"name": name}})], News::Listed);
                sleep_until(self.deadline).await;
                Ok(None)
            }
            (Err(error), Choice::Named(name)) => Err(error).context(pod::unreadable(namespace, name)),
            (Err(error), Choice::Matching(matching)) => Err(matching.unlisted(namespace, error.into())),
        }
    }

    /// Goes on until the deadline, and fails if the workload goes.
    pub async fn watch_workload(&self, cluster: &Cluster, owner: &Owner) -> Result<()> {
        let is_gone = |found: &[Value]| !found.iter().any(|workload| workload.uid() == owner.object.uid());
        let note = |found: &[Value]| {
            if is_gone(found) {
                return true;
            }
            self.unread.borrow_mut().workload = found.first().cloned();
            self.arrival.notify_one();
            false
        };
        let followed = cluster.follow(&Query::Named(owner.address.clone()), self.limits(), &note).await;
        if followed.with_context(|| owner.address.id())?.objects.is_some_and(|found| is_gone(&found)) {
            bail!("{} was deleted during the wait", owner.address.id());
        }
        Ok(())
    }

    fn note_pods(&self, all: &[Value], news: News) {
        let mut unread = self.unread.borrow_mut();
        match news {
            News::Listed => {
                unread.pods = all.iter().map(|pod| (pod.name().into(), Some(pod.clone()))).collect();
                unread.has_all_pods = true;
            }
            News::Changed(pod) => drop(unread.pods.insert(pod.name().into(), Some(pod.clone()))),
            News::Gone(pod) => drop(unread.pods.insert(pod.name().into(), None)),
        }
        self.arrival.notify_one();
    }

    fn limits(&self) -> WaitLimits {
        WaitLimits { deadline: self.deadline, poll: BETWEEN_POLLS }
    }
}
