//! Follows objects until they are ready, or gone.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Error};
use cluster::{Address, Query, Resource, WaitLimits};
use manifest::schema::Type;
use manifest::{Object, ObjectId};
use plan::ready::{Goal, Verdict};
use serde_json::Value;
use tokio::time::Instant;

use super::diagnosis::Diagnosis;
use crate::engine::Engine;
use crate::outcome::Waited;

/// How long a new custom resource is given to get a status. Without one it cannot be told from a kind that has none.
const FIRST_STATUS: Duration = Duration::from_secs(10);

/// What a task waits for, and how long.
#[derive(Clone)]
pub struct Wait {
    /// What makes an object ready.
    pub goal: Goal,
    /// When to give up.
    pub timeout: Duration,
    /// The pause between polls, for an account that may not watch.
    pub poll: Duration,
}

impl Wait {
    /// With both times in seconds.
    pub fn new(goal: Goal, timeout: u32, poll: u32) -> Self {
        Self { goal, timeout: Duration::from_secs(timeout.into()), poll: Duration::from_secs(poll.into()) }
    }
}

/// A wait whose objects did not get there.
#[derive(Debug)]
pub struct WaitError {
    message: String,
    /// What was found out about the object at fault.
    pub diagnosis: Option<Diagnosis>,
}

impl fmt::Display for WaitError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for WaitError {}

/// How the wait for the objects of a query ended.
pub struct Followed {
    /// The objects as last seen; `None` if they never were.
    pub objects: Option<Vec<Value>>,
    /// Why they did not get there.
    pub error: Option<Error>,
    /// How long the waiting took, without the diagnosis.
    seconds: u64,
}

/// The verdict on several objects, and the index of the one that it comes from.
type Judgement = (Verdict, Option<usize>);

/// One wait, under way.
pub struct Waiter<'a> {
    /// Where the objects are.
    pub engine: &'a Engine,
    /// What is waited for.
    pub wait: &'a Wait,
    /// The time from which the timeout counts.
    pub began: Instant,
    /// How the message of a timeout ends. Each module has kubernetes.core's words here, and playbooks match on them.
    pub timed_out: &'a str,
}

impl Waiter<'_> {
    /// Waits until `query` finds an object, and all that it finds meet the goal. `subject` names them in a failure.
    pub async fn until_all_ready(&self, query: &Query, subject: &ObjectId) -> Followed {
        // Each event of a watch has all the objects judged, and it has changed only one of them.
        let by_uid = RefCell::new(HashMap::<String, (String, Verdict)>::new());
        let verdict = |object: &Value| {
            let mut by_uid = by_uid.borrow_mut();
            if let Some((version, verdict)) = by_uid.get(object.uid())
                && version == object.resource_version()
            {
                return verdict.clone();
            }
            let verdict = self.verdict_in(subject, object);
            if !object.uid().is_empty() && !object.resource_version().is_empty() {
                by_uid.insert(object.uid().into(), (object.resource_version().into(), verdict.clone()));
            }
            verdict
        };
        self.follow(query, subject, &|objects| worst(objects.iter().map(&verdict))).await
    }

    fn verdict_in(&self, subject: &ObjectId, object: &Value) -> Verdict {
        // Of the Pods that a selector finds, one that ends will be replaced.
        let is_replaceable = subject.name.is_empty() && object.kind() == "Pod";
        if is_replaceable && object.is_terminating() {
            return Verdict::Waiting("it is being deleted".into());
        }
        match self.wait.goal.verdict(object) {
            Verdict::Failed(why) if is_replaceable => Verdict::Waiting(why),
            verdict => verdict,
        }
    }

    /// Waits until `verdict` finds `object` ready.
    pub(crate) async fn until_ready(
        &self,
        resource: &Rc<Resource>,
        object: &Value,
        verdict: &dyn Fn(&Value) -> Verdict,
    ) -> Waited {
        if verdict(object) == Verdict::Ready {
            return self.at_once();
        }
        let judge = |objects: &[Value]| match objects.first() {
            Some(live) => (verdict(live), Some(0)),
            None => (Verdict::Waiting("it does not exist".into()), None),
        };
        self.follow_one(resource, object, &judge).await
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
    pub(crate) async fn until_first_status(&self, resource: &Rc<Resource>, object: &Value) -> Option<Value> {
        let has_status = |object: &Value| object["status"].as_object().is_some_and(|status| !status.is_empty());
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

    /// The end of a wait that had nothing to wait for.
    pub(crate) fn at_once(&self) -> Waited {
        Waited { seconds: self.began.elapsed().as_secs(), ..Waited::default() }
    }

    async fn follow_one(
        &self,
        resource: &Rc<Resource>,
        object: &Value,
        judge: &dyn Fn(&[Value]) -> Judgement,
    ) -> Waited {
        let address = match Address::of(resource, object).with_context(|| cannot_wait(&object.id())) {
            Ok(address) => address,
            Err(error) => return Waited { error: Some(error), ..self.at_once() },
        };
        let Followed { objects, error, seconds } = self.follow(&Query::Named(address), &object.id(), judge).await;
        Waited { seconds, latest: objects.into_iter().flatten().next(), error }
    }

    /// Follows `query` until `judge` has a final verdict, or the time is up.
    async fn follow(&self, query: &Query, subject: &ObjectId, judge: &dyn Fn(&[Value]) -> Judgement) -> Followed {
        let limits = WaitLimits { deadline: self.began + self.wait.timeout, poll: self.wait.poll };
        let done = |objects: &[Value]| {
            let (Verdict::Waiting(state), at_fault) = judge(objects) else { return true };
            self.engine
                .task
                .progress(|| format!("{}: {state}", at_fault.map_or(subject.clone(), |index| objects[index].id())));
            false
        };
        let followed = self.engine.cluster.follow(query, limits, &done).await;
        let seconds = self.began.elapsed().as_secs();
        match followed.with_context(|| cannot_wait(subject)) {
            Ok(followed) => {
                let error = self.explain(&followed, subject, seconds, judge).await;
                Followed { objects: followed.objects, error: error.map(Error::new), seconds }
            }
            Err(error) => Followed { objects: None, error: Some(error), seconds },
        }
    }

    /// `None` if the objects are ready.
    async fn explain(
        &self,
        followed: &cluster::Followed,
        subject: &ObjectId,
        seconds: u64,
        judge: &dyn Fn(&[Value]) -> Judgement,
    ) -> Option<WaitError> {
        let (verdict, at_fault) = match &followed.objects {
            Some(objects) => {
                let (verdict, index) = judge(objects);
                (verdict, index.map(|index| &objects[index]))
            }
            None => (Verdict::Waiting("it could not be read".into()), None),
        };
        let (state, has_timed_out) = match verdict {
            Verdict::Ready => return None,
            Verdict::Failed(why) => (why, false),
            Verdict::Waiting(state) => (state, true),
        };
        let mut message = format!("{}: {state}", at_fault.map_or(subject.clone(), Object::id));
        if has_timed_out {
            message += &format!(" after {seconds} s");
        }
        let mut diagnosis = None;
        if let Some(outage) = &followed.outage {
            // A server that does not answer cannot be asked for the cause either.
            message += &format!("; {outage}");
        } else if let Some(object) = at_fault {
            let found = diagnosis.insert(Diagnosis::of(self.engine, object, &state).await);
            if !found.cause.is_empty() {
                message += &format!("; {}", found.cause);
            }
        }
        if has_timed_out {
            message += &format!(". {}", self.timed_out);
        }
        Some(WaitError { message, diagnosis })
    }
}

fn cannot_wait(subject: &ObjectId) -> String {
    format!("{subject}: Failed to wait")
}

/// The first failure among `verdicts`, or else the first that is still waiting.
fn worst(verdicts: impl ExactSizeIterator<Item = Verdict>) -> Judgement {
    if verdicts.len() == 0 {
        return (Verdict::Waiting("nothing matches".into()), None);
    }
    let unready = verdicts.enumerate().filter(|(_, verdict)| *verdict != Verdict::Ready);
    match unready.min_by_key(|(_, verdict)| !matches!(verdict, Verdict::Failed(_))) {
        Some((index, verdict)) => (verdict, Some(index)),
        None => (Verdict::Ready, None),
    }
}

fn why_it_stays(object: &Value) -> String {
    let finalizers = object.finalizers();
    if finalizers.is_empty() {
        "it still exists".into()
    } else {
        format!("it is still held by the finalizer {}", finalizers.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_outranks_a_wait_and_nothing_is_not_ready() {
        let (waiting, failed) = (Verdict::Waiting("soon".into()), Verdict::Failed("never".into()));
        let of = |verdicts: &[&Verdict]| worst(verdicts.iter().copied().cloned());
        assert_eq!(of(&[&Verdict::Ready, &waiting, &failed, &failed]), (failed.clone(), Some(2)));
        assert_eq!(of(&[&Verdict::Ready, &waiting]), (waiting.clone(), Some(1)));
        assert_eq!(of(&[&Verdict::Ready]), (Verdict::Ready, None));
        assert_eq!(of(&[]), (Verdict::Waiting("nothing matches".into()), None));
    }
}
