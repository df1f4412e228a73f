//! Reads what an apply gave from Terraform's state. No message quotes the file, which is full of secrets.

mod types;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use manifest::text;
use serde_json::Value as Json;

use self::types::Form;
use crate::error::{Place, Result};
use crate::files::{CarriedFiles, read_decrypted};
use crate::syntax::steps;
use crate::value::Value;

const ADVICE: &str = "give the output of `terraform state pull` or `terraform show -json`";

#[derive(Default)]
pub(crate) struct State {
    /// By the steps of each address.
    resources: HashMap<Vec<String>, Resource>,
    /// The output of `show` does not.
    records_types: bool,
    /// By reference. Little of a state is ever asked for, so a part becomes a value only then.
    read: HashMap<String, Option<Value>>,
}

#[derive(Default)]
struct Resource {
    form: Form,
    /// The attributes of each instance, by its key or its index in digits, if it has either.
    instances: BTreeMap<Option<String>, Json>,
    is_counted: bool,
}

impl State {
    pub fn read(path: &Path, carried: &CarriedFiles) -> Result<Self> {
        let at = Place::without_line(&format!("state_file {}", path.display()));
        // A pipe or a device could block for ever.
        if !path.metadata().map_err(|error| at.error(error))?.is_file() {
            return Err(at.error("it is not a file"));
        }
        let bytes = read_decrypted(path, carried).map_err(|cause| at.error(cause))?;
        Self::parse(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|cause| at.error(cause))
    }

    fn parse(contents: &str) -> Result<Self, String> {
        let mut json: Json = serde_json::from_str(contents).map_err(|error| {
            format!("it is not JSON, at line {}, column {}; {ADVICE}", error.line(), error.column())
        })?;
        let has = |key: &str| json.get(key).is_some();
        let mut state = Self::default();
        match (json["version"].as_u64(), json["format_version"].as_str()) {
            _ if has("encrypted_data") => return Err("it is encrypted; give the output of `tofu show -json`".into()),
            _ if has("sops") => return Err("it is encrypted with SOPS; decrypt it first".into()),
            _ if has("planned_values") => return Err(format!("it is a plan, and no state; {ADVICE}")),
            (Some(3), _) if has("backend") => return Err(format!("it only names the backend of the state; {ADVICE}")),
            (Some(4), _) => state.add_stored(&mut json),
            (Some(version), _) => return Err(format!("the state has version {version}, and only version 4 is read")),
            (None, Some(format)) if format.starts_with("0.") || format.starts_with("1.") => {
                json.pointer_mut("/values/root_module").into_iter().for_each(|root| state.add_shown(root));
            }
            (None, Some(_)) => {
                return Err("its format_version is above 1, and only versions up to that are read".into());
            }
            (None, None) => return Err(format!("it is JSON, but no state; {ADVICE}")),
        }
        Ok(state)
    }

    /// The form in which Terraform stores it.
    fn add_stored(&mut self, json: &mut Json) {
        self.records_types = true;
        for mut resource in taken(json, "resources") {
            // A deposed instance has been replaced, and only waits to be destroyed.
            for mut instance in taken(&mut resource, "instances").filter(|it| it.get("deposed").is_none()) {
                let attributes = instance.get_mut("attributes").map(Json::take);
                self.add(text(&resource["module"]), &resource, &instance["index_key"], attributes);
            }
        }
    }

    /// The form that `terraform show -json` prints.
    fn add_shown(&mut self, module: &mut Json) {
        for mut resource in taken(module, "resources").filter(|it| it.get("deposed_key").is_none()) {
            let attributes = resource.get_mut("values").map(Json::take);
            self.add(text(&module["address"]), &resource, &resource["index"], attributes);
        }
        taken(module, "child_modules").for_each(|mut child| self.add_shown(&mut child));
    }

    fn add(&mut self, module: &str, resource: &Json, key: &Json, attributes: Option<Json>) {
        let Some(attributes) = attributes.filter(Json::is_object) else { return };
        let mut address = steps(module);
        address.extend((resource["mode"] == "data").then(|| "data".into()));
        address.extend(["type", "name"].map(|part| text(&resource[part]).to_owned()));
        let known = self.resources.entry(address).or_default();
        (known.form, known.is_counted) = (Form::new(text(&resource["type"]), self.records_types), key.is_number());
        known.instances.insert((!key.is_null()).then(|| manifest::to_text(key)), attributes);
    }

    /// What it holds for a resource, for an instance, or for a part of one.
    pub fn get(&mut self, reference: &str) -> Option<Value> {
        if self.resources.is_empty() {
            return None;
        }
        if !self.read.contains_key(reference) {
            let steps = steps(reference);
            let found = (2..=steps.len()).find_map(|at| self.resources.get(&steps[..at])?.get(&steps[at..]));
            self.read.insert(reference.into(), found);
        }
        self.read[reference].clone()
    }
}

impl Resource {
    fn get(&self, steps: &[String]) -> Option<Value> {
        let whole = |instance| self.form.part_of(instance, &[]);
        match (self.instances.get(&None), steps) {
            (Some(single), _) => self.form.part_of(single, steps),
            (None, [key, rest @ ..]) => self.form.part_of(self.instances.get(&Some(key.clone()))?, rest),
            (None, []) if self.is_counted => {
                let in_order =
                    (0..self.instances.len()).map(|index| whole(self.instances.get(&Some(index.to_string()))?));
                in_order.collect::<Option<Vec<_>>>().map(Value::tuple)
            }
            (None, []) => Some(Value::object(self.instances.iter().filter_map(|(key, it)| key.clone().zip(whole(it))))),
        }
    }
}

/// The items of the list under `key`, which leave `json`.
fn taken(json: &mut Json, key: &str) -> impl Iterator<Item = Json> + use<> {
    json.get_mut(key).and_then(Json::as_array_mut).map(std::mem::take).unwrap_or_default().into_iter()
}
