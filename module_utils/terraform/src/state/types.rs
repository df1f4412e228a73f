//! Gives the JSON of a state the types that it has, or likely has, in Terraform.

use serde_json::Value as Json;

use crate::types::ValueType;
use crate::value::Value;

/// The resource types whose attributes hold whatever a configuration wrote: tuples and objects, where others have lists
/// and maps.
const FREE_FORM_TYPES: &[&str] = &[
    "terraform_data",
    "terraform_remote_state",
    "tfe_outputs",
    "kubernetes_manifest",
    "kubernetes_resource",
    "kubernetes_resources",
];

/// How the attributes of one resource are to be read.
#[derive(Clone, Copy, Default)]
pub(super) struct AttributeTyping {
    is_free_form: bool,
    records_types: bool,
}

impl AttributeTyping {
    pub fn new(type_name: &str, records_types: bool) -> Self {
        Self { is_free_form: FREE_FORM_TYPES.contains(&type_name), records_types }
    }

    /// What `steps` lead to among `attributes`.
    pub fn part_of(self, attributes: &Json, steps: &[String]) -> Option<Value> {
        let Some((name, rest)) = steps.split_first() else {
            let attribute = |name: &String| Some((name.clone(), self.part_of(attributes, std::slice::from_ref(name))?));
            return Some(Value::object(attributes.as_object()?.keys().filter_map(attribute)));
        };
        let attribute = attributes.get(name)?;
        // The `data` of a ConfigMap or a Secret may well have the keys of a value with its type.
        if self.records_types
            && name != "data"
            && let Some(typed) = typed_value(attribute)
        {
            return rest.iter().try_fold(&typed, |value, step| value.get(step)).cloned();
        }
        let mut part = attribute;
        for step in rest {
            part = match part {
                Json::Array(items) => items.get(step.parse::<usize>().ok()?)?,
                _ => part.get(step)?,
            };
        }
        Some(Value::from_json_with(part, if self.is_free_form { Value::loosely_typed } else { with_guessed_type }))
    }
}

/// Reads `{"value": ..., "type": ...}`, as which an attribute is stored if its schema leaves its type open.
fn typed_value(json: &Json) -> Option<Value> {
    if json.as_object()?.len() != 2 {
        return None;
    }
    stored_type(json.get("type")?)?.convert(&Value::from_json(json.get("value")?)).ok()
}

/// Reads a type in cty's JSON form, such as `"string"` or `["list", "string"]`.
fn stored_type(json: &Json) -> Option<ValueType> {
    let member = || stored_type(&json[1]).map(Into::into);
    Some(match json.as_str().or(json[0].as_str())? {
        "dynamic" => ValueType::Any,
        "string" => ValueType::String,
        "number" => ValueType::Number,
        "bool" => ValueType::Bool,
        "list" => ValueType::List(member()?),
        "set" => ValueType::Set(member()?),
        "map" => ValueType::Map(member()?),
        "tuple" => ValueType::Tuple(json[1].as_array()?.iter().map(stored_type).collect::<Option<_>>()?),
        "object" => {
            let field = |(name, of): (&String, &Json)| Some((name.clone(), stored_type(of)?));
            ValueType::object(json[1].as_object()?.iter().map(field).collect::<Option<Vec<_>>>()?)
        }
        _ => return None,
    })
}

/// Guesses the type of an attribute, which only the provider's schema has. One that holds only strings is nearly always
/// a list or a map of them, which converts a fallback to a string.
fn with_guessed_type(value: Value) -> Value {
    let holds_only_strings = value.members().all(|member| matches!(member, Value::String(_)));
    let guess = match &value {
        Value::Sequence(sequence) if sequence.items.is_empty() => Value::list(ValueType::Unknown, []),
        Value::Sequence(sequence) if holds_only_strings => Value::strings(sequence.items.clone()),
        Value::Mapping(mapping) if holds_only_strings => Value::map(ValueType::String, mapping.entries.clone()),
        _ => value,
    };
    guess.loosely_typed()
}
