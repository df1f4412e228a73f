//! Checks options with jsonschema, and words the faults itself: jsonschema's own text quotes secrets.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;

use crate::module::Module;
use crate::schema::{names, properties, type_name};

/// Every fault in `options`, on one line. `siblings` are searched for an option that belongs elsewhere.
pub(crate) fn validate(options: &Value, schema: &Value, module: &str, siblings: &[Module]) -> Result<(), String> {
    // Compiling the rules of an option takes time, and they say nothing about an option that is omitted.
    let mut reduced_schema = schema.clone();
    if let Some(Value::Object(rules)) = reduced_schema.get_mut("properties") {
        rules.retain(|name, _| options.get(name).is_some());
    }
    let validator = jsonschema::draft7::new(&reduced_schema)
        .map_err(|error| format!("The schema of {module} is invalid: {error}"))?;
    let mut faults: Vec<String> =
        validator.iter_errors(options).map(|error| describe(&error, schema, module, siblings)).collect();
    faults.dedup();
    if faults.is_empty() { Ok(()) } else { Err(faults.join("; ")) }
}

/// The option that an error is about.
struct Location<'a> {
    /// The names that lead to the option, such as `wait_condition.type`. Empty for the module's options as a whole.
    name: String,
    /// The schema of the value at fault.
    schema: &'a Value,
    /// Whether the value at fault is an entry of the option's list.
    is_entry: bool,
}

fn locate<'a>(error: &ValidationError, root: &'a Value) -> Location<'a> {
    let mut schema = root;
    let mut path = Vec::new();
    let mut is_entry = false;
    for step in error.instance_path().as_str().split('/').skip(1) {
        is_entry = schema.get("items").is_some();
        match schema["properties"].get(step) {
            Some(member) => {
                path.push(step);
                schema = member;
            }
            None if is_entry => schema = &schema["items"],
            None => schema = &schema["additionalProperties"],
        }
    }
    Location { name: path.join("."), schema, is_entry }
}

/// One fault, in the words of Ansible's own validation where it has any, since playbooks match on those.
fn describe(error: &ValidationError, root: &Value, module: &str, siblings: &[Module]) -> String {
    let Location { name, schema, is_entry } = locate(error, root);
    let within = if name.is_empty() { String::new() } else { format!(" found in {name}") };
    match error.kind() {
        Kind::Required { property } => format!("missing required arguments: {}{within}", plain(property)),
        Kind::Not { schema: exclusion } => {
            let excluded = names(exclusion, "required").collect::<Vec<_>>().join("|");
            format!("parameters are mutually exclusive: {excluded}{within}")
        }
        Kind::Enum { .. } => {
            let choices = names(schema, "enum").collect::<Vec<_>>().join(", ");
            format!("value of {name} must be one of: {choices}, got: {}", plain(error.instance()))
        }
        Kind::AdditionalProperties { unexpected } => {
            let siblings = if name.is_empty() { siblings } else { &[] };
            let hints: String = unexpected.iter().filter_map(|option| hint(option, schema, siblings)).collect();
            format!("Unsupported parameters for ({module}) module: {}{within}.{hints}", unexpected.join(", "))
        }
        Kind::Minimum { limit } => {
            format!("value of {name} must be at least {limit}, got: {}", plain(error.instance()))
        }
        Kind::Maximum { limit } => format!("value of {name} must be at most {limit}, got: {}", plain(error.instance())),
        Kind::MinLength { .. } if is_entry => format!("an entry of {name} must not be empty"),
        Kind::MinLength { .. } | Kind::MinItems { .. } => format!("value of {name} must not be empty"),
        Kind::Type { .. } => format!(
            "argument '{name}' is of type {} and we were unable to convert to {}",
            type_of(error.instance()),
            type_name(schema)
        ),
        _ => format!("argument '{name}' is invalid: {}", error.masked()),
    }
}

/// The one or two modules that have the `unknown` option, or else the option that was probably meant.
fn hint(unknown: &str, schema: &Value, siblings: &[Module]) -> Option<String> {
    let owners: Vec<_> =
        siblings.iter().filter(|other| (other.options)()["properties"].get(unknown).is_some()).collect();
    if let [owner] = owners.as_slice() {
        return Some(format!(" '{unknown}' is only a supported parameter for the '{}' module.", owner.name));
    }
    if let [first, second] = owners.as_slice() {
        let (first, second) = (first.name, second.name);
        return Some(format!(" '{unknown}' is only a supported parameter for the '{first}' and '{second}' modules."));
    }
    let known = properties(schema).flat_map(|(name, option)| names(option, "x-aliases").chain([name.as_str()]));
    let nearest = text::suggest::nearest(unknown, known)?;
    if text::suggest::is_near(unknown, nearest) || nearest.contains(unknown) {
        return Some(format!(" Did you mean {nearest}?"));
    }
    None
}

/// A scalar as a person would write it. A list or a dictionary may hold secrets, so only its type is named.
fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(_) | Value::Object(_) => format!("a {}", type_of(value)),
        other => other.to_string(),
    }
}

/// The name of a value's type in Ansible's messages.
fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "bool",
        Value::Number(number) if number.is_f64() => "float",
        Value::Number(_) => "int",
        Value::String(_) => "str",
        Value::Array(_) => "list",
        Value::Object(_) => "dict",
    }
}
