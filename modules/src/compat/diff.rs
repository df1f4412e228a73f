//! The `diff` of one object.

use manifest::field_path::HiddenFields;
use manifest::{Object, ObjectId};
use plan::change::{masked, sides};
use raw_module::Diff;
use reconcile::{Change, Outcome};
use serde_json::{Value, json};
use task::Task;

use super::changed_fields::changed_fields;

/// The diff for an `outcome`. It is empty for an object that was read and left alone, and `None` for one that was
/// skipped or failed.
pub fn diff_of(outcome: &Outcome, hidden: &HiddenFields, task: &Task) -> Option<Value> {
    match outcome {
        Outcome::Created(after) => Some(diff(after.id(), None, Some(after), hidden, task)),
        Outcome::Updated(Change { before, after }) | Outcome::Recreated(Change { before, after }) => {
            Some(diff(after.id(), Some(before), Some(after), hidden, task))
        }
        Outcome::Deleted { before, .. } => Some(diff(before.id(), Some(before), None, hidden, task)),
        Outcome::Scaled { object, field, from, to } => {
            let metadata = json!({"name": object.name(), "namespace": object.namespace()});
            let with_count = |count| json!({"kind": object.kind(), "metadata": metadata, "spec": {*field: count}});
            Some(diff(object.id(), Some(&with_count(from)), Some(&with_count(to)), hidden, task))
        }
        Outcome::Unchanged(_) | Outcome::Terminating(_) | Outcome::Absent => Some(json!({})),
        Outcome::Skipped(_) | Outcome::NotRecreated { .. } | Outcome::Unsure(_) | Outcome::Failed(_) => None,
    }
}

/// The change between two versions of the object `id`, as `--diff` shows it.
///
/// `before` and `after` are YAML. A task that names kubernetes.core and was routed here gets that collection's
/// dictionaries of the changed fields.
pub fn diff(id: ObjectId, before: Option<&Value>, after: Option<&Value>, hidden: &HiddenFields, task: &Task) -> Value {
    if !task.context().switched {
        let (before, after) = sides(before, after, hidden);
        return json!(Diff::new(id, before, after));
    }
    let side = |object: Option<&Value>, other, label| match object {
        Some(object) => masked(object.clone(), other, label, hidden),
        None => json!({}),
    };
    let masked_before = side(before, after, "before");
    let masked_after = side(after, before, "after");
    let (before, after) = changed_fields(&id.kind, &masked_before, &masked_after);
    json!({"before": before, "after": after, "before_header": id.to_string(), "after_header": id.to_string()})
}
