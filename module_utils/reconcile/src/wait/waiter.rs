//! Follows objects until they are ready, or gone.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Error, anyhow};
use cluster::{Address, News, Query, Resource, WaitLimits};
use manifest::schema::Type;
use manifest::{Object, ObjectId};
use plan::ready::{Goal, Verdict, condition, has_status};
use serde_json::Value;
use tokio::time::Instant;

use super::diagnosis::Diagnosis;
use crate::engine::Engine;
use crate::outcome::{Outcome, Waited};

/// How long a new custom resource is given to get a status, where its kind has one and does not show it.
const FIRST_STATUS: Duration = Duration::from_secs(10);
const NOTHING: &str = "nothing matches";
const BEING_DELETED: &str = "it is being deleted";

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

    /// The same wait for objects of `resource`. One until they are usable needs a status, if their kind shows one.
    async fn for_kind(&self, engine: &Engine, resource: &Resource) -> Self {
        let mut wait = self.clone();
        if wait.goal.usable
            && let Some(schema) = engine.schemas.fetch(&engine.cluster, resource).await
            && schema.shows_status()
        {
            let default = schema.root().field("status").map(|status| status.keyword("default").clone());
            wait.goal.unreported_status = Some(default.unwrap_or_default());
        }
        wait
    }
}

/// A wait whose objects did not get there.
#[derive(Debug)]
pub struct WaitError {
    message: String,
    /// What was found out about the object at fault.
    pub diagnosis: Option<Diagnosis>,
}

impl WaitError {
    /// The `cause`, which may be empty, comes before the `state` that it has led to.
    pub(super) fn new(id: &ObjectId, cause: &str, state: &str, diagnosis: Option<Diagnosis>) -> Self {
        let separator = if cause.is_empty() { "" } else { "; " };
        Self { message: format!("{id}: {cause}{separator}{state}"), diagnosis }
    }

    /// Whether the diagnosis has found a reason.
    pub fn has_cause(&self) -> bool {
        self.diagnosis.as_ref().is_some_and(|diagnosis| !diagnosis.cause.is_empty())
    }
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
    /// Whether a fault kept them from view at the end, so that they may be otherwise by now.
    pub has_outage: bool,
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
        let wait = &self.wait.for_kind(self.engine, query.resource()).await;
        Waiter { wait, ..*self }.follow_all(query, subject).await
    }

    async fn follow_all(&self, query: &Query, subject: &ObjectId) -> Followed {
        // Each event of a watch changes one object, and only that one is judged anew.
        let unready = RefCell::new(BTreeMap::new());
        let is_over = |objects: &[Value], news: News| {
            let mut unready = unready.borrow_mut();
            let changed = match news {
                News::Listed => {
                    unready.clear();
                    objects
                }
                News::Changed(object) => std::slice::from_ref(object),
                News::Gone(object) => {
                    unready.remove(&object.id());
                    &[]
                }
            };
            for object in changed {
                match self.verdict_in(subject, object) {
                    Verdict::Ready => unready.remove(&object.id()),
                    Verdict::Waiting(state) => unready.insert(object.id(), state),
                    Verdict::Failed(_) => return true,
                };
            }
            match unready.first_key_value() {
                Some((id, state)) => self.show(id, state),
                None => self.show(subject, NOTHING),
            }
            unready.is_empty() && !objects.is_empty()
        };
        let judge = |objects: &[Value]| worst(objects.iter().map(|object| self.verdict_in(subject, object)));
        self.follow(query, subject, &is_over, &judge).await
    }

    fn verdict_in(&self, subject: &ObjectId, object: &Value) -> Verdict {
        let (is_named, goal) = (!subject.name.is_empty(), &self.wait.goal);
        // Of the Pods that a selector finds, one that ends will be replaced.
        let is_replaceable = !is_named && object.kind() == "Pod";
        // A condition or a field may well be one that tells of the deletion.
        if object.is_terminating() && (is_replaceable || (is_named && goal.is_plain())) {
            return Verdict::Waiting(BEING_DELETED.into());
        }
        match goal.verdict(object) {
            Verdict::Failed(why) if is_replaceable => Verdict::Waiting(why),
            verdict => verdict,
        }
    }

    /// Waits until `object`, which is what `outcome` left, meets the goal.
    pub(crate) async fn until_goal(&self, resource: &Rc<Resource>, object: &Value, outcome: &Outcome) -> Waited {
        if outcome.lets_go() {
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
            Some(live) => (stays_and(object, live, verdict), Some(0)),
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

    /// The end of a wait that had nothing to wait for.
    pub(crate) fn at_once(&self) -> Waited {
        Waited { seconds: self.began.elapsed().as_secs(), ..Waited::default() }
    }

    /// The end of a wait that cannot begin.
    pub(crate) fn failed(&self, error: Error) -> Waited {
        Waited { error: Some(error), ..self.at_once() }
    }

    fn show(&self, id: &ObjectId, state: &str) {
        self.engine.task.progress(|| format!("{id}: {state}"));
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
        let id = object.id();
        let is_over = |objects: &[Value], _: News| {
            let (Verdict::Waiting(state), _) = judge(objects) else { return true };
            self.show(&id, &state);
            false
        };
        let Followed { objects, error, seconds, .. } = self.follow(&Query::Named(address), &id, &is_over, judge).await;
        Waited { seconds, latest: objects.into_iter().flatten().next(), error }
    }

    /// Follows `query` until it `is_over`, or the time is up, and then has `judge` say how it stands.
    async fn follow(
        &self,
        query: &Query,
        subject: &ObjectId,
        is_over: &dyn Fn(&[Value], News) -> bool,
        judge: &dyn Fn(&[Value]) -> Judgement,
    ) -> Followed {
        let limits = WaitLimits { deadline: self.began + self.wait.timeout, poll: self.wait.poll };
        let followed = self.engine.cluster.follow_news(query, limits, is_over).await;
        let seconds = self.began.elapsed().as_secs();
        match followed.with_context(|| cannot_wait(subject)) {
            Ok(followed) => {
                let error = self.explain(&followed, subject, seconds, judge).await;
                let has_outage = followed.outage.is_some();
                Followed { objects: followed.objects, error: error.map(Error::new), has_outage, seconds }
            }
            Err(error) => Followed { objects: None, error: Some(error), has_outage: true, seconds },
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
        let mut diagnosis = None;
        let cause = match (&followed.outage, at_fault) {
            // A server that does not answer cannot be asked for the cause either.
            (Some(outage), _) => outage.to_string(),
            (None, Some(object)) => diagnosis.insert(Diagnosis::of(self.engine, object, &state).await).cause.clone(),
            (None, None) => String::new(),
        };
        let state = if has_timed_out { format!("{state} after {seconds} s. {}", self.timed_out) } else { state };
        Some(WaitError::new(&at_fault.map_or(subject.clone(), Object::id), &cause, &state, diagnosis))
    }
}

fn cannot_wait(subject: &ObjectId) -> String {
    format!("{subject}: Failed to wait")
}

/// The first failure among `verdicts`, or else the first that is still waiting.
fn worst(verdicts: impl ExactSizeIterator<Item = Verdict>) -> Judgement {
    if verdicts.len() == 0 {
        return (Verdict::Waiting(NOTHING.into()), None);
    }
    let unready = verdicts.enumerate().filter(|(_, verdict)| *verdict != Verdict::Ready);
    match unready.min_by_key(|(_, verdict)| !matches!(verdict, Verdict::Failed(_))) {
        Some((index, verdict)) => (verdict, Some(index)),
        None => (Verdict::Ready, None),
    }
}

/// The `verdict` on `live`, if that is no older than `written` and is not on its way out.
fn stays_and(written: &Value, live: &Value, verdict: &dyn Fn(&Value) -> Verdict) -> Verdict {
    let generation = |object: &Value| object["metadata"]["generation"].as_i64();
    if live.uid() == written.uid() && generation(live) < generation(written) {
        return Verdict::Waiting("the change is not in the server's cache yet".into());
    }
    // What has run to its end may be cleaned up at once.
    let has_ended = live.kind() == "Job" || live["status"]["phase"] == "Succeeded";
    match verdict(live) {
        Verdict::Ready if live.is_terminating() && !has_ended => Verdict::Waiting(BEING_DELETED.into()),
        verdict => verdict,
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
    fn an_older_or_a_dying_version_of_what_was_written_is_not_ready() {
        let version = |kind: &str, generation: i64, deleted: &str| serde_json::json!({"kind": kind, "metadata": {"generation": generation, "deletionTimestamp": deleted}});
        let is_ready = |live| stays_and(&version("Widget", 2, ""), &live, &|_| Verdict::Ready) == Verdict::Ready;
        assert!(is_ready(version("Widget", 2, "")) && is_ready(version("Job", 2, "now")));
        assert!(!is_ready(version("Widget", 1, "")) && !is_ready(version("Widget", 2, "now")));
    }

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
