//! Field managers: who set each field, according to `metadata.managedFields`.

use manifest::{FIELD_MANAGER, items, text};
use serde_json::{Map, Value};

/// The field managers of the writes that a playbook made before it turned to server-side apply: this collection's, the
/// one that kubernetes.core leaves, and that of `kubectl apply`.
const CLIENT_SIDE_MANAGERS: [&str; 3] = [FIELD_MANAGER, "OpenAPI-Generator", "kubectl-client-side-apply"];

/// The field manager to which the server gives the fields of an object that had no `managedFields`.
const BEFORE_FIRST_APPLY: &str = "before-first-apply";

/// Whether the message of an apply conflict names a client-side manager's update. The server names the manager in this
/// text alone.
pub fn is_client_side_conflict(conflict: &str) -> bool {
    // The server adds "using" for an update, and not for another apply.
    CLIENT_SIDE_MANAGERS.iter().any(|manager| conflict.starts_with(&format!("conflict with \"{manager}\" using ")))
}

/// Whether an entry of `managedFields` records the updates of a client-side manager.
fn is_client_side(entry: &Value) -> bool {
    let manager = text(&entry["manager"]);
    (CLIENT_SIDE_MANAGERS.contains(&manager) || manager == BEFORE_FIRST_APPLY)
        && entry["operation"] == "Update"
        && entry["subresource"].is_null()
}

/// The fields that a group of managers own at one place of an object: a node of `fieldsV1` for each manager.
pub(crate) struct OwnedFields<'a>(Vec<&'a Value>);

impl<'a> OwnedFields<'a> {
    /// What the client-side managers own in the whole of `object`.
    pub(crate) fn by_client_side(object: &'a Value) -> Self {
        Self::by(object, is_client_side)
    }

    /// What all but the client-side managers own in the whole of `object`.
    pub(crate) fn by_others(object: &'a Value) -> Self {
        Self::by(object, |entry| !is_client_side(entry))
    }

    fn by(object: &'a Value, is_included: impl Fn(&Value) -> bool) -> Self {
        let entries = items(&object["metadata"]["managedFields"]).iter();
        Self(entries.filter(|entry| is_included(entry)).map(|entry| &entry["fieldsV1"]).collect())
    }

    /// Whether the managers own nothing here.
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether one of the managers has added this list item, and not only a field to it.
    pub(crate) fn owns_item(&self) -> bool {
        // In `fieldsV1`, the key `.` stands for the item itself.
        self.owns_atomically() || self.0.iter().any(|fields| fields.get(".").is_some())
    }

    /// Whether one of the managers owns this place as one value.
    pub(crate) fn owns_atomically(&self) -> bool {
        self.0.iter().any(|fields| fields.as_object().is_some_and(Map::is_empty))
    }

    /// What the managers own in the field `key` of this mapping.
    pub(crate) fn field(&self, key: &str) -> Self {
        let key = format!("f:{key}");
        Self(self.0.iter().filter_map(|fields| fields.get(&key)).collect())
    }

    /// The fields that identify the items of this list, if one of the managers owns such an item.
    pub(crate) fn item_keys(&self) -> Option<Vec<String>> {
        let mut names = self.0.iter().filter_map(|fields| fields.as_object()).flat_map(Map::keys);
        let keys: Map<String, Value> = serde_json::from_str(names.find_map(|name| name.strip_prefix("k:"))?).ok()?;
        Some(keys.into_iter().map(|(key, _)| key).collect())
    }

    /// What the managers own in `item` of this list.
    pub(crate) fn item(&self, item: &Value) -> Self {
        // The server names a list's item by its value, as `v:"a"`, or by the fields that identify it, as
        // `k:{"name":"a"}`.
        let identifies_item = |name: &str| match name.split_once(':') {
            Some(("v", json)) => serde_json::from_str::<Value>(json).is_ok_and(|value| value == *item),
            Some(("k", json)) => serde_json::from_str::<Map<String, Value>>(json)
                .is_ok_and(|keys| keys.iter().all(|(key, value)| item[key] == *value)),
            _ => false,
        };
        let members = self.0.iter().filter_map(|fields| fields.as_object()).flatten();
        Self(members.filter(|(name, _)| identifies_item(name)).map(|(_, fields)| fields).collect())
    }
}

/// Who holds one place of an object that a field manager is about to apply.
pub(crate) struct Owners<'a> {
    /// That manager, and the client-side ones that it takes over from.
    own: OwnedFields<'a>,
    others: OwnedFields<'a>,
    /// Whether the place lies in a list or a mapping that is held, and so applied, as one value.
    is_in_atomic: bool,
}

impl<'a> Owners<'a> {
    /// Who holds the whole of `object`, as `manager` sees it.
    pub(crate) fn of(object: &'a Value, manager: &str) -> Self {
        let is_own = |entry: &Value| is_client_side(entry) || is_apply_by(entry, manager);
        let others = OwnedFields::by(object, |entry| !is_own(entry));
        Self { own: OwnedFields::by(object, is_own), others, is_in_atomic: false }
    }

    pub(crate) fn field(&self, key: &str) -> Self {
        Self { own: self.own.field(key), others: self.others.field(key), is_in_atomic: self.is_atomic() }
    }

    pub(crate) fn item(&self, item: &Value) -> Self {
        Self { own: self.own.item(item), others: self.others.item(item), is_in_atomic: self.is_atomic() }
    }

    fn is_atomic(&self) -> bool {
        self.is_in_atomic || self.own.owns_atomically() || self.others.owns_atomically()
    }

    /// Whether an apply without the field might remove it. `is_given` says whether the definition has the field.
    pub(crate) fn must_be_applied(&self, is_given: bool) -> bool {
        self.is_in_atomic || !self.own.is_empty() || (is_given && self.others.is_empty())
    }
}

fn is_apply_by(entry: &Value, manager: &str) -> bool {
    entry["manager"] == manager && entry["operation"] == "Apply" && entry["subresource"].is_null()
}

/// The fields that `manager` has applied; null where it has applied none.
pub fn applied_by<'a>(object: &'a Value, manager: &str) -> &'a Value {
    let mut entries = items(&object["metadata"]["managedFields"]).iter();
    entries.find(|entry| is_apply_by(entry, manager)).map_or(&Value::Null, |entry| &entry["fieldsV1"])
}

/// The `managedFields` in which no client-side manager shares what `manager` has applied; `None` if none shares any.
///
/// The server keeps a shared field when an apply drops it, so without this the field could never be removed.
pub fn transferred_to(object: &Value, manager: &str) -> Option<Vec<Value>> {
    let entries = items(&object["metadata"]["managedFields"]);
    let applied = applied_by(object, manager);
    let mut remaining = Vec::new();
    for mut entry in entries.iter().cloned() {
        let is_emptied = is_client_side(&entry) && subtract(&mut entry["fieldsV1"], applied);
        if !is_emptied {
            remaining.push(entry);
        }
    }
    if remaining == entries { None } else { Some(remaining) }
}

/// Removes the field set `taken` from `fields`, and returns whether nothing is left.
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
    fn only_client_side_managers_yield_and_only_what_was_applied() {
        let applier = ("play", "Apply", json!({"f:a": {}}));
        let unrelated = ("other", "Update", json!({"f:a": {}}));
        let before = owned(&[
            applier.clone(),
            unrelated.clone(),
            ("ferrokube", "Update", json!({".": {}, "f:a": {}})),
            ("OpenAPI-Generator", "Update", json!({"f:a": {}, "f:b": {}})),
        ]);
        let after = owned(&[applier, unrelated, ("OpenAPI-Generator", "Update", json!({"f:b": {}}))]);
        assert_eq!(transferred_to(&json!({"metadata": {"managedFields": before}}), "play"), Some(after.clone()));
        assert_eq!(transferred_to(&json!({"metadata": {"managedFields": after}}), "play"), None);
    }
}
