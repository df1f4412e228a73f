//! Waits for the objects that a query finds, as a task does that only reads.

use std::cell::RefCell;
use std::collections::BTreeMap;

use cluster::{Address, Query, WatchUpdate};
use manifest::{Object, ObjectId};
use plan::ready::Verdict;
use serde_json::Value;

use super::verdicts::{BEING_DELETED, MISSING, NOTHING_MATCHES, why_it_stays, worst};
use super::waiter::{QueryWaited, Waiter};
use crate::preview;

const MOST_NAMED: usize = 5;

impl Waiter<'_> {
    /// Waits until `query` finds an object, and all that it finds meet the goal. `subject` names them in a failure.
    pub async fn until_all_ready(&self, query: &Query, subject: &ObjectId) -> QueryWaited {
        if let Some(objects) = preview::end_of_wait(self.engine, query, subject).await {
            return QueryWaited::foreseen(objects);
        }
        let wait = &self.wait.for_kind(self.engine, query.resource()).await;
        Waiter { wait, ..*self }.follow_all(query, subject).await
    }

    /// Waits until there is an object at `address`, and `verdict` finds it ready.
    pub async fn until_found(&self, address: &Address, verdict: &dyn Fn(&Value) -> Verdict) -> QueryWaited {
        let query = Query::Named(address.clone());
        let id = address.id();
        if let Some(objects) = preview::end_of_wait(self.engine, &query, &id).await {
            return QueryWaited::foreseen(objects);
        }
        let judge = |objects: &[Value]| match objects.first() {
            Some(live) => (verdict(live), Some(0)),
            None => (Verdict::Waiting(MISSING.into()), None),
        };
        self.follow_showing(&query, &id, &judge).await
    }

    /// Waits until `query` finds nothing. Check mode does not wait, since no deletion before it has been stored.
    pub async fn until_none(&self, query: &Query, subject: &ObjectId) -> QueryWaited {
        if self.engine.task.check_mode {
            return match preview::end_of_wait_for_absence(self.engine, query, subject).await {
                Ok(objects) => QueryWaited::foreseen(objects),
                Err(error) => QueryWaited::unreadable(error, 0),
            };
        }
        let judge = |objects: &[Value]| match objects {
            [] => (Verdict::Ready, None),
            [only] => (Verdict::Waiting(why_it_stays(only)), Some(0)),
            [first, others @ ..] => {
                let names: Vec<_> = others.iter().take(MOST_NAMED).map(|other| other.id().to_string()).collect();
                let rest = if others.len() > MOST_NAMED { ", ..." } else { "" };
                let state =
                    format!("{}, beside {} more ({}{rest})", why_it_stays(first), others.len(), names.join(", "));
                (Verdict::Waiting(state), Some(0))
            }
        };
        self.follow_showing(query, subject, &judge).await
    }

    async fn follow_all(&self, query: &Query, subject: &ObjectId) -> QueryWaited {
        // Each event of a watch changes one object, and only that one is judged anew.
        let unready = RefCell::new(BTreeMap::new());
        let is_over = |objects: &[Value], update: WatchUpdate| {
            let mut unready = unready.borrow_mut();
            let changed = match update {
                WatchUpdate::Listed => {
                    unready.clear();
                    objects
                }
                WatchUpdate::Changed(object) => std::slice::from_ref(object),
                WatchUpdate::Deleted(object) => {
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
                None => self.show(subject, NOTHING_MATCHES),
            }
            unready.is_empty() && !objects.is_empty()
        };
        let judge = |objects: &[Value]| worst(objects.iter().map(|object| self.verdict_in(subject, object)));
        self.follow(query, subject, &is_over, &judge).await
    }

    /// The verdict on one of the objects that `subject` names.
    fn verdict_in(&self, subject: &ObjectId, object: &Value) -> Verdict {
        let is_named = !subject.name.is_empty();
        let goal = &self.wait.goal;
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
}
