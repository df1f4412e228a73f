//! The last-applied annotation, by which `apply` knows what it set before. kubectl and kubernetes.core share it.

use anyhow::{Result, ensure};
use manifest::schema::Type;
use manifest::{LAST_APPLIED, LAST_APPLIED_KEYS, Object, canonical, coerce, secret};
use serde_json::{Map, Value};

use crate::list_key::ListKey;
use crate::record;

/// The annotations that may hold the record. An object has one of them at most.
pub(crate) const ANNOTATIONS: [&str; 2] = [LAST_APPLIED, LAST_APPLIED_KEYS];

/// What was last applied to `live`, in the form that desired objects have; null where nothing was.
pub(crate) fn read(live: &Value) -> Value {
    let mut last = recorded(live);
    secret::fold_string_data(&mut last);
    last
}

/// The record in the annotations of `live`, normalized; null where there is none.
fn recorded(live: &Value) -> Value {
    let stored = ANNOTATIONS.into_iter().find_map(|annotation| record::read(live, annotation));
    let Some(mut last) = stored.filter(Value::is_object) else { return Value::Null };
    if let Some(schema) = Type::of(live) {
        coerce::integers(&mut last, schema);
    }
    normalize(&mut last);
    last
}

/// Drops what differs between the tools that write the annotation, and means nothing.
fn normalize(object: &mut Value) {
    record::remove(object, &ANNOTATIONS);
    object.remove_at(&["metadata", "creationTimestamp"]);
}

/// `record` without its namespace, which kubernetes.core records even for a cluster-scoped kind.
fn without_namespace(mut record: Value) -> Value {
    record.remove_at(&["metadata", "namespace"]);
    record
}

/// `desired`, with a record of `to_record` in one annotation and null in the other.
pub(crate) fn annotate(desired: &Value, to_record: &Value, live: &Value) -> Value {
    let mut to_record = to_record.clone();
    normalize(&mut to_record);
    let recorded = annotation_for(&to_record, live);
    let mut annotated = desired.clone();
    normalize(&mut annotated);
    let annotations = annotated.mapping_at(&["metadata", "annotations"]);
    annotations.extend(ANNOTATIONS.map(|annotation| (annotation.into(), Value::Null)));
    if let Some((annotation, text)) = recorded {
        annotations.insert(annotation.into(), text.into());
    }
    // A new object is sent as it is, and only one that has this annotation needs it removed.
    if annotations[LAST_APPLIED_KEYS].is_null() && live["metadata"]["annotations"][LAST_APPLIED_KEYS].is_null() {
        annotations.remove(LAST_APPLIED_KEYS);
    }
    annotated
}

/// Fails where no annotation can hold a record of `desired`, so that a later apply could remove nothing.
pub(crate) fn check(desired: &Value, live: &Value) -> Result<()> {
    ensure!(
        keys_annotation_for(desired, live).is_some(),
        "it has more keys than an annotation can record, so a later apply could not remove one; \
         use server_side_apply or force"
    );
    Ok(())
}

/// The annotation that is to record `desired`, and its text: as much of the object as fits.
fn annotation_for(desired: &Value, live: &Value) -> Option<(&'static str, String)> {
    // Rewriting another tool's spelling of the same record would report a change.
    if let Some(stored) = live["metadata"]["annotations"][LAST_APPLIED].as_str()
        && without_namespace(recorded(live)) == without_namespace(desired.clone())
    {
        return Some((LAST_APPLIED, stored.into()));
    }
    let whole = canonical::to_json(desired);
    if whole.len() <= record::room(desired, live, &ANNOTATIONS) {
        return Some((LAST_APPLIED, whole));
    }
    keys_annotation_for(desired, live)
}

/// The annotation and its text for the smallest record that will do: the keys of `desired` without their values.
fn keys_annotation_for(desired: &Value, live: &Value) -> Option<(&'static str, String)> {
    let room = record::room(desired, live, &ANNOTATIONS);
    let outlined = outline_object(desired);
    let json = canonical::to_json(&outlined);
    if json.len() <= room {
        return Some((LAST_APPLIED, json));
    }
    // Another release may compress the same text to other bytes.
    if record::read(live, LAST_APPLIED_KEYS) == Some(outlined) {
        return Some((LAST_APPLIED_KEYS, manifest::text(&live["metadata"]["annotations"][LAST_APPLIED_KEYS]).into()));
    }
    // kubectl could not read this, so it has an annotation of its own.
    Some((LAST_APPLIED_KEYS, record::pack(json, room)?))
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

/// `value` with its texts emptied, and also its lists, except those that merge by a `list_key`.
fn outline(value: &Value, schema: Option<Type>, list_key: Option<ListKey>) -> Value {
    match (value, list_key) {
        (Value::Object(entries), _) => {
            let mut outlined = Map::new();
            for (key, member) in entries {
                // A list item is recognised by the values of its merge key, so those stay.
                let member = if list_key.is_some_and(|list_key| list_key.includes(key)) {
                    member.clone()
                } else {
                    outline(member, schema.and_then(|schema| schema.field(key)), ListKey::of(schema, key))
                };
                outlined.insert(key.clone(), member);
            }
            outlined.into()
        }
        (Value::Array(members), Some(_)) => {
            members.iter().map(|member| outline(member, schema.and_then(Type::item), list_key)).collect()
        }
        (Value::Array(_), None) => Value::Array(Vec::new()),
        (Value::String(_), None) => "".into(),
        _ => value.clone(),
    }
}
