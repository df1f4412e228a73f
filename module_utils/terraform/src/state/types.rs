//! Gives the JSON of a state the types that it has, or likely has, in Terraform.

use serde_json::Value as Json;

use crate::types::ValueType;
use crate::value::Value;

/// Their attributes hold whatever a configuration wrote, so tuples and objects, where others have lists and maps.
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
pub(super) struct Form {
    is_free: bool,
    records_types: bool,
}

impl Form {
    pub fn new(type_name: &str, records_types: bool) -> Self {
        Self { is_free: FREE_FORM_TYPES.contains(&type_name), records_types }
    }

    /// What `steps` lead to among `attributes`.
    pub fn part_of(self, attributes: &Json, steps: &[String]) -> Option<Value> {
        let Some((name, rest)) = steps.split_first() else {
            let attribute = |name: &String| Some((name.clone(), self.part_of(attributes, std::slice::from_ref(name))?));
            return Some(Value::object(attributes.as_object()?.keys().filter_map(attribute)));
        };
        let attribute = attributes.get(name)?;
        // The `data` of a ConfigMap or a Secret may well have the keys of a value with its type.
        if let Some(typed) = Some(attribute).filter(|_| self.records_types && name != "data").and_then(with_its_type) {
            return rest.iter().try_fold(&typed, |value, step| value.get(step)).cloned();
        }
        let part = rest
            .iter()
            .try_fold(attribute, |json, step| json.get(step).or_else(|| json.get(step.parse::<usize>().ok()?)))?;
        Some(Value::from_json_with(part, if self.is_free { Value::loosely_typed } else { by_its_shape }))
    }
}

/// An attribute whose schema leaves its type open is stored with the type that it had.
fn with_its_type(json: &Json) -> Option<Value> {
    json.as_object().filter(|members| members.len() == 2)?;
    stored_type(json.get("type")?)?.convert(&Value::from_json(json.get("value")?)).ok()
}

fn stored_type(json: &Json) -> Option<ValueType> {
    let member = || stored_type(&json[1]).map(Into::into);
    Some(match json.as_str().or(json[0].as_str())? {
        "dynamic" => ValueType::Any,
        "string" => ValueType::Text,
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

/// Any other attribute's type is in the provider's schema alone. One that holds only strings is nearly always a list
/// or a map of them, which converts a fallback to a string.
fn by_its_shape(value: Value) -> Value {
    let holds_only_text = value.members().all(|member| matches!(member, Value::Text(_)));
    let guess = match &value {
        Value::Sequence(sequence) if sequence.items.is_empty() => Value::list(ValueType::Unknown, []),
        Value::Sequence(sequence) if holds_only_text => Value::texts(sequence.items.clone()),
        Value::Mapping(mapping) if holds_only_text => Value::map(ValueType::Text, mapping.entries.clone()),
        _ => value,
    };
    guess.loosely_typed()
}
