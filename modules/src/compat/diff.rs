//! The `diff` of one object.

use manifest::field_path::HiddenFields;
use manifest::{Object, ObjectId};
use raw_module::{Diff, Task};
use reconcile::{Change, Outcome};
use serde_json::{Value, json};

/// An object that was looked at and not changed has an empty diff, and one that was never looked at has none.
pub fn diff_of(outcome: &Outcome, hidden: &HiddenFields, task: &Task) -> Option<Value> {
    match outcome {
        Outcome::Created(after) => Some(diff(after.id(), None, Some(after), hidden, task)),
        Outcome::Updated(Change { before, after }) | Outcome::Recreated(Change { before, after }) => {
            Some(diff(after.id(), Some(before), Some(after), hidden, task))
        }
        Outcome::Deleted { before, .. } => Some(diff(before.id(), Some(before), None, hidden, task)),
        Outcome::Scaled { object, field, from, to } => {
            let metadata = json!({"name": object.name(), "namespace": object.namespace()});
            let with = |count| json!({"kind": object.kind(), "metadata": metadata, "spec": {*field: count}});
            Some(diff(object.id(), Some(&with(from)), Some(&with(to)), hidden, task))
        }
        Outcome::Unchanged(_) | Outcome::Terminating(_) | Outcome::Absent => Some(json!({})),
        Outcome::Skipped(_) | Outcome::NotRecreated { .. } | Outcome::Unsure(_) | Outcome::Failed(_) => None,
    }
}

/// The change between two versions of the object `id`, as `--diff` shows it.
pub fn diff(id: ObjectId, before: Option<&Value>, after: Option<&Value>, hidden: &HiddenFields, _task: &Task) -> Value {
    let (before, after) = plan::change::sides(before, after, hidden);
    json!(Diff::new(id, before, after))
}
