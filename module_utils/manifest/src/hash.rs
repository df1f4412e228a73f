//! Names that change with a ConfigMap's or a Secret's data.
//!
//! These names live in users' clusters and equal kubernetes.core's or kubectl's: a change here rolls out every workload.

use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use crate::{Object, canonical};

/// kubernetes.core's hash of ten characters for the name of a ConfigMap or a Secret; `None` for any other kind.
pub fn suffix(object: &Value) -> Option<String> {
    let field = |key: &str| canonical::to_json(object.get(key).unwrap_or(&"".into()));
    let tail = match object.kind() {
        "ConfigMap" => String::new(),
        "Secret" => format!(r#","type":{}"#, field("type")),
        _ => return None,
    };
    let key = name_key(object);
    let name = canonical::to_json(&object.meta(key).into());
    // The hashed text is put together by hand, since a `Value` would sort `generateName` before `kind`.
    Some(short_digest(&format!(r#"{{"data":{},"kind":{},"{key}":{name}{tail}}}"#, field("data"), field("kind"))))
}

/// Appends the hash of `kubectl create --append-hash`, which also covers a ConfigMap's `binaryData`.
pub fn append_as_kubectl(object: &mut Value) {
    let mut hashed = json!({"kind": object.kind(), "name": object.name(), "data": {}});
    if object.kind() == "Secret" {
        hashed["type"] = "".into();
    }
    for field in ["data", "binaryData", "type"] {
        if let Some(value) = object.get(field) {
            hashed[field] = value.clone();
        }
    }
    let suffix = short_digest(&canonical::escaped_as_in_go(hashed.to_string()));
    object.set_meta("name", format!("{}-{suffix}", object.name()));
}

fn short_digest(text: &str) -> String {
    // Hexadecimal, less the vowels and the digits that look like them, so that no word can form.
    let digit = |nibble: u8| char::from(b"gh2k456789mbcdtf"[usize::from(nibble)]);
    digest(&SHA256, text.as_bytes()).as_ref()[..5]
        .iter()
        .flat_map(|byte| [digit(byte >> 4), digit(byte & 15)])
        .collect()
}

/// Appends [`suffix`] to the name, or to the prefix of a generated one. Other kinds are left alone.
pub fn append(object: &mut Value) {
    let key = name_key(object);
    if !object.meta(key).is_empty()
        && let Some(suffix) = suffix(object)
    {
        object.set_meta(key, format!("{}-{suffix}", object.meta(key)));
    }
}

fn name_key(object: &Value) -> &'static str {
    if object.name().is_empty() && !object.meta("generateName").is_empty() { "generateName" } else { "name" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_equal_those_of_kubernetes_core() {
        let secret =
            json!({"kind": "Secret", "metadata": {"name": "s"}, "type": "Opaque", "data": {"z": "YQ==", "c": "YQ=="}});
        for (object, expected) in [
            (
                json!({"kind": "ConfigMap", "metadata": {"name": "h"}, "data": {"a": "ü😀<\u{7f}\n", "B": "1"}}),
                "994tdt548d",
            ),
            (json!({"kind": "ConfigMap", "metadata": {"name": "e"}}), "dk5k25c9dm"),
            (json!({"kind": "ConfigMap", "metadata": {"name": "b"}, "binaryData": {"a": "YQ=="}}), "ffmhmk79b5"),
            (json!({"kind": "ConfigMap", "metadata": {"generateName": "g-"}, "data": {"a": "b"}}), "m2f76t6c72"),
            (json!({"kind": "Secret", "metadata": {"name": "s"}, "stringData": {"a": "b"}}), "25g75kd9dt"),
            (secret, "khfk5t85ft"),
        ] {
            assert_eq!(suffix(&object).as_deref(), Some(expected), "{object}");
        }
        assert_eq!(suffix(&json!({"kind": "Pod"})), None);
    }
}
