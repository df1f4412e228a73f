//! What every wait shares: following a query until a deadline, and explaining how that ended.

use anyhow::{Context, Error};
use cluster::{Query, WaitLimits, WatchUpdate};
use manifest::{Object, ObjectId};
use plan::ready::Verdict;
use serde_json::Value;
use tokio::time::Instant;

use super::diagnosis::Diagnosis;
use super::error::WaitError;
use super::options::Wait;
use super::verdicts::Judgement;
use crate::engine::Engine;
use crate::outcome::Waited;

/// How the wait for the objects of a query ended.
pub struct QueryWaited {
    /// The objects as last seen; `None` if they never were.
    pub objects: Option<Vec<Value>>,
    /// Why the objects did not become ready.
    pub error: Option<Error>,
    /// Whether the objects could not be read at the end, so that `objects` may be out of date.
    pub has_outage: bool,
    /// Whether check mode did not wait, since only a real run would bring the objects.
    pub is_foreseen: bool,
    /// How long the waiting took, without the diagnosis.
    pub(super) seconds: u64,
}

impl QueryWaited {
    /// The end of a wait that check mode does not make.
    pub(super) fn foreseen(objects: Vec<Value>) -> Self {
        Self { objects: Some(objects), error: None, has_outage: false, is_foreseen: true, seconds: 0 }
    }

    /// The end of a wait whose objects cannot be followed at all.
    pub(super) fn unreadable(error: Error, seconds: u64) -> Self {
        Self { objects: None, error: Some(error), has_outage: true, is_foreseen: false, seconds }
    }
}

/// One wait, under way.
pub struct Waiter<'a> {
    /// The connection to the cluster of the objects.
    pub engine: &'a Engine,
    /// What is waited for, and how long.
    pub wait: &'a Wait,
    /// The time from which the timeout counts.
    pub began: Instant,
    /// How the message of a timeout ends. Each module has kubernetes.core's words here, and playbooks match on them.
    pub timed_out: &'a str,
}

impl Waiter<'_> {
    /// The end of a wait that had nothing to wait for.
    pub(crate) fn at_once(&self) -> Waited {
        Waited { seconds: self.began.elapsed().as_secs(), ..Waited::default() }
    }

    /// The end of a wait that cannot begin.
    pub(crate) fn failed(&self, error: Error) -> Waited {
        Waited { error: Some(error), ..self.at_once() }
    }

    /// Shows the `state` of the object `id` as the task's progress.
    pub(super) fn show(&self, id: &ObjectId, state: &str) {
        self.engine.task.progress(|| format!("{id}: {state}"));
    }

    /// Follows `query` until `judge` waits no longer, and shows each state as the task's progress.
    pub(super) async fn follow_showing(
        &self,
        query: &Query,
        subject: &ObjectId,
        judge: &dyn Fn(&[Value]) -> Judgement,
    ) -> QueryWaited {
        let is_over = |objects: &[Value], _: WatchUpdate| {
            let (Verdict::Waiting(state), at_fault) = judge(objects) else { return true };
            self.show(&at_fault.map_or(subject.clone(), |index| objects[index].id()), &state);
            false
        };
        self.follow(query, subject, &is_over, judge).await
    }

    /// Follows `query` until it `is_over`, or the time is up, and then has `judge` say how it stands.
    pub(super) async fn follow(
        &self,
        query: &Query,
        subject: &ObjectId,
        is_over: &dyn Fn(&[Value], WatchUpdate) -> bool,
        judge: &dyn Fn(&[Value]) -> Judgement,
    ) -> QueryWaited {
        let limits = WaitLimits { deadline: self.began + self.wait.timeout, poll: self.wait.poll };
        let followed = self.engine.cluster.follow_updates(query, limits, is_over).await;
        let seconds = self.began.elapsed().as_secs();
        match followed.with_context(|| cannot_wait(subject)) {
            Ok(followed) => {
                let error = self.explain(&followed, subject, seconds, judge).await;
                let has_outage = followed.outage.is_some();
                QueryWaited {
                    objects: followed.objects,
                    error: error.map(Error::new),
                    has_outage,
                    is_foreseen: false,
                    seconds,
                }
            }
            Err(error) => QueryWaited::unreadable(error, seconds),
        }
    }

    /// The failure of a wait that ended as `followed`; `None` if the objects are ready.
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
        let (cause, diagnosis) = match (&followed.outage, at_fault) {
            // A server that does not answer cannot be asked for the cause either.
            (Some(outage), _) => (outage.to_string(), None),
            (None, Some(object)) => {
                let diagnosis = Diagnosis::of(self.engine, object, &state).await;
                (diagnosis.cause.clone(), Some(diagnosis))
            }
            (None, None) => (String::new(), None),
        };
        let state = if has_timed_out { format!("{state} after {seconds} s. {}", self.timed_out) } else { state };
        let id = at_fault.map_or(subject.clone(), Object::id);
        Some(WaitError::new(&id, &cause, &state, diagnosis))
    }
}

/// What an error begins with when the objects cannot be followed at all.
pub(super) fn cannot_wait(subject: &ObjectId) -> String {
    format!("{subject}: Failed to wait")
}
