//! Waits for all the objects that a query finds, as `k8s_info` does.

use std::cell::RefCell;
use std::collections::BTreeMap;

use cluster::{Query, WatchUpdate};
use manifest::{Object, ObjectId};
use plan::ready::Verdict;
use serde_json::Value;

use super::verdicts::{BEING_DELETED, NOTHING_MATCHES, worst};
use super::waiter::{QueryWaited, Waiter};
use crate::preview;

impl Waiter<'_> {
    /// Waits until `query` finds an object, and all that it finds meet the goal. `subject` names them in a failure.
    pub async fn until_all_ready(&self, query: &Query, subject: &ObjectId) -> QueryWaited {
        if let Some(objects) = preview::end_of_wait(self.engine, query, subject).await {
            return QueryWaited {
                objects: Some(objects),
                error: None,
                seconds: 0,
                has_outage: false,
                is_foreseen: true,
            };
        }
        let wait = &self.wait.for_kind(self.engine, query.resource()).await;
        Waiter { wait, ..*self }.follow_all(query, subject).await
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
