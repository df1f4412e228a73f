//! The mappings and lists to which both an earlier apply and other writers have added.
//!
//! One that an apply leaves out goes whole, and with it the defaults that the server has put there. That is wrong where
//! others have entries in it, such as labels. So such a part is put into the definition empty: the merge then enters
//! it, and removes only what the earlier apply set.

use manifest::items;
use manifest::schema::{Shape, Type};
use serde_json::{Value, json};

use crate::list_key::ListKey;
use crate::ownership::OwnedFields;
use crate::unions;

/// One part of an object: its live value, what the last apply set there, and what other field managers own there.
pub(crate) struct AppliedPart<'a> {
    live: &'a Value,
    /// What the earlier apply set.
    last: &'a Value,
    owned_by_others: OwnedFields<'a>,
    schema: Option<Type<'static>>,
    list_key: Option<ListKey>,
    /// Whether the part is a map with free keys, such as `labels`, and not a struct.
    is_map: bool,
}

impl<'a> AppliedPart<'a> {
    /// The whole of `live`, to which `last` was applied. `owned_by_others` is what other writers own in it.
    pub(crate) fn whole(live: &'a Value, last: &'a Value, owned_by_others: OwnedFields<'a>) -> Self {
        Self { live, last, owned_by_others, schema: Type::of(live), list_key: None, is_map: false }
    }

    /// Adds to `desired` an empty mapping or list for each shared part that it leaves out.
    pub(crate) fn add_placeholders(&self, desired: &mut Value) {
        match (desired, self.list_key) {
            (Value::Object(desired), _) => {
                for (key, last) in self.last.as_object().into_iter().flatten() {
                    if desired.get(key) == Some(last) {
                        continue;
                    }
                    let field = self.field(key);
                    if !desired.contains_key(key) && field.is_shared() {
                        desired.insert(key.clone(), if last.is_array() { json!([]) } else { json!({}) });
                    }
                    if let Some(member) = desired.get_mut(key) {
                        field.add_placeholders(member);
                    }
                }
            }
            (Value::Array(desired), Some(list_key)) => {
                let applied = self.item_parts();
                let matches = list_key.pair(desired, items(self.live));
                for (member, live_index) in desired.iter_mut().zip(matches) {
                    if let Some(item) = live_index.and_then(|index| applied[index].as_ref()) {
                        item.add_placeholders(member);
                    }
                }
            }
            _ => {}
        }
    }

    /// Removes from `object`, which is a copy of the live part, all that the earlier apply set and no other writer owns.
    pub(crate) fn remove_unowned(&self, object: &mut Value) {
        // The server records no field of a mapping that is written as one value, such as a selector.
        if self.owned_by_others.owns_atomically() {
            return;
        }
        match object {
            Value::Object(entries) => entries.retain(|key, member| {
                let field = self.field(key);
                if field.last.is_null() {
                    return true;
                }
                field.remove_unowned(member);
                !field.owned_by_others.is_empty() || field.is_shared()
            }),
            Value::Array(members) => {
                let mut applied = self.item_parts().into_iter();
                members.retain_mut(|member| {
                    let Some(item) = applied.next().flatten() else { return true };
                    item.remove_unowned(member);
                    item.owned_by_others.owns_item()
                });
            }
            _ => {}
        }
    }

    /// Whether the live part holds entries of other writers beside those of the last apply.
    fn is_shared(&self) -> bool {
        match (self.live, self.last, self.list_key) {
            (Value::Array(live), Value::Array(last), Some(list_key)) => {
                list_key.pair(last, live).iter().flatten().count() < live.len()
            }
            (Value::Object(live), Value::Object(last), _) => {
                let holds_others = |key: &String| {
                    let field = self.field(key);
                    if last.contains_key(key) {
                        return field.is_shared();
                    }
                    // The server gives a map no default, so there it takes no record to know that an entry is another's.
                    self.is_map || field.is_map || !field.owned_by_others.is_empty()
                };
                !last.keys().any(|key| self.is_essential(key)) && live.keys().any(holds_others)
            }
            _ => false,
        }
    }

    /// Whether the rest of the mapping means nothing without this field, as a probe's timeout without its handler.
    fn is_essential(&self, key: &str) -> bool {
        let Some(schema) = self.schema else { return false };
        schema.required().any(|required| required == key) || unions::is_alternative(schema.name(), key)
    }

    /// The part in the field `key` of this mapping.
    pub(crate) fn field(&self, key: &str) -> Self {
        let schema = self.schema.and_then(|schema| schema.field(key));
        Self {
            // Without a schema, these two maps are recognised by their names.
            is_map: schema.map_or(matches!(key, "labels" | "annotations"), |schema| schema.shape() == Shape::Map),
            live: &self.live[key],
            last: &self.last[key],
            owned_by_others: self.owned_by_others.field(key),
            schema,
            list_key: ListKey::of(self.schema, key),
        }
    }

    /// For each live item, its part if the earlier apply set it.
    fn item_parts(&self) -> Vec<Option<Self>> {
        let part = |(live, last): (&'a Value, Option<&'a Value>)| {
            Some(Self {
                live,
                last: last?,
                owned_by_others: self.owned_by_others.item(live),
                schema: self.schema.and_then(Type::item),
                list_key: None,
                is_map: false,
            })
        };
        items(self.live).iter().zip(self.last_applied_items()).map(part).collect()
    }

    /// For each live item, the same one as the earlier apply set it.
    fn last_applied_items(&self) -> Vec<Option<&'a Value>> {
        let applied = items(self.last);
        let live = items(self.live);
        if let Some(list_key) = self.list_key {
            let mut matches = vec![None; live.len()];
            for (item, index) in applied.iter().zip(list_key.pair(applied, live)) {
                if let Some(index) = index {
                    matches[index] = Some(item);
                }
            }
            return matches;
        }
        // The keys of a custom kind's list show in how the server names its items. One of them may have a default.
        let keys = self.owned_by_others.item_keys();
        let is_same_item = |item: &Value, live: &Value| match &keys {
            Some(keys) => keys.iter().all(|key| item[key].is_null() || item[key] == live[key]),
            None => item == live,
        };
        live.iter().map(|live| applied.iter().find(|item| is_same_item(item, live))).collect()
    }
}
