//! Waits for one object that the task has written or deleted.

use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use cluster::{Address, Query, Resource, WaitLimits, WatchUpdate};
use manifest::Object;
use manifest::schema::Type;
use plan::ready::{Verdict, condition, has_status};
use serde_json::Value;

use super::verdicts::{BEING_DELETED, Judgement, MISSING, verdict_after_write, why_it_stays};
use super::waiter::{QueryWaited, Waiter, cannot_wait};
use crate::outcome::{Outcome, Waited};

/// How long a new custom resource is given to get a status, where its kind has one and does not show it.
const FIRST_STATUS: Duration = Duration::from_secs(10);

impl Waiter<'_> {
    /// Waits until `object`, which is what `outcome` left, meets the goal.
    pub(crate) async fn until_goal(&self, resource: &Rc<Resource>, object: &Value, outcome: &Outcome) -> Waited {
        if outcome.removes_finalizer() {
            return self.at_once();
        }
        // Neither needs the kind's schema: a `Ready` condition speaks for itself, and check mode does not wait.
        let wait = if self.engine.task.check_mode || !condition(object, "Ready").is_null() {
            self.wait
        } else {
            &self.wait.for_kind(self.engine, resource).await
        };
        let goal = &wait.goal;
        if !outcome.is_change() {
            return self.until_ready(resource, object, &|live| goal.verdict(live)).await;
        }
        let may_get_status = goal.usable && goal.unreported_status.is_none() && !self.engine.task.check_mode;
        let with_status = if may_get_status { self.until_first_status(resource, object).await } else { None };
        let written = with_status.as_ref().unwrap_or(object);
        let waited = self.until_ready(resource, written, &|live| goal.verdict_since(written, live)).await;
        Waited { latest: waited.latest.or(with_status), ..waited }
    }

    /// Waits until `verdict` finds `object`, which the task wants to stay, ready. Check mode does not wait.
    pub(crate) async fn until_ready(
        &self,
        resource: &Rc<Resource>,
        object: &Value,
        verdict: &dyn Fn(&Value) -> Verdict,
    ) -> Waited {
        if object.is_terminating() {
            return self.failed(anyhow!("{}: {BEING_DELETED}, and {}", object.id(), why_it_stays(object)));
        }
        if self.engine.task.check_mode || verdict(object) == Verdict::Ready {
            return self.at_once();
        }
        let judge = |objects: &[Value]| match objects.first() {
            Some(live) => (verdict_after_write(object, live, verdict), Some(0)),
            None => (Verdict::Waiting(MISSING.into()), None),
        };
        self.follow_one(resource, object, &judge).await
    }

    /// Waits until `job`, which the task has just created, has completed or failed. It shows no progress, which is the
    /// log's to do.
    pub(crate) async fn until_job_ends(&self, resource: &Rc<Resource>, job: &Value) -> Waited {
        let address = match Address::of(resource, job).with_context(|| cannot_wait(&job.id())) {
            Ok(address) => address,
            Err(error) => return self.failed(error),
        };
        let judge = |objects: &[Value]| match objects.iter().position(|live| live.uid() == job.uid()) {
            Some(index) => (self.wait.goal.verdict(&objects[index]), Some(index)),
            None => (Verdict::Failed("it was deleted before it was seen to end".into()), None),
        };
        let is_over = |objects: &[Value], _: WatchUpdate| !matches!(judge(objects), (Verdict::Waiting(_), _));
        let QueryWaited { objects, error, seconds, .. } =
            self.follow(&Query::Named(address), &job.id(), &is_over, &judge).await;
        Waited { seconds, latest: objects.into_iter().flatten().find(|live| live.uid() == job.uid()), error }
    }

    /// Waits until `object` is gone. Another object that has taken its name does not count.
    pub(crate) async fn until_gone(&self, resource: &Rc<Resource>, object: &Value) -> Waited {
        let judge = |objects: &[Value]| match objects.iter().position(|live| live.uid() == object.uid()) {
            Some(index) => (Verdict::Waiting(why_it_stays(&objects[index])), Some(index)),
            None => (Verdict::Ready, None),
        };
        Waited { latest: None, ..self.follow_one(resource, object, &judge).await }
    }

    /// Gives the controller of a custom resource that was just written a moment to write its first status, and returns
    /// the object that has it.
    async fn until_first_status(&self, resource: &Rc<Resource>, object: &Value) -> Option<Value> {
        if has_status(object) || Type::of(object).is_some() || !resource.has_subresource("status") {
            return None;
        }
        let query = Query::Named(Address::of(resource, object).ok()?);
        let limits = WaitLimits { deadline: self.began + self.wait.timeout.min(FIRST_STATUS), poll: self.wait.poll };
        let followed = self.engine.cluster.follow(&query, limits, &|objects| objects.iter().all(has_status)).await;
        let latest = followed.ok().and_then(|followed| followed.objects?.pop()).filter(has_status);
        if latest.is_none() {
            self.engine.task.warn(format!("{} has been given no status, so it counts as ready.", object.id()));
        }
        latest
    }

    async fn follow_one(
        &self,
        resource: &Rc<Resource>,
        object: &Value,
        judge: &dyn Fn(&[Value]) -> Judgement,
    ) -> Waited {
        let address = match Address::of(resource, object).with_context(|| cannot_wait(&object.id())) {
            Ok(address) => address,
            Err(error) => return self.failed(error),
        };
        let QueryWaited { objects, error, seconds, .. } =
            self.follow_showing(&Query::Named(address), &object.id(), judge).await;
        Waited { seconds, latest: objects.into_iter().flatten().next(), error }
    }
}
