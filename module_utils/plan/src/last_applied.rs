//! The annotation by which `apply` knows what it set before. kubectl and kubernetes.core read and write the same one.

use manifest::schema::Type;
use manifest::{LAST_APPLIED, Object, canonical, coerce, secret};
use serde_json::Value;

use crate::lists::{self, ListKey};

/// The server's limit on all of an object's annotations, less room for those that controllers add.
const ROOM: usize = (256 << 10) - 1024;
const ANNOTATIONS: [&str; 2] = ["metadata", "annotations"];

/// What was last applied to `live`, in the form that desired objects have; null where nothing was.
pub(crate) fn read(live: &Value) -> Value {
    let mut last = recorded(live);
    secret::fold_string_data(&mut last);
    last
}

fn recorded(live: &Value) -> Value {
    let stored = live["metadata"]["annotations"][LAST_APPLIED].as_str();
    let Some(mut last) = stored.and_then(|text| serde_json::from_str(text).ok()).filter(Value::is_object) else {
        return Value::Null;
    };
    if let Some(known) = Type::of(live) {
        coerce::integers(&mut last, known);
    }
    tidy(&mut last);
    last
}

/// Drops what differs between the tools that write the annotation, and means nothing.
fn tidy(object: &mut Value) {
    object.remove_at(&["metadata", "annotations", LAST_APPLIED]);
    object.remove_at(&["metadata", "creationTimestamp"]);
    let annotations = &object["metadata"]["annotations"];
    if annotations.is_null() || annotations.as_object().is_some_and(|entries| entries.is_empty()) {
        object.remove_at(&ANNOTATIONS);
    }
}

/// kubernetes.core records the task's namespace even for a kind that has none.
fn without_namespace(mut record: Value) -> Value {
    record.remove_at(&["metadata", "namespace"]);
    record
}

/// `desired`, with a record of itself in the annotation.
pub(crate) fn annotate(desired: &Value, live: &Value) -> Value {
    let mut annotated = desired.clone();
    tidy(&mut annotated);
    let others = |object: &Value| -> usize {
        let entries = object["metadata"]["annotations"].as_object().into_iter().flatten();
        entries
            .filter(|(key, _)| *key != LAST_APPLIED)
            .map(|(key, value)| key.len() + manifest::text(value).len())
            .sum()
    };
    let room = ROOM.saturating_sub(others(&annotated).max(others(live)));
    let fitting = |record: &Value| Some(canonical::to_json(record)).filter(|text| text.len() <= room);
    let record = if without_namespace(recorded(live)) == without_namespace(annotated.clone()) {
        // Rewriting another tool's spelling of the same record would report a change.
        live["metadata"]["annotations"][LAST_APPLIED].as_str().map(str::to_owned)
    } else {
        fitting(&annotated).or_else(|| fitting(&outline_object(&annotated)))
    };
    annotated.mapping_at(&ANNOTATIONS).insert(LAST_APPLIED.into(), record.into());
    annotated
}

/// The object's keys without its values: all that a later `apply` needs in order to remove a field.
fn outline_object(object: &Value) -> Value {
    let mut outlined = outline(object, Type::of(object), None);
    for field in ["apiVersion", "kind"] {
        outlined[field] = object[field].clone();
    }
    outlined.set_meta("name", object.name());
    outlined
}

fn outline(value: &Value, known: Option<Type>, list_key: Option<ListKey>) -> Value {
    match (value, list_key) {
        (Value::Object(entries), _) => {
            let member = |key: &str, member: &Value| match list_key {
                Some(list_key) if list_key.keeps(key) => member.clone(),
                _ => outline(
                    member,
                    known.and_then(|known| known.field(key)),
                    lists::key_of(known.map_or("", Type::name), key),
                ),
            };
            entries.iter().map(|(key, value)| (key.clone(), member(key, value))).collect()
        }
        (Value::Array(members), Some(_)) => {
            members.iter().map(|member| outline(member, known.and_then(Type::item), list_key)).collect()
        }
        (Value::Array(_), None) => Value::Array(Vec::new()),
        (Value::String(_), None) => "".into(),
        _ => value.clone(),
    }
}
