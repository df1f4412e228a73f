//! Field managers: who, by the server's record, set each field.

use manifest::{FIELD_MANAGER, items, text};
use serde_json::{Map, Value};

/// The managers of the writes that a playbook made before it turned to server-side apply: ours, the one that
/// kubernetes.core leaves, and that of `kubectl apply`.
const PREDECESSORS: [&str; 3] = [FIELD_MANAGER, "OpenAPI-Generator", "kubectl-client-side-apply"];

/// What the server calls the writers of an object from before it kept records.
const UNRECORDED: &str = "before-first-apply";

/// Whether a conflict, as the server words it, is with an earlier plain write of a predecessor.
pub fn is_with_predecessor(conflict: &str) -> bool {
    // The server adds "using" for a plain write, and not for another apply.
    PREDECESSORS.iter().any(|manager| conflict.starts_with(&format!("conflict with \"{manager}\" using ")))
}

/// Whether an entry of `managedFields` is of a predecessor's plain writes.
fn is_of_predecessor(entry: &Value) -> bool {
    let manager = text(&entry["manager"]);
    (PREDECESSORS.contains(&manager) || manager == UNRECORDED)
        && entry["operation"] == "Update"
        && entry["subresource"].is_null()
}

/// What some managers own at one place of an object.
pub(crate) struct Owned<'a>(Vec<&'a Value>);

impl<'a> Owned<'a> {
    /// What the predecessors own in the whole of `object`.
    pub(crate) fn by_predecessors(object: &'a Value) -> Self {
        Self::by(object, is_of_predecessor)
    }

    /// What all other managers own in it.
    pub(crate) fn by_others(object: &'a Value) -> Self {
        Self::by(object, |entry| !is_of_predecessor(entry))
    }

    fn by(object: &'a Value, is_meant: fn(&Value) -> bool) -> Self {
        let entries = items(&object["metadata"]["managedFields"]).iter();
        Self(entries.filter(|entry| is_meant(entry)).map(|entry| &entry["fieldsV1"]).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether one of them has added this list item, and not only a field to it.
    pub(crate) fn has_item(&self) -> bool {
        self.has_whole() || self.0.iter().any(|fields| fields.get(".").is_some())
    }

    /// Whether one of them owns this place as one value.
    pub(crate) fn has_whole(&self) -> bool {
        self.0.iter().any(|fields| fields.as_object().is_some_and(Map::is_empty))
    }

    pub(crate) fn field(&self, key: &str) -> Self {
        let key = format!("f:{key}");
        Self(self.0.iter().filter_map(|fields| fields.get(&key)).collect())
    }

    /// The fields that identify the items of this list, if one of them owns such an item.
    pub(crate) fn item_keys(&self) -> Option<Vec<String>> {
        let mut names = self.0.iter().filter_map(|fields| fields.as_object()).flat_map(Map::keys);
        let keys: Map<String, Value> = serde_json::from_str(names.find_map(|name| name.strip_prefix("k:"))?).ok()?;
        Some(keys.into_iter().map(|(key, _)| key).collect())
    }

    /// The server names a list's item by its value, as `v:"a"`, or by the fields that identify it, as `k:{"name":"a"}`.
    pub(crate) fn item(&self, item: &Value) -> Self {
        let names_it = |name: &str| match name.split_once(':') {
            Some(("v", json)) => serde_json::from_str::<Value>(json).is_ok_and(|value| value == *item),
            Some(("k", json)) => serde_json::from_str::<Map<String, Value>>(json)
                .is_ok_and(|keys| keys.iter().all(|(key, value)| item[key] == *value)),
            _ => false,
        };
        let members = self.0.iter().filter_map(|fields| fields.as_object()).flatten();
        Self(members.filter(|(name, _)| names_it(name)).map(|(_, fields)| fields).collect())
    }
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
        let is_emptied = is_of_predecessor(&entry) && subtract(&mut entry["fieldsV1"], applied);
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
