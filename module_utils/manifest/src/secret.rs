//! The values that a Secret holds.

use base64::prelude::*;
use serde_json::Value;

use crate::{Object, spelled};

/// Whether `object` is a Secret.
pub fn is_secret(object: &Value) -> bool {
    object.is("", "Secret")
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

/// Each value of a Secret, both encoded and clear.
pub fn values(object: &Value) -> Vec<String> {
    let mut found = Vec::new();
    if !is_secret(object) {
        return found;
    }
    let values_in = |field: &str| {
        let entries = object[field].as_object().into_iter().flatten();
        entries.filter(|(_, value)| !value.is_null()).map(|(_, value)| spelled(value))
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
