//! Merges a desired object into a live one, as a strategic merge patch or a three-way apply does.

use manifest::schema::Type;
use manifest::{items, text};
use serde_json::{Map, Value};

use crate::list_key::{ListKey, Match};
use crate::unions;

/// `live` with `desired` merged into it. Null removes a field, and so does leaving out one that is in `last`, the last
/// applied version.
///
/// With a `schema`, lists merge by their keys and a union keeps one member. Without, lists are replaced whole.
pub(crate) fn merge(live: &Value, desired: &Value, last: &Value, schema: Option<Type>) -> Value {
    let Value::Object(desired_fields) = desired else { return desired.clone() };
    let owner = schema.map_or("", Type::name);
    let is_kept = |key: &String| match desired_fields.get(key) {
        // These are merged below. A copy at each level would copy a CRD's schema as many times as it is deep.
        Some(Value::Object(_) | Value::Array(_)) => false,
        Some(_) => true,
        None => last.get(key).is_none(),
    };
    let kept = live.as_object().into_iter().flatten().filter(|(key, _)| is_kept(key));
    let mut merged: Map<_, _> = kept.map(|(key, value)| (key.clone(), value.clone())).collect();
    unions::drop_other_members(owner, desired_fields, &mut merged);
    for (key, value) in desired_fields {
        let field = schema.and_then(|schema| schema.field(key));
        if value.is_null() {
            merged.remove(key);
            continue;
        }
        let value = if let (Value::Array(members), Some(list_key)) = (value, ListKey::of(schema, key)) {
            merge_list(items(&live[key]), members, items(&last[key]), list_key, field.and_then(Type::item)).into()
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

/// Merges each item of `desired` into the same item of `live`. An item that only `last` lists is removed, and all other
/// live items stay.
pub(crate) fn merge_list(
    live: &[Value],
    desired: &[Value],
    last: &[Value],
    list_key: ListKey,
    item: Option<Type>,
) -> Vec<Value> {
    // For each desired item and each last applied one, its index in `live`.
    let mut desired_at = list_key.pair(desired, live);
    let applied_at = list_key.pair(last, live);
    if let (ListKey::Port("port"), [only], [first, ..]) = (list_key, live, desired)
        && desired_at.iter().all(Option::is_none)
        && [only, first].iter().any(|port| text(&port["name"]).is_empty())
    {
        // A Service's port can be unnamed only while it is alone, so the old one cannot stay beside the new.
        desired_at[0] = Some(0);
    }
    let is_desired = |index: usize| desired_at.contains(&Some(index));
    let last_of = |index: usize| applied_at.iter().position(|at| *at == Some(index)).map(|position| &last[position]);
    // A container gets the last value of a variable that is listed twice, so one that stayed would hide the new value.
    let is_env = item.is_some_and(|item| item.name() == "EnvVar");
    let is_duplicate =
        |index: usize| is_env && desired.iter().any(|given| list_key.is_same_item(Match::Strict, given, &live[index]));
    let is_untouched = |&index: &usize| !is_desired(index) && last_of(index).is_none() && !is_duplicate(index);
    let mut untouched = (0..live.len()).filter(is_untouched).peekable();
    let mut vacancies = applied_at.iter().flatten().filter(|index| !is_desired(**index)).count();

    let mut merged = Vec::new();
    for (given, &live_index) in desired.iter().zip(&desired_at) {
        // The server's own order for a strategic merge, since order matters to `env`: a new item goes before the
        // untouched ones, unless a removed item has left room at the end.
        let position = match live_index {
            Some(index) => index,
            None if vacancies > 0 => {
                vacancies -= 1;
                live.len()
            }
            None => 0,
        };
        while let Some(index) = untouched.next_if(|&index| index < position) {
            merged.push(live[index].clone());
        }
        let live_item = live_index.map_or(Value::Null, |index| without_stale_target(&live[index], given, list_key));
        let last_item = live_index.and_then(last_of).unwrap_or(&Value::Null);
        merged.push(merge(&live_item, given, last_item, item));
    }
    merged.extend(untouched.map(|index| live[index].clone()));
    merged
}

/// The list item `live`, without a `targetPort` that only repeats a port number which `desired` changes. The target
/// then follows the new number, as it does with kubectl.
fn without_stale_target(live: &Value, desired: &Value, list_key: ListKey) -> Value {
    let mut port = live.clone();
    if let (ListKey::Port("port"), Value::Object(fields)) = (list_key, &mut port)
        && desired.get("port").is_some_and(|number| *number != live["port"])
        && live["targetPort"] == live["port"]
    {
        fields.remove("targetPort");
    }
    port
}

/// The JSON merge patch that turns `from` into `to`; `None` where they are equal.
pub(crate) fn difference(from: &Value, to: &Value) -> Option<Value> {
    let (Value::Object(old), Value::Object(new)) = (from, to) else {
        return if from == to { None } else { Some(to.clone()) };
    };
    let removed = old.keys().filter(|key| !new.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let altered = new.iter().filter_map(|(key, value)| Some((key.clone(), difference(&from[key], value)?)));
    let patch: Map<_, _> = removed.chain(altered).collect();
    if patch.is_empty() { None } else { Some(patch.into()) }
}
