//! Schemas of options and results, in the flat form that the rest of this crate reads.
//!
//! Beside JSON Schema's own, an option may carry these keywords, through `#[schemars(extend(...))]`:
//!
//! | Keyword | Meaning |
//! |---|---|
//! | `default` | The value of an omitted option |
//! | `x-documented-default` | What `ansible-doc` gives as its default, where the module tells an omitted one apart |
//! | `x-aliases` | Other names for it |
//! | `x-env` | The environment variables that stand in for it; the first that has a value is used |
//! | `x-excludes` | Options that may not be given with it |
//! | `x-empty` | `omit`: a blank text counts as omitted. `refuse`: it fails the task. In a list, each entry is judged |
//! | `x-controller` | What the action plugin does with it on the controller; `controller_files.py` lists the roles |
//! | `writeOnly` | Its value is a secret |
//! | `format: path` | `~` and `$VARIABLES` in it are expanded, unless it has no type and is given a document |
//!
//! On the options' struct, `x-check-mode: "partial"` documents that the module cannot predict its result.

use schemars::generate::{Contract, SchemaSettings};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use crate::empty;

/// The schema of a module's options.
pub fn of_options<T: JsonSchema>() -> Value {
    let mut schema = generate(Contract::Deserialize, T::json_schema);
    add_rules(&mut schema);
    schema
}

/// The schema of a module's result.
pub fn of_result<T: JsonSchema>() -> Value {
    generate(Contract::Serialize, T::json_schema)
}

/// A type's schema comes as a function, so that the binary holds one copy of this code, and not two for each module.
fn generate(contract: Contract, json_schema: fn(&mut SchemaGenerator) -> Schema) -> Value {
    let mut settings = SchemaSettings::draft07();
    settings.contract = contract;
    settings.inline_subschemas = true;
    let mut generator = settings.into_generator();
    let mut schema = json_schema(&mut generator);
    // These rewrite the keywords of later drafts in those of draft 7.
    for transform in generator.transforms_mut() {
        transform.transform(&mut schema);
    }
    let mut schema = schema.to_value();
    flatten(&mut schema);
    schema
}

/// The named members of an object's schema.
pub fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

/// The texts in a keyword that holds a list of them.
pub fn names<'a>(schema: &'a Value, keyword: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    schema[keyword].as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// Ansible's name for the type that `schema` describes.
pub(crate) fn type_name(schema: &Value) -> &'static str {
    match schema["type"].as_str() {
        Some("string") if schema["format"] == "path" => "path",
        Some("string") => "str",
        Some("boolean") => "bool",
        Some("integer") => "int",
        Some("number") => "float",
        Some("array") => "list",
        Some("object") => "dict",
        _ => "raw",
    }
}

/// Drops "or null", since null counts as omitted, and turns a choice of constants into an `enum`.
fn flatten(schema: &mut Value) {
    // schemars writes `true` for an option that takes any value.
    if schema.is_boolean() {
        *schema = json!({});
    }
    let Some(keywords) = schema.as_object_mut() else { return };
    // An `Option` of a struct or an enum is "any of" that type and null.
    if let Some(Value::Array(variants)) = keywords.remove("anyOf")
        && let [Value::Object(only), null] = variants.as_slice()
        && null["type"] == "null"
    {
        for (keyword, value) in only {
            keywords.entry(keyword).or_insert_with(|| value.clone());
        }
    }
    // An enum is "one of" several schemas as soon as a variant has a doc comment.
    if let Some(Value::Array(variants)) = keywords.remove("oneOf") {
        let choices =
            variants.iter().flat_map(|variant| variant["const"].as_str().into_iter().chain(names(variant, "enum")));
        keywords.insert("enum".into(), choices.collect());
        keywords.insert("type".into(), "string".into());
    }
    drop_null(keywords);
    if let Some(items) = keywords.get_mut("items") {
        flatten(items);
    }
    if let Some(Value::Object(members)) = keywords.get_mut("properties") {
        for member in members.values_mut() {
            flatten(member);
        }
    }
}

fn drop_null(keywords: &mut Map<String, Value>) {
    if let Some(Value::Array(types)) = keywords.get("type")
        && let Some(only) = types.iter().find(|name| *name != "null")
    {
        keywords.insert("type".into(), only.clone());
    }
    if let Some(Value::Array(choices)) = keywords.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if keywords.get("default").is_some_and(Value::is_null) {
        keywords.remove("default");
    }
}

/// States the rules that our keywords imply in JSON Schema's terms, so that jsonschema checks them.
fn add_rules(schema: &mut Value) {
    empty::add_rule(schema);
    if let Some(items) = schema.get_mut("items") {
        add_rules(items);
    }
    let Some(Value::Object(options)) = schema.get_mut("properties") else { return };
    for option in options.values_mut() {
        add_rules(option);
    }
    let mut exclusions = Vec::new();
    for (name, option) in properties(schema) {
        for other in names(option, "x-excludes") {
            exclusions.push(json!({"not": {"required": [name, other]}}));
        }
    }
    if !exclusions.is_empty() {
        schema["allOf"] = exclusions.into();
    }
    // schemars requires each field that is no `Option`, also one whose `default` is filled in after validation.
    let required: Value =
        names(schema, "required").filter(|name| schema["properties"][name].get("default").is_none()).collect();
    schema["required"] = required;
    schema["additionalProperties"] = false.into();
}
