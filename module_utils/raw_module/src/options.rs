//! Turns options as given into options as the module reads them.

use serde_json::{Map, Value};

use crate::coerce::coerce;
use crate::schema::{names, properties};
use crate::task::Task;

/// Drops nulls, resolves aliases, consults the environment, converts types and notes secrets.
pub(crate) fn normalize(value: Value, schema: &Value, task: &Task) -> Value {
    let value = match coerce(value, schema) {
        Value::Array(items) if schema.get("items").is_some() => {
            items.into_iter().map(|item| normalize(item, &schema["items"], task)).collect()
        }
        Value::Object(given) if schema.get("properties").is_some() => normalize_group(given, schema, task).into(),
        other => other,
    };
    if let (Value::Bool(true), Value::String(secret)) = (&schema["writeOnly"], &value) {
        task.conceal(secret);
    }
    value
}

fn normalize_group(mut given: Map<String, Value>, schema: &Value, task: &Task) -> Map<String, Value> {
    given.retain(|_, value| !value.is_null());
    for (name, option) in properties(schema) {
        for alias in names(option, "x-aliases") {
            if let Some(value) = given.remove(alias)
                && given.insert(name.clone(), value).is_some()
            {
                task.warn(format!("Both option {name} and its alias {alias} are set; {alias} is used."));
            }
        }
        if let Some(value) = given.remove(name).or_else(|| from_environment(option)) {
            given.insert(name.clone(), normalize(value, option, task));
        }
    }
    given
}

fn from_environment(option: &Value) -> Option<Value> {
    match option["x-env"].as_str() {
        Some(variable) => std::env::var(variable).ok().filter(|value| !value.is_empty()).map(Value::from),
        None => properties(option).any(|(_, member)| from_environment(member).is_some()).then(|| Map::new().into()),
    }
}

/// Runs after validation, so that a default never counts as given in an exclusion.
pub(crate) fn fill_defaults(value: &mut Value, schema: &Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| fill_defaults(item, &schema["items"])),
        Value::Object(given) => {
            for (name, option) in properties(schema) {
                match (given.get_mut(name), option.get("default")) {
                    (Some(member), _) => fill_defaults(member, option),
                    (None, Some(default)) => drop(given.insert(name.clone(), default.clone())),
                    (None, None) => {}
                }
            }
        }
        _ => {}
    }
}
