//! References, their attributes, indexes and splats, and the values supplied for those that are unknown.

use std::collections::BTreeMap;

use serde_json::{Map, Value as Json};

use super::{Evaluator, Scope};
use crate::error::{Class, Place, Result};
use crate::mapping;
use crate::syntax::{Step, native, subscript};
use crate::value::{SequenceKind, Unknown, Value};

const AFTER_APPLY: &str = "is known only after an apply";

pub(super) struct Supplied {
    pub written: String,
    pub is_used: bool,
    value: Value,
}

pub(super) fn supplied(values: &Map<String, Json>) -> Result<BTreeMap<String, Supplied>> {
    let at = Place::whole("values");
    let entry = |(written, value): (&String, &Json)| {
        let address = native::expression(written, &at).ok().and_then(|reference| reference.address());
        let address = address.ok_or_else(|| at.error(format!("{written} is not a reference")))?;
        Ok((
            lookup_key(&address),
            Supplied { written: written.clone(), is_used: false, value: Value::from_json(value) },
        ))
    };
    values.iter().map(entry).collect()
}

/// `a["b"]` and `a.b` are one reference.
fn lookup_key(address: &str) -> String {
    address.replace("[\"", ".").replace("\"]", "")
}

impl Evaluator<'_> {
    /// What was supplied for `reference`, or else an unknown value that names it.
    pub fn unknown(&mut self, reference: String, reason: &'static str, at: &Place) -> Value {
        match self.supplied.get_mut(&lookup_key(&reference)) {
            Some(supplied) => {
                supplied.is_used = true;
                // Nothing says which attributes of other providers are secrets.
                self.is_sensitive = true;
                supplied.value.clone()
            }
            None => Value::Unknown(Unknown { reference, reason, at: at.clone(), is_direct: true }.into()),
        }
    }

    /// `value`, unless it is a block, whose full set of attributes is not known.
    pub(super) fn enumerable(&mut self, value: Value, at: &Place) -> Value {
        match value.block() {
            Some(block) => self.unknown(block.address.clone(), AFTER_APPLY, at),
            None => value,
        }
    }

    pub(super) fn reference(&mut self, root: &str, steps: &[Step], scope: &Scope, at: &Place) -> Result<Value> {
        if let Some(binding) = scope.find(root) {
            self.is_sensitive |= binding.is_sensitive;
            return self.traverse(binding.value.clone(), steps, scope, at);
        }
        let Some(module) = scope.module else {
            return Err(at.fault(Class::Invalid, format!("{root} is not set here")));
        };
        let length = if matches!(root, "data" | "ephemeral") { 2 } else { 1 };
        let names = steps.iter().take(length).map_while(|step| match step {
            Step::Attribute(name) => Some(name.as_str()),
            Step::Index(key) => key.literal_text(),
            _ => None,
        });
        let address = names.fold(root.to_owned(), |address, name| address + "." + name);
        let rest = steps.get(length..).unwrap_or_default();
        let value = match address.as_str() {
            "path.module" => self.modules[module].folder.as_str().into(),
            "path.root" => ".".into(),
            "path.cwd" => self.files.absolute(".").into(),
            "terraform.workspace" | "tofu.workspace" => self.workspace().into(),
            _ if matches!(root, "output" | "provider") => return Err(self.modules[module].config.undeclared(root, at)),
            _ if root == "module" => return self.module_reference(module, &address, rest, scope, at),
            _ => self.declared(module, &address, at)?,
        };
        self.traverse(value, rest, scope, at)
    }

    fn workspace(&self) -> String {
        let selected = || self.files.read_text(".terraform/environment").ok().map(|name| name.trim().to_owned());
        let named = self.inputs.environment.get("TF_WORKSPACE").filter(|name| !name.is_empty());
        named.cloned().or_else(selected).unwrap_or_else(|| "default".into())
    }

    pub(super) fn traverse(&mut self, mut value: Value, steps: &[Step], scope: &Scope, at: &Place) -> Result<Value> {
        let mut rest = steps;
        while let Some((step, later)) = rest.split_first() {
            rest = later;
            self.spend(1, at)?;
            value = match step {
                Step::Attribute(name) => self.member(&value, &name.as_str().into(), Some(name), at)?,
                Step::LegacyIndex(index) => self.member(&value, &(*index).into(), None, at)?,
                Step::Index(key) => {
                    let index = self.evaluate(key, scope)?;
                    self.member(&value, &index, key.literal_text(), at)?
                }
                Step::Splat | Step::LegacySplat => {
                    let reaches = |it: &&Step| {
                        matches!(step, Step::Splat) || matches!(it, Step::Attribute(_) | Step::LegacyIndex(_))
                    };
                    let each;
                    (each, rest) = rest.split_at(rest.iter().take_while(reaches).count());
                    self.splat(&value, each, scope, at)?
                }
            };
        }
        Ok(match value {
            // The message should point at this use of it.
            Value::Unknown(unknown) if unknown.is_direct => {
                Value::Unknown(Unknown { at: at.clone(), ..(*unknown).clone() }.into())
            }
            value => value,
        })
    }

    fn splat(&mut self, value: &Value, each: &[Step], scope: &Scope, at: &Place) -> Result<Value> {
        let items = match value {
            Value::Unknown(unknown) => return Ok(unknown.derived()),
            Value::Null => &[],
            Value::Sequence(sequence) => sequence.items.as_slice(),
            single => std::slice::from_ref(single),
        };
        let results = items.iter().map(|item| self.deeper(at, |this| this.traverse(item.clone(), each, scope, at)));
        let results = results.collect::<Result<Vec<_>>>()?;
        Ok(match value.sequence_kind() {
            Some(SequenceKind::List | SequenceKind::Set) => Value::list(results),
            _ => Value::tuple(results),
        })
    }

    /// `written` is the key where the source spells it out; only then may a message repeat it.
    pub(super) fn member(&mut self, value: &Value, key: &Value, written: Option<&str>, at: &Place) -> Result<Value> {
        let invalid = |cause| at.error(format!("an index: {cause}"));
        self.spend_on(key, at)?;
        match (value, key) {
            (_, Value::Unknown(unknown)) => Ok(unknown.derived()),
            (Value::Unknown(unknown), _) if !unknown.is_direct => Ok(value.clone()),
            (Value::Unknown(unknown), _) if self.is_sensitive && written.is_none() && key.whole().is_err() => {
                Ok(unknown.derived())
            }
            (Value::Unknown(unknown), _) => {
                self.spend_on(value, at)?;
                let name = written.filter(|name| hcl_edit::Ident::try_new(*name).is_ok());
                let step = name.map_or_else(|| subscript(key), |name| format!(".{name}"));
                Ok(self.unknown(format!("{}{step}", unknown.reference), unknown.reason, at))
            }
            (Value::Sequence(sequence), _) if sequence.kind != SequenceKind::Set => {
                let index = key.whole().map_err(|cause| match written {
                    Some(name) => {
                        at.error(format!("a list has no attribute {name}; pick an element, as in [0].{name}"))
                    }
                    None => invalid(cause),
                })?;
                let item = usize::try_from(index).ok().and_then(|index| sequence.items.get(index));
                item.cloned().ok_or_else(|| invalid(format!("it is outside the list of {}", sequence.items.len())))
            }
            (Value::Mapping(mapping), _) => {
                let name = key.text().map_err(invalid)?;
                let missing = || {
                    at.error(written.map_or("there is no such key".into(), |it| format!("there is no attribute {it}")))
                };
                let found = mapping.entries.get(&*name).cloned();
                let Some(block) = value.block() else { return found.ok_or_else(missing) };
                self.is_sensitive |= block.sensitive.contains(&*name);
                match found.map_or_else(|| mapping::unset(block.schema, &name), mapping::Unset::Known) {
                    mapping::Unset::Known(value) => Ok(value),
                    mapping::Unset::Computed => Ok(self.unknown(format!("{}.{name}", block.address), AFTER_APPLY, at)),
                    mapping::Unset::NoSuchAttribute => Err(missing()),
                }
            }
            _ => Err(at.error(format!(
                "cannot read {}: {}",
                written.unwrap_or("an element"),
                value.expected("a list or a map")
            ))),
        }
    }
}
