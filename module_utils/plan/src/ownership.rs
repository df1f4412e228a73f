//! Field managers: who, by the server's record, set each field.

use manifest::{FIELD_MANAGER, items, text};
use serde_json::Value;

/// Ours, and the one that kubernetes.core leaves.
const PREDECESSORS: [&str; 2] = [FIELD_MANAGER, "OpenAPI-Generator"];

/// Whether a conflict, as the server words it, is with an earlier plain write of ours or of kubernetes.core.
pub fn is_with_predecessor(conflict: &str) -> bool {
    // The server adds "using" for a plain write, and not for another apply.
    PREDECESSORS.iter().any(|manager| conflict.starts_with(&format!("conflict with \"{manager}\" using ")))
}

/// The fields that `manager` has applied; null where it has applied none.
pub fn applied_by<'a>(object: &'a Value, manager: &str) -> &'a Value {
    let own =
        |entry: &&Value| entry["manager"] == manager && entry["operation"] == "Apply" && entry["subresource"].is_null();
    items(&object["metadata"]["managedFields"]).iter().find(own).map_or(&Value::Null, |entry| &entry["fieldsV1"])
}

/// The `managedFields` in which predecessors no longer share what `manager` has applied; `None` if they share nothing.
///
/// The server keeps a shared field when an apply drops it, so without this the field could never be removed.
pub fn handed_over(object: &Value, manager: &str) -> Option<Vec<Value>> {
    let (entries, applied) = (items(&object["metadata"]["managedFields"]), applied_by(object, manager));
    let mut remaining = Vec::new();
    for mut entry in entries.iter().cloned() {
        let is_predecessor = PREDECESSORS.contains(&text(&entry["manager"]))
            && entry["operation"] == "Update"
            && entry["subresource"].is_null();
        let is_emptied = is_predecessor && subtract(&mut entry["fieldsV1"], applied);
        if !is_emptied {
            remaining.push(entry);
        }
    }
    (remaining != entries).then_some(remaining)
}

/// Returns whether nothing is left of `fields`.
fn subtract(fields: &mut Value, taken: &Value) -> bool {
    let (Value::Object(members), Value::Object(_)) = (fields, taken) else { return false };
    members.retain(|key, member| match taken.get(key) {
        // A list item that the applier owns itself goes whole, with the defaults that the server added to it.
        Some(inner) if inner.get(".").is_some() && key.starts_with("k:") => false,
        Some(inner) => !subtract(member, inner),
        None => true,
    });
    members.keys().all(|key| key == ".")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn owned(entries: &[(&str, &str, Value)]) -> Vec<Value> {
        let entry = |(manager, operation, data): &(&str, &str, Value)| json!({"manager": manager, "operation": operation, "fieldsV1": {"f:data": data}});
        entries.iter().map(entry).collect()
    }

    #[test]
    fn only_predecessors_yield_and_only_what_was_applied() {
        let (applier, stranger) = (("play", "Apply", json!({"f:a": {}})), ("other", "Update", json!({"f:a": {}})));
        let before = owned(&[
            applier.clone(),
            stranger.clone(),
            ("ferrokube", "Update", json!({".": {}, "f:a": {}})),
            ("OpenAPI-Generator", "Update", json!({"f:a": {}, "f:b": {}})),
        ]);
        let after = owned(&[applier, stranger, ("OpenAPI-Generator", "Update", json!({"f:b": {}}))]);
        assert_eq!(handed_over(&json!({"metadata": {"managedFields": before}}), "play"), Some(after.clone()));
        assert_eq!(handed_over(&json!({"metadata": {"managedFields": after}}), "play"), None);
    }
}
