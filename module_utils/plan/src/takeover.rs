//! What a server-side apply takes over from a client-side one.
//!
//! The server removes a field only if the manager that applies has owned it, alone. So what a client-side apply set,
//! and the definition no longer has, would stay for ever. kubectl removes it by giving its manager all fields of the
//! client-side one. Our plain patches have the same manager as our applies, so here the applied record says what goes.

use manifest::schema::Type;
use manifest::validate::{Rules, faults};
use manifest::{LAST_APPLIED, Object, items};
use serde_json::{Value, json};

use crate::merge::difference;
use crate::ownership::{self, OwnedFields};
use crate::shared_fields::AppliedPart;
use crate::{last_applied, record};

/// A definition that sets less than one in this many of a record's fields is taken for a part of the object.
const MIN_SHARE_DIVISOR: usize = 3;

/// The record of a client-side apply that a server-side one succeeds.
pub struct Takeover {
    last: Value,
}

impl Takeover {
    /// The takeover by a server-side apply of `desired` to `live`, if `live` has a last-applied record to take over.
    ///
    /// There is none where another tool keeps it, nor where `desired` sets little of what it lists: such an apply adds
    /// to the object or adjusts it, as with one more key or the replicas alone. kubectl would remove all the rest.
    pub fn of(desired: &Value, live: &Value) -> Option<Self> {
        let annotations = OwnedFields::by_client_side(live).field("metadata").field("annotations");
        let has_no_managers = items(&live["metadata"]["managedFields"]).is_empty();
        let is_client_side = last_applied::ANNOTATIONS.iter().any(|name| !annotations.field(name).is_empty());
        if !is_client_side && !has_no_managers {
            return None;
        }
        let last = removable_content(last_applied::read(live));
        if is_later_version(desired, &last) { Some(Self { last }) } else { None }
    }

    /// `applied`, which is the object after the apply, without the record and all that only the record has. `None` if
    /// that would lack a field that the `schema` requires: `desired` is then only a part of the object.
    pub fn completed(&self, desired: &Value, applied: &Value, schema: Option<Type>) -> Option<Value> {
        let mut completed = applied.clone();
        // The applier is among the others, so what it has just applied stays.
        let whole = AppliedPart::whole(applied, &self.last, OwnedFields::by_others(applied));
        // `metadata` is handled apart, since it must stay even if nobody owns a field of it.
        let mut metadata = completed["metadata"].take();
        whole.field("metadata").remove_unowned(&mut metadata);
        whole.remove_unowned(&mut completed);
        completed["metadata"] = metadata;
        restore_empty(&mut completed, desired, applied);
        if desired["metadata"]["annotations"][LAST_APPLIED].is_null() {
            record::remove(&mut completed, &last_applied::ANNOTATIONS);
        }
        let Some(schema) = schema else { return Some(completed) };
        let fault_count = |object| faults(object, schema, Rules { unknown_fields: false, missing_fields: true }).len();
        if fault_count(&completed) <= fault_count(applied) { Some(completed) } else { None }
    }
}

/// The merge patch that leaves `manager` the only owner of what it has `applied`, and after a takeover makes it the
/// `completed` object. `None` where there is nothing to do.
pub fn patch(applied: &Value, completed: Option<&Value>, manager: &str) -> Option<Value> {
    let mut patch = completed.and_then(|completed| difference(applied, completed));
    if let Some(entries) = ownership::transferred_to(applied, manager) {
        patch.get_or_insert(json!({})).set_meta("managedFields", entries);
    }
    patch
}

/// Puts back the empty lists of `desired`, and the mappings around them. The server records no owner of those.
fn restore_empty(completed: &mut Value, desired: &Value, applied: &Value) {
    let (Value::Object(entries), Value::Object(wanted)) = (completed, desired) else { return };
    for (key, member) in wanted.iter().filter(|(key, _)| applied.get(key).is_some()) {
        match member {
            Value::Array(list) if list.is_empty() => {
                entries.entry(key).or_insert(json!([]));
            }
            Value::Object(_) => restore_empty(entries.entry(key).or_insert(json!({})), member, &applied[key]),
            _ => {}
        }
    }
}

/// A record without what no manager owns, and no write can remove.
fn removable_content(mut last: Value) -> Value {
    for field in ["apiVersion", "kind", "status"] {
        last.remove_at(&[field]);
    }
    if let Some(Value::Object(metadata)) = last.get_mut("metadata") {
        metadata.retain(|key, _| matches!(key.as_str(), "labels" | "annotations" | "finalizers" | "ownerReferences"));
    }
    last
}

/// Whether `desired` sets enough of the fields of `last` to be a later version of it. Common labels show nothing where
/// there is more than labels, and neither does a Secret's type.
fn is_later_version(desired: &Value, last: &Value) -> bool {
    let mut compared = last.clone();
    compared.remove_at(&["type"]);
    compared.remove_at(&["metadata"]);
    if common_fields(&compared, &compared) == 0 {
        compared = json!({"metadata": last["metadata"]});
    }
    common_fields(&compared, desired) * MIN_SHARE_DIVISOR >= common_fields(&compared, &compared)
}

/// How many of the values in `one` have a counterpart in `other`. A list counts as one.
fn common_fields(one: &Value, other: &Value) -> usize {
    match one {
        Value::Object(entries) => entries.iter().map(|(key, member)| common_fields(member, &other[key])).sum(),
        Value::Null => 0,
        _ => usize::from(!other.is_null()),
    }
}
