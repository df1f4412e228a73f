//! Finds the fields of a definition that the server has dropped, because it does not know them.

use manifest::items;
use serde_json::Value;

/// The top-level fields that a server rewrites or ignores although it knows them.
const NOT_STORED_AS_SENT: [&str; 3] = ["metadata", "status", "stringData"];

/// The paths of the fields that have a value in `sent` and are missing from `stored`.
pub fn fields(sent: &Value, stored: &Value) -> Vec<String> {
    let compared =
        sent.as_object().into_iter().flatten().filter(|(key, _)| !NOT_STORED_AS_SENT.contains(&key.as_str()));
    compared.flat_map(|(key, value)| missing_under(key, value, stored.get(key))).collect()
}

/// Whether `stored` has each field of `sent`, in the same place. Then the server knows them all.
pub fn has_every_field(stored: &Value, sent: &Value) -> bool {
    match sent {
        Value::Object(fields) => fields.iter().all(|(key, member)| match stored.get(key) {
            Some(counterpart) => has_every_field(counterpart, member),
            None => member.is_null(),
        }),
        Value::Array(list) => list.iter().enumerate().all(|(index, item)| has_every_field(&stored[index], item)),
        _ => true,
    }
}

/// The paths of the fields that `sent`, which lies at `path`, has and `stored` lacks.
fn missing_under(path: &str, sent: &Value, stored: Option<&Value>) -> Vec<String> {
    match (sent, stored) {
        _ if may_be_omitted(sent) => Vec::new(),
        (_, None) => vec![path.to_owned()],
        (Value::Object(mapping), Some(stored)) => mapping
            .iter()
            .filter(|(key, _)| !is_directive(key))
            .flat_map(|(key, value)| missing_under(&format!("{path}.{key}"), value, stored.get(key)))
            .collect(),
        (Value::Array(list), Some(stored)) => list
            .iter()
            .enumerate()
            .flat_map(|(index, item)| missing_in_item(path, index, item, items(stored)))
            .collect(),
        _ => Vec::new(),
    }
}

/// The paths of the fields that the list item `sent` has lost. A merge may have moved the item, so it is compared with
/// the stored one that lacks least.
fn missing_in_item(path: &str, index: usize, sent: &Value, stored: &[Value]) -> Vec<String> {
    let missing_from = |candidate| missing_under(&format!("{path}[{index}]"), sent, Some(candidate));
    if stored.get(index).is_some_and(|in_place| missing_from(in_place).is_empty()) {
        return Vec::new();
    }
    stored.iter().map(missing_from).min_by_key(Vec::len).unwrap_or_default()
}

/// Whether a server may leave the value out although it knows its field.
pub(crate) fn may_be_omitted(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(is_set) => !is_set,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(list) => list.iter().all(may_be_omitted),
        Value::Object(mapping) => {
            value["$patch"] == "delete" || mapping.iter().all(|(key, value)| is_directive(key) || may_be_omitted(value))
        }
    }
}

/// Whether `key` steers a strategic merge patch, as `$patch` does. Such a key is never stored.
fn is_directive(key: &str) -> bool {
    key.starts_with('$')
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_missing_field_is_found_wherever_its_item_has_moved() {
        let sent = json!({"dta": {"a": "1"}, "spec": {"items": [{"name": "a", "new": 1}, {"name": "b", "from": "x"}]}});
        let stored = json!({"spec": {"items": [{"name": "b", "from": "x"}, {"name": "c"}, {"name": "a"}]}});
        assert_eq!(fields(&sent, &stored), ["dta", "spec.items[0].new"]);
    }

    #[test]
    fn what_every_server_leaves_out_does_not_count() {
        let spec = json!({
            "paused": false, "count": 0, "text": "", "gone": null, "nested": {"list": [{}]},
            "$retainKeys": ["a"], "ports": [{"port": 80, "$patch": "delete"}],
        });
        let sent = json!({"metadata": {"namespace": "a"}, "stringData": {"a": "b"}, "status": {"a": 1}, "spec": spec});
        assert_eq!(fields(&sent, &json!({"spec": {}})), [""; 0]);
    }
}
