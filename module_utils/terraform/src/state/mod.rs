//! Reads what an apply gave from Terraform's state. No message quotes the file, which is full of secrets.

mod types;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use manifest::text;
use serde_json::Value as Json;

use self::types::AttributeTyping;
use crate::error::{Cause, Location, Result};
use crate::files::{CarriedFiles, read_decrypted};
use crate::syntax::steps;
use crate::value::Value;

const ADVICE: &str = "give the output of `terraform state pull` or `terraform show -json`";

/// The resources of a state. It is empty if the task gives none.
#[derive(Default)]
pub(crate) struct State {
    /// The resources, by the steps of each address.
    resources: HashMap<Vec<String>, StateResource>,
    /// Whether dynamically typed attributes are stored with their types, as they are not in the output of `show`.
    records_types: bool,
    /// What was asked for so far, by reference. Little of a state is ever asked for, so a part becomes a value only
    /// then.
    read: HashMap<String, Option<Value>>,
}

#[derive(Default)]
struct StateResource {
    typing: AttributeTyping,
    /// The attributes of each instance, by its key or its index in digits, if it has either.
    instances: BTreeMap<Option<String>, Json>,
    /// Whether the instances come from `count`.
    is_counted: bool,
}

impl State {
    pub fn read(path: &Path, carried: &CarriedFiles) -> Result<Self> {
        let at = Location::without_line(&format!("state_file {}", path.display()));
        // A pipe or a device could block for ever.
        if !path.metadata().map_err(|error| at.error(error))?.is_file() {
            return Err(at.error("it is not a file"));
        }
        let bytes = read_decrypted(path, carried).map_err(|cause| at.error(cause))?;
        // Windows PowerShell saves what `terraform state pull` prints as UTF-16, with a byte order mark that says so.
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed {
            return Err(at.error(format!("it is not UTF-8 text; {ADVICE}")));
        }
        Self::parse(&text).map_err(|cause| at.error(cause))
    }

    fn parse(contents: &str) -> Result<Self, Cause> {
        // serde_json's own message is left out, so that no part of the state can reach one of ours.
        let mut json: Json = serde_json::from_str(contents).map_err(|error| {
            format!("it is not JSON, at line {}, column {}; {ADVICE}", error.line(), error.column())
        })?;
        let has = |key: &str| json.get(key).is_some();
        let mut state = Self::default();
        match (json["version"].as_u64(), json["format_version"].as_str()) {
            _ if has("encrypted_data") => return Err("it is encrypted; give the output of `tofu show -json`".into()),
            _ if has("sops") => return Err("it is encrypted with SOPS; decrypt it first".into()),
            _ if has("planned_values") => return Err(format!("it is a plan, and no state; {ADVICE}").into()),
            (Some(3), _) if has("backend") => {
                return Err(format!("it only names the backend of the state; {ADVICE}").into());
            }
            (Some(4), _) => state.add_stored(&mut json),
            (Some(version), _) => {
                return Err(format!("the state has version {version}, and only version 4 is read").into());
            }
            (None, Some(format)) if format.starts_with("0.") || format.starts_with("1.") => {
                // An empty state has no `values`.
                if let Some(root) = json.pointer_mut("/values/root_module") {
                    state.add_shown(root);
                }
            }
            (None, Some(_)) => {
                return Err("its format_version is above 1, and only versions up to that are read".into());
            }
            (None, None) => return Err(format!("it is JSON, but no state; {ADVICE}").into()),
        }
        Ok(state)
    }

    /// Adds the resources of a state in the form in which Terraform stores it.
    fn add_stored(&mut self, json: &mut Json) {
        self.records_types = true;
        for mut resource in take_items(json, "resources") {
            // A deposed instance has been replaced, and only waits to be destroyed.
            for mut instance in
                take_items(&mut resource, "instances").filter(|instance| instance.get("deposed").is_none())
            {
                let attributes = instance.get_mut("attributes").map(Json::take);
                self.add(text(&resource["module"]), &resource, &instance["index_key"], attributes);
            }
        }
    }

    /// Adds the resources of a module, and of those that it calls, in the form that `terraform show -json` prints.
    fn add_shown(&mut self, module: &mut Json) {
        for mut resource in take_items(module, "resources").filter(|resource| resource.get("deposed_key").is_none()) {
            let attributes = resource.get_mut("values").map(Json::take);
            self.add(text(&module["address"]), &resource, &resource["index"], attributes);
        }
        for mut child in take_items(module, "child_modules") {
            self.add_shown(&mut child);
        }
    }

    fn add(&mut self, module: &str, resource: &Json, key: &Json, attributes: Option<Json>) {
        let Some(attributes) = attributes.filter(Json::is_object) else { return };
        let mut address = steps(module);
        if resource["mode"] == "data" {
            address.push("data".into());
        }
        address.extend(["type", "name"].map(|part| text(&resource[part]).to_owned()));
        let known = self.resources.entry(address).or_default();
        known.typing = AttributeTyping::new(text(&resource["type"]), self.records_types);
        known.is_counted = key.is_number();
        let key = if key.is_null() { None } else { Some(manifest::to_text(key)) };
        known.instances.insert(key, attributes);
    }

    /// What the state holds for a resource, for an instance, or for a part of one.
    pub fn get(&mut self, reference: &str) -> Option<Value> {
        if self.resources.is_empty() {
            return None;
        }
        if !self.read.contains_key(reference) {
            let steps = steps(reference);
            // Nothing in a reference says where the resource's address ends, so each length is tried.
            let found = (2..=steps.len()).find_map(|at| self.resources.get(&steps[..at])?.get(&steps[at..]));
            self.read.insert(reference.into(), found);
        }
        self.read[reference].clone()
    }
}

impl StateResource {
    fn get(&self, steps: &[String]) -> Option<Value> {
        let whole = |instance| self.typing.part_of(instance, &[]);
        match (self.instances.get(&None), steps) {
            (Some(single), _) => self.typing.part_of(single, steps),
            (None, [key, rest @ ..]) => self.typing.part_of(self.instances.get(&Some(key.clone()))?, rest),
            (None, []) if self.is_counted => {
                let in_order =
                    (0..self.instances.len()).map(|index| whole(self.instances.get(&Some(index.to_string()))?));
                in_order.collect::<Option<Vec<_>>>().map(Value::tuple)
            }
            (None, []) => Some(Value::object(
                self.instances.iter().filter_map(|(key, instance)| key.clone().zip(whole(instance))),
            )),
        }
    }
}

/// Takes the items of the list under `key` out of `json`.
fn take_items(json: &mut Json, key: &str) -> impl Iterator<Item = Json> + use<> {
    json.get_mut(key).and_then(Json::as_array_mut).map(std::mem::take).unwrap_or_default().into_iter()
}
