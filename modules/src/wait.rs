//! Waits for objects, under one deadline.

use std::time::Duration;

use anyhow::Context;
use cluster::{Cluster, Patience, Query, Resource};
use manifest::{Object, items, text};
use plan::ready::{Goal, Verdict};
use raw_module::{Failure, Task};
use serde_json::Value;
use tokio::time::Instant;

use crate::outcome::{Outcome, failure};

/// What a task waits for, and how long.
pub struct Wait {
    pub goal: Goal,
    pub timeout: Duration,
    pub poll: Duration,
}

/// One wait, under way.
pub struct Waiter<'a> {
    pub cluster: &'a Cluster,
    pub task: &'a Task,
    pub wait: &'a Wait,
    pub began: Instant,
}

/// How a wait ended.
pub struct Waited {
    /// The objects as last seen, if they were seen.
    pub objects: Option<Vec<Value>>,
    pub failure: Option<Failure>,
}

impl Waiter<'_> {
    /// Follows `query` until `judge` has a final verdict on its objects, and on which of them. A failure's message
    /// begins with `subject` where no object is to blame, and holds `timed_out`, on which playbooks match.
    pub async fn follow(
        &self,
        query: Query<'_>,
        subject: &str,
        timed_out: &str,
        judge: impl Fn(&[Value]) -> (Verdict, Option<usize>),
    ) -> Waited {
        let patience = Patience { deadline: self.began + self.wait.timeout, poll: self.wait.poll };
        let done = |objects: &[Value]| !matches!(judge(objects).0, Verdict::Waiting(_));
        let followed = match self
            .cluster
            .follow(query, patience, &done)
            .await
            .with_context(|| format!("{subject}: Failed to wait"))
        {
            Ok(followed) => followed,
            Err(error) => return Waited { objects: None, failure: Some(failure(self.task, &error)) },
        };
        let (verdict, culprit) =
            followed.objects.as_deref().map_or((Verdict::Waiting("it could not be read".into()), None), &judge);
        let culprit = culprit.zip(followed.objects.as_ref()).map(|(index, objects)| &objects[index]);
        let subject = culprit.map_or_else(|| subject.to_owned(), |object| object.id().to_string());
        let outage = followed.outage.map(|error| format!("; {error}")).unwrap_or_default();
        let message = match verdict {
            Verdict::Ready => None,
            Verdict::Failed(why) => Some(format!("{subject}: {why}")),
            Verdict::Waiting(state) => {
                Some(format!("{subject}: {state} after {} s{outage}. {timed_out}", self.seconds()))
            }
        };
        Waited { failure: message.map(|message| Failure::new(self.task, message)), objects: followed.objects }
    }

    /// Waits until `verdict` finds the object in `outcome` ready, and leaves its latest version there.
    pub async fn until_ready(
        &self,
        resource: &Resource,
        outcome: &mut Outcome,
        timed_out: &str,
        verdict: impl Fn(&Value) -> Verdict,
    ) {
        if verdict(&outcome.result) != Verdict::Ready {
            let id = outcome.result.id();
            let judge = |objects: &[Value]| {
                objects
                    .first()
                    .map_or((Verdict::Waiting("it does not exist".into()), None), |object| (verdict(object), Some(0)))
            };
            let waited =
                self.follow(Query::named(resource, &id.namespace, &id.name), &id.to_string(), timed_out, judge).await;
            if let Some(latest) = waited.objects.into_iter().flatten().next() {
                outcome.result = latest;
            }
            outcome.failure = waited.failure;
        }
        outcome.duration = Some(self.seconds());
    }

    /// Waits until `object` is gone. Another object that has taken its name does not count.
    pub async fn until_gone(&self, resource: &Resource, object: &Value, timed_out: &str) -> Option<Failure> {
        let id = object.id();
        let judge = |objects: &[Value]| match objects.iter().position(|live| live.meta("uid") == object.meta("uid")) {
            Some(index) => (Verdict::Waiting(lingering(&objects[index])), Some(index)),
            None => (Verdict::Ready, None),
        };
        self.follow(Query::named(resource, &id.namespace, &id.name), &id.to_string(), timed_out, judge).await.failure
    }

    pub fn seconds(&self) -> u64 {
        self.began.elapsed().as_secs()
    }
}

fn lingering(object: &Value) -> String {
    let finalizers: Vec<_> = items(&object["metadata"]["finalizers"]).iter().map(text).collect();
    if finalizers.is_empty() {
        "it still exists".into()
    } else {
        format!("it is still held by the finalizer {}", finalizers.join(", "))
    }
}
