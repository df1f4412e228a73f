//! Whether two versions of an object differ, and how to show it.

use manifest::field_path::HiddenFields;
use manifest::{OWN_KEYS, Object, items, secret, to_yaml};
use serde_json::{Value, json};

use crate::ownership::applied_by;
use crate::record;

/// The fields of `metadata` that the server changes along with a write.
const VOLATILE_METADATA: [&str; 3] = ["resourceVersion", "generation", "managedFields"];

/// Whether anything differs but the volatile metadata, the record of a task's keys, and the `hidden` fields.
fn differs(before: &Value, after: &Value, hidden: &HiddenFields) -> bool {
    let content = |object: &Value| {
        let mut object = without_metadata(object, &VOLATILE_METADATA);
        record::remove(&mut object, &[OWN_KEYS]);
        hidden.hide(&mut object);
        object
    };
    content(before) != content(after)
}

/// The entries of `managedFields`, as far as they are not `hidden`. They show that a hidden field has come or gone.
fn visible_ownership(object: &Value, hidden: &HiddenFields) -> Vec<String> {
    let mut shown = json!({"metadata": {"managedFields": object["metadata"]["managedFields"]}});
    hidden.hide(&mut shown);
    let without_time = |entry: &Value| {
        let mut entry = entry.clone();
        entry.remove_at(&["time"]);
        entry.to_string()
    };
    // The server orders the entries by their times.
    let mut entries: Vec<_> = items(&shown["metadata"]["managedFields"]).iter().map(without_time).collect();
    entries.sort();
    entries
}

/// Whether a write has changed an object in a way that is not `hidden`. `applier` is the field manager of a server-side
/// apply.
pub fn is_altered(before: &Value, after: &Value, hidden: &HiddenFields, applier: Option<&str>) -> bool {
    if before == after {
        return false;
    }
    if differs(before, after, &HiddenFields::default()) {
        return hidden.is_empty()
            || differs(before, after, hidden)
            || visible_ownership(before, hidden) != visible_ownership(after, hidden);
    }
    // A server-side apply that only takes ownership of fields has still changed who owns them.
    let Some(manager) = applier else { return false };
    let applied_fields = |object: &Value| {
        let mut shown = object.clone();
        hidden.hide(&mut shown);
        applied_by(&shown, manager).clone()
    };
    applied_fields(before) != applied_fields(after)
}

/// The two sides of a diff as YAML, without noise and with a Secret's values masked. A missing object is empty text.
pub fn sides(before: Option<&Value>, after: Option<&Value>, hidden: &HiddenFields) -> (String, String) {
    let status_changed = before.zip(after).is_some_and(|(before, after)| before["status"] != after["status"]);
    let side = |object: Option<&Value>, other: Option<&Value>, label: &str| {
        let Some(object) = object else { return String::new() };
        let mut shown =
            without_metadata(&without_metadata(object, &VOLATILE_METADATA), &["uid", "creationTimestamp", "selfLink"]);
        // An unchanged status would only lengthen the diff.
        if !status_changed {
            shown.remove_at(&["status"]);
        }
        // A record repeats the whole object, a Secret's values included.
        record::remove(&mut shown, &record::ALL);
        to_yaml(&masked(shown, other, label, hidden))
    };
    (side(before, after, "before"), side(after, before, "after"))
}

/// One side of a diff, without its `hidden` fields and a Secret's values. Those that differ in `other` show `label`.
pub fn masked(mut side: Value, other: Option<&Value>, label: &str, hidden: &HiddenFields) -> Value {
    if secret::is_secret(&side) {
        mask_secret(&mut side, other.unwrap_or(&Value::Null), label);
    }
    hidden.hide(&mut side);
    side
}

/// Replaces the values of the Secret `shown` with `***`, followed by `label` where `other` has another value.
fn mask_secret(shown: &mut Value, other: &Value, label: &str) {
    for field in ["data", "stringData"] {
        match shown.get_mut(field) {
            Some(Value::Object(entries)) => {
                for (key, value) in entries {
                    let changed = other[field].get(key).is_some_and(|counterpart| counterpart != value);
                    *value = if changed { format!("*** ({label})") } else { "***".into() }.into();
                }
            }
            Some(malformed) => *malformed = "***".into(),
            None => {}
        }
    }
    // Other tools keep their own copy of the whole object in an annotation.
    let annotations =
        shown.get_mut("metadata").and_then(|metadata| metadata.get_mut("annotations")).and_then(Value::as_object_mut);
    for value in annotations.into_iter().flat_map(|entries| entries.values_mut()) {
        let text = manifest::text(value);
        if text.contains("\"data\"") || text.contains("\"stringData\"") {
            *value = "***".into();
        }
    }
}

fn without_metadata(object: &Value, fields: &[&str]) -> Value {
    let mut object = object.clone();
    for field in fields {
        object.remove_at(&["metadata", field]);
    }
    object
}

#[cfg(test)]
mod tests {
    use manifest::LAST_APPLIED;

    use super::*;

    fn secret(version: &str, data: Value) -> Value {
        let record = json!({"data": data}).to_string();
        let metadata = json!({"name": "s", "resourceVersion": version, "managedFields": [version], "annotations": {LAST_APPLIED: record}});
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data})
    }

    #[test]
    fn bookkeeping_and_hidden_fields_are_no_change() {
        let old = secret("1", json!({"a": "b2xk"}));
        let new = secret("2", json!({"a": "bmV3"}));
        assert!(differs(&old, &new, &HiddenFields::default()));
        assert!(!differs(&old, &new, &HiddenFields::parse(&["data.a".into()]).unwrap()));
        assert!(!differs(&old, &secret("2", old["data"].clone()), &HiddenFields::default()));
    }

    #[test]
    fn a_secrets_change_is_visible_and_its_values_are_not() {
        let old = secret("1", json!({"rotated": "b2xk", "same": "eA=="}));
        let new = secret("2", json!({"rotated": "bmV3", "same": "eA=="}));
        let shown = |label| {
            to_yaml(
                &json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "data": {"rotated": label, "same": "***"}}),
            )
        };
        assert_eq!(
            sides(Some(&old), Some(&new), &HiddenFields::default()),
            (shown("*** (before)"), shown("*** (after)"))
        );
    }
}
