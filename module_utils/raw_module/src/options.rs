//! Turns options as given into options as the module reads them.

use serde_json::{Map, Value};
use task::Task;

use crate::coerce::coerce;
use crate::empty::{self, is_blank};
use crate::schema::{names, properties};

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
        task.conceal_option(secret);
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
        let value = given.remove(name);
        if value.as_ref().is_some_and(is_empty)
            && let Some((variable, _)) = first_variable(option, task)
        {
            task.warn(format!("{name} is empty, and hides {variable}; leave it out to use the variable."));
        }
        let Some(value) = value.or_else(|| from_environment(name, option, task)) else { continue };
        // `x-empty` comes last, since a path may be empty only once its variables are expanded.
        if let Some(value) = empty::apply(normalize(value, option, task), option) {
            given.insert(name.clone(), value);
        }
    }
    given
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::String(text) => is_blank(text),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => false,
    }
}

/// The option's variables that are set, with their values.
fn variables<'a>(option: &'a Value, task: &'a Task) -> impl Iterator<Item = (&'a str, Value)> {
    names(option, "x-env").filter_map(|variable| {
        // The action plugin sends a secret one beside the options where Ansible would put it on a command line.
        let carried = task.context().secret_variables.get(variable).cloned();
        let value = carried.or_else(|| std::env::var(variable).ok())?;
        Some((variable, value.into()))
    })
}

fn first_variable<'a>(option: &'a Value, task: &'a Task) -> Option<(&'a str, Value)> {
    variables(option, task).find(|(_, value)| !is_empty(value))
}

fn from_environment(name: &str, option: &Value, task: &Task) -> Option<Value> {
    if let Some((variable, value)) = first_variable(option, task) {
        task.note_variable(name, variable);
        return Some(value);
    }
    // A play's `environment` makes an empty variable of one of its own that was not set.
    for (variable, _) in variables(option, task) {
        task.note_variable(name, variable);
        task.warn(format!("{variable} is set and empty, so it is ignored; give it a value, or unset it."));
    }
    properties(option).any(|(_, member)| first_variable(member, task).is_some()).then(|| Map::new().into())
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
