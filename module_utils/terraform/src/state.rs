//! Reads what an apply gave from Terraform's state. No message quotes the file, which is full of secrets.

use std::collections::HashMap;
use std::path::Path;

use manifest::{items, text};
use serde_json::Value as Json;

use crate::error::{Place, Result};
use crate::syntax::steps;
use crate::types::ValueType;
use crate::value::{Entries, Value};

/// Their attributes hold whatever a configuration wrote, so tuples and objects, where others have lists and maps.
const FREE_FORM_TYPES: &[&str] = &[
    "terraform_data",
    "terraform_remote_state",
    "tfe_outputs",
    "kubernetes_manifest",
    "kubernetes_resource",
    "kubernetes_resources",
];
const ADVICE: &str = "give the output of `terraform state pull` or `terraform show -json`";

#[derive(Default)]
pub(crate) struct State {
    /// By the steps of a resource's address, its instances with their keys.
    resources: HashMap<Vec<String>, Instances>,
}

#[derive(Default)]
struct Instances {
    single: Option<Value>,
    /// By key, or by index in digits.
    repeated: Entries,
    is_counted: bool,
}

impl State {
    pub fn read(path: &Path) -> Result<Self> {
        let at = Place::without_line(&format!("state_file {}", path.display()));
        // A pipe or a device could block for ever.
        if !path.metadata().map_err(|error| at.error(error))?.is_file() {
            return Err(at.error("it is not a file"));
        }
        let bytes = manifest::read_file(path).map_err(|error| at.error(error.root_cause()))?;
        Self::parse(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|cause| at.error(cause))
    }

    fn parse(contents: &str) -> Result<Self, String> {
        if contents.starts_with("$ANSIBLE_VAULT") {
            return Err("it is encrypted with Ansible Vault, which opens only a file on the controller".into());
        }
        let json: Json = serde_json::from_str(contents).map_err(|error| {
            format!("it is not JSON, at line {}, column {}; {ADVICE}", error.line(), error.column())
        })?;
        let has = |key: &str| json.get(key).is_some();
        let mut state = Self::default();
        match (json["version"].as_u64(), json["format_version"].as_str()) {
            _ if has("encrypted_data") => return Err("it is encrypted; give the output of `tofu show -json`".into()),
            _ if has("sops") => return Err("it is encrypted with SOPS; decrypt it first".into()),
            _ if has("planned_values") => return Err(format!("it is a plan, and no state; {ADVICE}")),
            (Some(3), _) if has("backend") => return Err(format!("it only names the backend of the state; {ADVICE}")),
            (Some(4), _) => state.add_stored(&json),
            (Some(version), _) => return Err(format!("the state has version {version}, and only version 4 is read")),
            (None, Some(format)) if format.starts_with("0.") || format.starts_with("1.") => {
                state.add_shown(&json["values"]["root_module"]);
            }
            (None, Some(_)) => {
                return Err("its format_version is above 1, and only versions up to that are read".into());
            }
            (None, None) => return Err(format!("it is JSON, but no state; {ADVICE}")),
        }
        Ok(state)
    }

    /// The form in which Terraform stores it.
    fn add_stored(&mut self, json: &Json) {
        for resource in items(&json["resources"]) {
            // A deposed instance has been replaced, and only waits to be destroyed.
            for instance in items(&resource["instances"]).iter().filter(|it| it.get("deposed").is_none()) {
                let Some(attributes) = instance["attributes"].as_object() else { continue };
                let attribute = |(name, json): (&String, &Json)| {
                    // The `data` of a ConfigMap or a Secret may well have the keys of a value with its type.
                    let typed = (name != "data").then(|| with_its_type(json)).flatten();
                    (name.clone(), typed.unwrap_or_else(|| by_its_shape(resource, json)))
                };
                let attributes = Value::object(attributes.iter().map(attribute));
                self.add(text(&resource["module"]), resource, &instance["index_key"], attributes);
            }
        }
    }

    /// The form that `terraform show -json` prints.
    fn add_shown(&mut self, module: &Json) {
        for resource in items(&module["resources"]).iter().filter(|it| it.get("deposed_key").is_none()) {
            let Some(attributes) = resource["values"].as_object() else { continue };
            let attributes =
                Value::object(attributes.iter().map(|(name, it)| (name.clone(), by_its_shape(resource, it))));
            self.add(text(&module["address"]), resource, &resource["index"], attributes);
        }
        items(&module["child_modules"]).iter().for_each(|child| self.add_shown(child));
    }

    fn add(&mut self, module: &str, resource: &Json, key: &Json, attributes: Value) {
        let mut address = steps(module);
        address.extend((resource["mode"] == "data").then(|| "data".into()));
        address.extend(["type", "name"].map(|part| text(&resource[part]).to_owned()));
        let instances = self.resources.entry(address).or_default();
        instances.is_counted = key.is_number();
        match key {
            Json::Null => instances.single = Some(attributes),
            _ => drop(instances.repeated.insert(manifest::spelled(key), attributes)),
        }
    }

    /// What it holds for a resource, for an instance, or for a part of one.
    pub fn get(&self, reference: &str) -> Option<Value> {
        if self.resources.is_empty() {
            return None;
        }
        let steps = steps(reference);
        let (instances, rest) =
            (2..=steps.len()).find_map(|at| Some((self.resources.get(&steps[..at])?, &steps[at..])))?;
        let (instance, rest) = match (&instances.single, rest) {
            (Some(single), _) => (single, rest),
            (None, [key, rest @ ..]) => (instances.repeated.get(key)?, rest),
            (None, []) if instances.is_counted => {
                let in_order =
                    (0..instances.repeated.len()).map(|index| instances.repeated.get(&index.to_string()).cloned());
                return in_order.collect::<Option<Vec<_>>>().map(Value::tuple);
            }
            (None, []) => return Some(Value::object(instances.repeated.clone())),
        };
        rest.iter().try_fold(instance, |value, step| value.get(step)).cloned()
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
fn by_its_shape(resource: &Json, json: &Json) -> Value {
    if FREE_FORM_TYPES.contains(&text(&resource["type"])) {
        return Value::from_json_with(json, Value::loosely_typed);
    }
    Value::from_json_with(json, |value| {
        let holds_only_text = value.members().all(|member| matches!(member, Value::Text(_)));
        let guess = match &value {
            Value::Sequence(sequence) if sequence.items.is_empty() => Value::list(ValueType::Unknown, []),
            Value::Sequence(sequence) if holds_only_text => Value::texts(sequence.items.clone()),
            Value::Mapping(mapping) if holds_only_text => Value::map(ValueType::Text, mapping.entries.clone()),
            _ => value,
        };
        guess.loosely_typed()
    })
}
