//! Turns options as given into options as the module reads them.

use serde_json::{Map, Value};
use task::Task;
use text::is_blank;

use crate::coerce::coerce;
use crate::empty;
use crate::schema::{names, properties};

/// Drops nulls, resolves aliases, consults the environment, converts types, applies `x-empty` and notes secrets.
pub(crate) fn normalize(value: Value, schema: &Value, task: &Task) -> Value {
    let value = match coerce(value, schema) {
        Value::Array(items) if schema.get("items").is_some() => {
            items.into_iter().map(|item| normalize(item, &schema["items"], task)).collect()
        }
        Value::Object(given) if schema.get("properties").is_some() => normalize_group(given, schema, task).into(),
        other => other,
    };
    if schema["writeOnly"] == true
        && let Value::String(secret) = &value
    {
        task.conceal_option(secret);
    }
    value
}

/// Normalizes a dictionary of options: those of the module, or the suboptions of one.
fn normalize_group(mut given: Map<String, Value>, schema: &Value, task: &Task) -> Map<String, Value> {
    // JSON Schema counts a null as given, so `src: null` would exclude `definition`.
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

/// Whether `value` is a blank text, or a list or a dictionary with nothing in it.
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

/// The first of the option's variables that has a value, with that value.
fn first_variable<'a>(option: &'a Value, task: &'a Task) -> Option<(&'a str, Value)> {
    variables(option, task).find(|(_, value)| !is_empty(value))
}

/// The value that the environment gives for an omitted option.
fn from_environment(name: &str, option: &Value, task: &Task) -> Option<Value> {
    if let Some((variable, value)) = first_variable(option, task) {
        task.note_variable(name, variable);
        return Some(value);
    }
    // An empty variable is usually a play's `environment` that passes on a value which was not set.
    for (variable, _) in variables(option, task) {
        task.note_variable(name, variable);
        task.warn(format!("{variable} is set and empty, so it is ignored; give it a value, or unset it."));
    }
    // The variables of suboptions count even where the task omits the option that holds them.
    let has_suboption_variable = properties(option).any(|(_, suboption)| first_variable(suboption, task).is_some());
    if has_suboption_variable { Some(Map::new().into()) } else { None }
}

/// Gives each omitted option its default. It runs after validation, so that a default never counts as given in an
/// exclusion.
pub(crate) fn fill_defaults(value: &mut Value, schema: &Value) {
    match value {
        Value::Array(items) => {
            for item in items {
                fill_defaults(item, &schema["items"]);
            }
        }
        Value::Object(given) => {
            for (name, option) in properties(schema) {
                if let Some(member) = given.get_mut(name) {
                    fill_defaults(member, option);
                } else if let Some(default) = option.get("default") {
                    given.insert(name.clone(), default.clone());
                }
            }
        }
        _ => {}
    }
}
