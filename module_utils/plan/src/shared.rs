//! The mappings and lists to which both an earlier apply and other writers have added.
//!
//! One that an apply leaves out goes whole, and with it the defaults that the server has put there. That is wrong where
//! others have entries in it, such as labels. So such a part is put into the definition empty: the merge then enters
//! it, and removes only what the earlier apply set.

use manifest::items;
use manifest::schema::{Shape, Type};
use serde_json::{Value, json};

use crate::lists::{self, ListKey};
use crate::ownership::Owned;
use crate::unions;

/// One part of an object, as each of the parties to an apply has it.
pub(crate) struct Part<'a> {
    live: &'a Value,
    /// What the earlier apply set.
    last: &'a Value,
    /// What the server has recorded as others' in it.
    of_others: Owned<'a>,
    known: Option<Type<'static>>,
    list_key: Option<ListKey>,
    is_map: bool,
}

impl<'a> Part<'a> {
    /// The whole of `live`, to which `last` was applied. `of_others` is what other writers own in it.
    pub(crate) fn whole(live: &'a Value, last: &'a Value, of_others: Owned<'a>) -> Self {
        Self { live, last, of_others, known: Type::of(live), list_key: None, is_map: false }
    }

    /// Adds to `desired` an empty mapping or list for each shared part that it leaves out.
    pub(crate) fn open_in(&self, desired: &mut Value) {
        match (desired, self.list_key) {
            (Value::Object(wanted), _) => {
                for (key, last) in self.last.as_object().into_iter().flatten() {
                    if wanted.get(key) == Some(last) {
                        continue;
                    }
                    let field = self.field(key);
                    if !wanted.contains_key(key) && field.is_shared() {
                        wanted.insert(key.clone(), if last.is_array() { json!([]) } else { json!({}) });
                    }
                    if let Some(member) = wanted.get_mut(key) {
                        field.open_in(member);
                    }
                }
            }
            (Value::Array(wanted), Some(list_key)) => {
                let applied = self.applied_items();
                let twins = list_key.pair(wanted, items(self.live));
                for (member, twin) in wanted.iter_mut().zip(twins) {
                    if let Some(item) = twin.and_then(|index| applied[index].as_ref()) {
                        item.open_in(member);
                    }
                }
            }
            _ => {}
        }
    }

    /// Removes from `object`, which is a copy of the live part, all that the earlier apply set and no other writer owns.
    pub(crate) fn remove_unowned(&self, object: &mut Value) {
        // The server records no field of a mapping that is written as one value, such as a selector.
        if self.of_others.has_whole() {
            return;
        }
        match object {
            Value::Object(entries) => entries.retain(|key, member| {
                let field = self.field(key);
                if field.last.is_null() {
                    return true;
                }
                field.remove_unowned(member);
                !field.of_others.is_empty() || field.is_shared()
            }),
            Value::Array(members) => {
                let mut applied = self.applied_items().into_iter();
                members.retain_mut(|member| {
                    let Some(item) = applied.next().flatten() else { return true };
                    item.remove_unowned(member);
                    item.of_others.has_item()
                });
            }
            _ => {}
        }
    }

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
                    self.is_map || field.is_map || !field.of_others.is_empty()
                };
                !last.keys().any(|key| self.is_essential(key)) && live.keys().any(holds_others)
            }
            _ => false,
        }
    }

    /// Whether the rest of the mapping means nothing without this field, as a probe's timeout without its handler.
    fn is_essential(&self, key: &str) -> bool {
        let Some(known) = self.known else { return false };
        known.required().any(|required| required == key) || unions::is_alternative(known.name(), key)
    }

    pub(crate) fn field(&self, key: &str) -> Self {
        let known = self.known.and_then(|known| known.field(key));
        Self {
            // Without a schema, these two are known by their names.
            is_map: known.map_or(matches!(key, "labels" | "annotations"), |known| known.shape() == Shape::Map),
            live: &self.live[key],
            last: &self.last[key],
            of_others: self.of_others.field(key),
            known,
            list_key: lists::key_of(self.known.map_or("", Type::name), key),
        }
    }

    /// For each live item, its part if the earlier apply set it.
    fn applied_items(&self) -> Vec<Option<Self>> {
        let part = |(live, last): (&'a Value, Option<&'a Value>)| {
            Some(Self {
                live,
                last: last?,
                of_others: self.of_others.item(live),
                known: self.known.and_then(Type::item),
                list_key: None,
                is_map: false,
            })
        };
        items(self.live).iter().zip(self.applied_twins()).map(part).collect()
    }

    /// For each live item, the same one as the earlier apply set it.
    fn applied_twins(&self) -> Vec<Option<&'a Value>> {
        let applied = items(self.last);
        let live = items(self.live);
        if let Some(list_key) = self.list_key {
            let mut twins = vec![None; live.len()];
            for (item, index) in applied.iter().zip(list_key.pair(applied, live)) {
                if let Some(index) = index {
                    twins[index] = Some(item);
                }
            }
            return twins;
        }
        // The keys of a custom kind's list show in how the server names its items. One of them may have a default.
        let keys = self.of_others.item_keys();
        let is_twin = |item: &Value, live: &Value| match &keys {
            Some(keys) => keys.iter().all(|key| item[key].is_null() || item[key] == live[key]),
            None => item == live,
        };
        live.iter().map(|live| applied.iter().find(|item| is_twin(item, live))).collect()
    }
}
