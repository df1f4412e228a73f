//! Waits for objects, under one deadline.

use std::time::Duration;

use anyhow::Context;
use cluster::{Cluster, Followed, Patience, Query, Resource};
use manifest::schema::Type;
use manifest::{Object, items, text};
use plan::ready::{Goal, Verdict};
use raw_module::{Failure, Task};
use serde_json::Value;
use tokio::time::Instant;

use crate::diagnose::Diagnosis;
use crate::outcome::{Outcome, failure};

/// How long a new custom resource is given to get a status. Without one it cannot be told from a kind that has none.
const FIRST_STATUS: Duration = Duration::from_secs(10);

/// What a task waits for, and how long.
#[derive(Clone)]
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
    /// How long the waiting itself took.
    pub seconds: u64,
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
        let name =
            |culprit: Option<&Value>| culprit.map_or_else(|| subject.to_owned(), |object| object.id().to_string());
        let done = |objects: &[Value]| {
            let (Verdict::Waiting(state), culprit) = judge(objects) else { return true };
            self.task.progress(|| format!("{}: {state}", name(culprit.map(|index| &objects[index]))));
            false
        };
        let followed = self.cluster.follow(query, patience, &done).await;
        let seconds = self.seconds();
        let Followed { objects, outage } = match followed.with_context(|| format!("{subject}: Failed to wait")) {
            Ok(followed) => followed,
            Err(error) => return Waited { objects: None, failure: Some(failure(self.task, &error)), seconds },
        };
        let (verdict, culprit) =
            objects.as_deref().map_or((Verdict::Waiting("it could not be read".into()), None), &judge);
        let culprit = culprit.zip(objects.as_ref()).map(|(index, objects)| &objects[index]);
        let (state, elapsed, ending) = match verdict {
            Verdict::Ready => return Waited { objects, failure: None, seconds },
            Verdict::Failed(why) => (why, String::new(), String::new()),
            Verdict::Waiting(state) => (state, format!(" after {seconds} s"), format!(". {timed_out}")),
        };
        let diagnosis = match culprit.filter(|_| outage.is_none()) {
            Some(object) => Some(Diagnosis::of(self.cluster, self.task, object, &state).await),
            None => None,
        };
        let cause = outage.map(|error| error.to_string()).or(diagnosis.as_ref().map(|found| found.cause.clone()));
        let cause = cause.filter(|cause| !cause.is_empty()).map(|cause| format!("; {cause}")).unwrap_or_default();
        let failure = Failure::new(self.task, format!("{}: {state}{elapsed}{cause}{ending}", name(culprit)));
        let failure = diagnosis.into_iter().fold(failure, |failure, found| failure.with("diagnosis", found.to_value()));
        Waited { objects, failure: Some(failure), seconds }
    }

    /// Gives the controller of a custom resource that was just created a moment to write its first status.
    pub async fn until_first_status(&self, resource: &Resource, object: &mut Value) {
        let has_status = |object: &Value| object["status"].as_object().is_some_and(|status| !status.is_empty());
        if has_status(object)
            || Type::of(object).is_some()
            || !resource.subresources.iter().any(|name| name == "status")
        {
            return;
        }
        let id = object.id();
        let patience = Patience { deadline: self.began + self.wait.timeout.min(FIRST_STATUS), poll: self.wait.poll };
        let followed = self
            .cluster
            .follow(Query::named(resource, &id.namespace, &id.name), patience, &|objects| {
                objects.iter().all(has_status)
            })
            .await;
        match followed.ok().and_then(|followed| followed.objects?.pop()).filter(has_status) {
            Some(latest) => *object = latest,
            None => self.task.warn(format!("{id} has been given no status, so it counts as ready.")),
        }
    }

    /// Waits until `verdict` finds the object in `outcome` ready, and leaves its latest version there.
    pub async fn until_ready(
        &self,
        resource: &Resource,
        outcome: &mut Outcome,
        timed_out: &str,
        verdict: impl Fn(&Value) -> Verdict,
    ) {
        outcome.duration = Some(self.seconds());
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
            (outcome.failure, outcome.duration) = (waited.failure, Some(waited.seconds));
        }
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
