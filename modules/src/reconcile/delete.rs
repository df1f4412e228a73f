//! Deletes one object.

use cluster::Result;
use manifest::Object;
use serde_json::{Value, json};

use super::converge::Transition;
use super::{Reconciler, Subject};
use crate::options::delete::{DeleteOptions, Preconditions};
use crate::outcome::{Method, Outcome};

impl Reconciler<'_> {
    /// One attempt to delete `live`. Returns the server's answer; `None` if no deletion is due.
    ///
    /// `attempted` is the object of an earlier attempt whose answer was lost: its successor is not ours to delete.
    pub(super) async fn delete(
        &self,
        subject: &Subject,
        live: Option<&Value>,
        attempted: Option<&Value>,
    ) -> Result<Option<Value>> {
        let Some(live) = live else { return Ok(None) };
        let under_way = live.is_terminating() && self.intent.delete == DeleteOptions::default();
        if under_way || attempted.is_some_and(|attempted| attempted.meta("uid") != live.meta("uid")) {
            return Ok(None);
        }
        if !subject.served {
            return Ok(Some(live.clone()));
        }
        let mut options = self.intent.delete.clone();
        let uid = Some(live.meta("uid").to_owned()).filter(|uid| !uid.is_empty());
        options.preconditions.get_or_insert(Preconditions { uid, resource_version: None });
        let path = subject.resource.path(live.namespace(), live.name())?;
        let options = std::mem::take(json!(options).mapping_at(&[]));
        Ok(Some(self.cluster.delete(&path, options).await?.body))
    }

    pub(super) fn report_deletion(
        &self,
        subject: &Subject,
        Transition { before, answer, live }: Transition,
    ) -> Outcome {
        if subject.desired.name().is_empty() {
            self.task.warn(format!(
                "{}: nothing is deleted without a name, label_selectors or delete_all.",
                subject.desired.id()
            ));
        }
        let grace = |object: &Value| object["metadata"]["deletionGracePeriodSeconds"].as_i64();
        let hastened = |before: &Value| answer.as_ref().is_some_and(|answer| grace(answer) != grace(before));
        let changed = before.as_ref().is_some_and(|before| !before.is_terminating() || hastened(before));
        let mut outcome = Outcome { changed, method: Some(Method::Delete), ..Outcome::unchanged(answer.or(live)) };
        outcome.show_diff(self.task, before.as_ref(), None, &self.intent.hidden);
        match before {
            Some(before) if self.task.check_mode => self.forecast.record(before.id(), None),
            Some(before) => {
                self.reads.outdate();
                self.to_await.borrow_mut().insert(subject.index, (subject.resource.clone(), Some(before)));
            }
            None => {}
        }
        outcome
    }
}
