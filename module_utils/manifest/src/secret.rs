//! The values that a Secret holds.

use anyhow::{Result, anyhow};
use base64::prelude::*;
use ring::rand::{SystemRandom, generate};
use serde_json::Value;

use crate::{Object, canonical, items, spelled};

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

/// Each value of a Secret, both encoded and clear.
pub fn values(object: &Value) -> Vec<String> {
    if is_secret(object) { values_of_any_kind(object) } else { Vec::new() }
}

/// The same for a definition as a task gives it, which may be a List, or have its kind from `default_kind`.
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

/// 32 letters and digits from the system's random source, which is 190 bits. They need no quoting in a URL or a shell.
pub fn random_value() -> Result<String> {
    const LENGTH: usize = 32;
    let mut value = String::new();
    while value.len() < LENGTH {
        let random = generate(&SystemRandom::new()).map_err(|_| anyhow!("the system's random source failed"))?;
        let bytes: [u8; 256] = random.expose();
        // Other bytes are dropped, and not mapped, so that each character is as likely as any other.
        value.extend(bytes.into_iter().filter(u8::is_ascii_alphanumeric).map(char::from));
    }
    value.truncate(LENGTH);
    Ok(value)
}

/// The `.dockerconfigjson` of one registry, byte for byte as `kubectl create secret docker-registry` writes it.
pub fn docker_config(server: &str, username: &str, password: &str) -> String {
    let auth = BASE64_STANDARD.encode(format!("{username}:{password}"));
    let [server, username, password] = [server, username, password].map(Value::from);
    let login = format!(r#"{{"username":{username},"password":{password},"auth":"{auth}"}}"#);
    canonical::escaped_as_in_go(format!(r#"{{"auths":{{{server}:{login}}}}}"#))
}
