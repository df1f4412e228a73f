//! The values that a Secret holds.

use base64::prelude::*;
use ring::digest::{SHA256, digest};
use serde_json::Value;

use crate::{LAST_APPLIED, Object, items, text, to_text};

/// Whether `object` is a Secret.
pub fn is_secret(object: &Value) -> bool {
    object.is("", "Secret")
}

/// Whether a task means a Secret by this kind, which may be a plural or in lower case.
pub fn is_named_by(kind: &str) -> bool {
    kind.trim_end_matches('s').eq_ignore_ascii_case("Secret")
}

/// Moves `stringData` into `data`, as the server will, so that the two compare.
/// A value that is not text stays where it is, for the server to refuse.
pub fn fold_string_data(object: &mut Value) {
    let foldable = |value: &Value| value.is_string() || value.is_null();
    if !is_secret(object)
        || !(object["data"].is_object() || object["data"].is_null())
        || !object["stringData"].as_object().is_some_and(|entries| entries.values().all(foldable))
    {
        return;
    }
    let Some(Value::Object(entries)) = object.remove_at(&["stringData"]) else { return };
    for (key, value) in entries {
        object.mapping_at(&["data"]).insert(key, value.as_str().map(|text| BASE64_STANDARD.encode(text)).into());
    }
}

/// Puts a stand-in in the place of each value of a Secret, so that the object can be kept without them.
pub fn seal(object: &mut Value) {
    if !is_secret(object) {
        return;
    }
    object.remove_at(&["stringData"]);
    for pointer in pointers_to_values(object) {
        if let Some(value) = object.pointer_mut(&pointer) {
            *value = stand_in(&pointer, value).into();
        }
    }
}

/// Puts back each value of a sealed Secret that `original` has in the same place.
pub fn unseal(object: &mut Value, original: &Value) {
    if !is_secret(object) {
        return;
    }
    for pointer in pointers_to_values(object) {
        if let (Some(value), Some(candidate)) = (object.pointer_mut(&pointer), original.pointer(&pointer))
            && *value == stand_in(&pointer, candidate)
        {
            *value = candidate.clone();
        }
    }
}

/// The JSON pointers to the values of a Secret, and to the annotation that may repeat them.
fn pointers_to_values(object: &Value) -> Vec<String> {
    let escaped = |key: &str| key.replace('~', "~0").replace('/', "~1");
    let keys = object["data"].as_object().into_iter().flatten().map(|(key, _)| format!("/data/{}", escaped(key)));
    keys.chain([format!("/metadata/annotations/{}", escaped(LAST_APPLIED))]).collect()
}

/// A digest of the `value` at `pointer`. It is the base64 of a text, so that a playbook can decode it like the value
/// itself.
fn stand_in(pointer: &str, value: &Value) -> String {
    let digest = BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, text(value).as_bytes()));
    // The dry run of a copy would be refused if a registry's login were not JSON.
    let is_json = pointer.ends_with("/.dockerconfigjson") || pointer.ends_with("/.dockercfg");
    BASE64_STANDARD.encode(if is_json { format!(r#"{{"preview":"{digest}"}}"#) } else { format!("preview-{digest}") })
}

/// Each value of a Secret, both encoded and clear.
pub fn values(object: &Value) -> Vec<String> {
    if is_secret(object) { values_of_any_kind(object) } else { Vec::new() }
}

/// Like [`values`], for a definition as a task gives it, which may be a List, or have its kind from `default_kind`.
pub fn values_in_definition(definition: &Value, default_kind: &str) -> Vec<String> {
    let kind = definition["kind"].as_str().unwrap_or(default_kind);
    let member_kind = kind.strip_suffix("List").filter(|kind| !kind.is_empty()).unwrap_or(default_kind);
    let members = items(&definition["items"]).iter();
    let mut found: Vec<_> = members.flat_map(|member| values_in_definition(member, member_kind)).collect();
    if is_named_by(kind) {
        found.extend(values_of_any_kind(definition));
    }
    found
}

fn values_of_any_kind(object: &Value) -> Vec<String> {
    let mut found = Vec::new();
    let values_in = |field: &str| {
        let entries = object[field].as_object().into_iter().flatten();
        entries.filter(|(_, value)| !value.is_null()).map(|(_, value)| to_text(value))
    };
    for encoded in values_in("data") {
        found.extend(BASE64_STANDARD.decode(&encoded).ok().and_then(|bytes| String::from_utf8(bytes).ok()));
        found.push(encoded);
    }
    for clear in values_in("stringData") {
        found.extend([BASE64_STANDARD.encode(&clear), clear]);
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_sealed_secret_gets_back_only_the_values_that_it_had() {
        let secret = |b: &str| {
            let metadata = json!({"annotations": {LAST_APPLIED: "d2FsbnV0"}});
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"a": "d2FsbnV0", "b": b}})
        };
        let mut sealed = secret("b2xk");
        seal(&mut sealed);
        assert!(!sealed.to_string().contains("d2FsbnV0") && !sealed.to_string().contains("b2xk"));
        unseal(&mut sealed, &secret("bmV3"));
        assert_eq!(sealed, secret(&stand_in("/data/b", &json!("b2xk"))));
    }
}
