//! Lays a desired object over a live one.

use manifest::items;
use manifest::schema::Type;
use serde_json::{Map, Value};

use crate::{lists, unions};

/// `live` with `desired` laid over it. Null removes a field, and so does leaving out one that is in `last`.
///
/// With a `known` type, lists merge by their keys and a union keeps one member. Without, lists are replaced whole.
pub(crate) fn merge(live: &Value, desired: &Value, last: &Value, known: Option<Type>) -> Value {
    let Value::Object(wanted) = desired else { return desired.clone() };
    let owner = known.map_or("", Type::name);
    let mut merged = live.as_object().cloned().unwrap_or_default();
    merged.retain(|key, _| wanted.contains_key(key) || last.get(key).is_none());
    unions::drop_other_members(owner, wanted, &mut merged);
    for (key, value) in wanted {
        let field = known.and_then(|known| known.field(key));
        if value.is_null() {
            merged.remove(key);
            continue;
        }
        let value = if let (Value::Array(members), Some(list_key)) = (value, lists::key_of(owner, key)) {
            lists::merge(items(&live[key]), members, items(&last[key]), list_key, field.and_then(Type::item)).into()
        } else if (owner, key.as_str()) == ("PodDisruptionBudgetSpec", "selector") {
            // The one mapping that Kubernetes replaces whole.
            merge(&Value::Null, value, &Value::Null, None)
        } else {
            merge(&live[key], value, &last[key], field)
        };
        merged.insert(key.clone(), value);
    }
    merged.into()
}

/// The JSON merge patch that turns `from` into `to`; `None` where they are equal.
pub(crate) fn difference(from: &Value, to: &Value) -> Option<Value> {
    let (Value::Object(old), Value::Object(new)) = (from, to) else { return (from != to).then(|| to.clone()) };
    let removed = old.keys().filter(|key| !new.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let altered = new.iter().filter_map(|(key, value)| Some((key.clone(), difference(&from[key], value)?)));
    let patch: Map<_, _> = removed.chain(altered).collect();
    (!patch.is_empty()).then(|| patch.into())
}
