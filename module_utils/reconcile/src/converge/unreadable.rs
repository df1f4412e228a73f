//! Objects that RBAC lets the account create or delete, and not read. kubectl needs no more than that either.

use anyhow::Result;
use cluster::{DeleteParams, Write};
use manifest::Object;
use serde_json::{Value, json};

use super::refusal;
use super::subject::Subject;
use crate::engine::Engine;
use crate::intent::Intent;
use crate::outcome::Outcome;
use crate::write::{Guard, Planned, deletion, write_once};

/// Whether `error` is the server's refusal of a read.
pub fn is_forbidden(error: &anyhow::Error) -> bool {
    error.downcast_ref::<cluster::Error>().is_some_and(cluster::Error::is_forbidden)
}

/// The outcome of a creation that failed with `error`, if that says that the object is there already.
pub fn found_by_creating(subject: &Subject, error: &cluster::Error) -> Option<Outcome> {
    // A server-side apply that may only create answers with a conflict.
    if subject.has_generated_name || !(error.is_already_exists() || error.is_conflict()) {
        return None;
    }
    Some(if error.may_have_applied {
        Outcome::Created(identity(subject))
    } else {
        Outcome::Unchanged(identity(subject))
    })
}

/// Deletes whatever has the subject's name.
pub async fn delete(engine: &Engine, intent: &Intent, subject: &Subject<'_>, params: &DeleteParams) -> Result<Outcome> {
    let given = params.preconditions.clone().unwrap_or_default();
    let planned = Planned::new(Write::Delete(deletion::with_dependents(params, &Value::Null)), Guard::Given(given));
    match write_once(engine, &subject.address()?, planned, None).await {
        Ok(answer) => Ok(Outcome::Deleted { before: identity(subject), answer: Some(answer) }),
        Err(error) if !error.is_not_found() => Err(refusal::explain(engine, intent, &subject.desired, true, error)),
        Err(error) if error.may_have_applied => Ok(Outcome::Deleted { before: identity(subject), answer: None }),
        Err(_) => Ok(Outcome::Absent),
    }
}

/// Whether `outcome` is the deletion of an unreadable object, and its answer says that the object is gone. No wait
/// could find that out.
pub fn is_gone(outcome: &Outcome) -> bool {
    let Outcome::Deleted { before, answer } = outcome else { return false };
    // Only an object that was never read has no uid. One that is still terminating is itself the answer.
    before.uid().is_empty() && answer.as_ref().is_none_or(|answer| answer.kind() == "Status")
}

/// The object's type, name and namespace, which is all that is known of it.
fn identity(Subject { desired, .. }: &Subject) -> Value {
    let mut known =
        json!({"apiVersion": desired.api_version(), "kind": desired.kind(), "metadata": {"name": desired.name()}});
    if !desired.namespace().is_empty() {
        known.set_meta("namespace", desired.namespace());
    }
    known
}
