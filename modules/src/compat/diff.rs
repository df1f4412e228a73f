//! The `diff` of one object.

use manifest::field_path::HiddenFields;
use manifest::{Object, ObjectId};
use plan::change::{masked, sides};
use raw_module::Diff;
use reconcile::{Change, Outcome};
use serde_json::{Value, json};
use task::Task;

use super::changed_fields::changed_fields;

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
///
/// Its sides are YAML, except for a task that came through the switch: that gets kubernetes.core's dictionaries.
pub fn diff(id: ObjectId, before: Option<&Value>, after: Option<&Value>, hidden: &HiddenFields, task: &Task) -> Value {
    if !task.context().switched {
        let (before, after) = sides(before, after, hidden);
        return json!(Diff::new(id, before, after));
    }
    let side = |object: Option<&Value>, other, label| {
        object.map_or_else(|| json!({}), |object| masked(object.clone(), other, label, hidden))
    };
    let (before, after) = changed_fields(&id.kind, &side(before, after, "before"), &side(after, before, "after"));
    json!({"before": before, "after": after, "before_header": id.to_string(), "after_header": id.to_string()})
}
