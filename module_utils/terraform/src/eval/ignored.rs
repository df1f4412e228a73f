//! `ignore_changes`. What the configuration sets for such a field is only its first value, often a placeholder, and
//! others own it from then on. So `values` or the state must give it.

use std::collections::BTreeSet;

use super::evaluator::Evaluator;
use super::occurrences::Occurrence;
use crate::error::{Place, Result};
use crate::syntax::{Block, Node, accessor, steps};
use crate::types::ValueType;
use crate::value::{Need, Origin, Value};

/// By resource type, a reference that is ignored, and another that sets the same fields and so is ignored with it.
const TWINS: &[(&str, &str, &str)] = &[
    ("helm_release", "set_wo_revision", "set_wo"),
    ("kubectl_manifest", "yaml_incluster", "yaml_body"),
    ("kubernetes_manifest", "manifest.data", "manifest.stringData"),
    ("kubernetes_manifest", "object", "manifest"),
    ("kubernetes_manifest", "object.data", "manifest.stringData"),
    ("kubernetes_secret", "binary_data", "binary_data_wo"),
    ("kubernetes_secret", "binary_data_wo_revision", "binary_data_wo"),
    ("kubernetes_secret", "data", "data_wo"),
    ("kubernetes_secret", "data_wo_revision", "data_wo"),
];

#[derive(Default)]
pub(super) struct Ignored {
    /// The steps of each reference that is ignored. That of a resource's instance stands for `all`.
    references: BTreeSet<Vec<String>>,
    /// The addresses of the blocks in whose place the state has a block of another name.
    displaced: Vec<String>,
}

/// What the state has for a reference, or why it has nothing.
pub(super) type Stored = Result<Value, Origin>;

impl Ignored {
    /// Notes what `resource` ignores in its instance at `address`.
    pub fn note(&mut self, address: &str, resource: &Block) -> Result<()> {
        for lifecycle in resource.body.blocks_named("lifecycle", 0)? {
            let Some(list) = lifecycle.body.attribute("ignore_changes") else { continue };
            let fields = if let Node::Tuple(fields) = &*list.node { fields } else { std::slice::from_ref(list) };
            for field in fields {
                // Early Terraform wrote `all` as "*".
                let written =
                    if field.literal_text() == Some("*") { Some("all".into()) } else { field.unquoted()?.address() };
                let written = written.ok_or_else(|| field.at.error("ignore_changes takes references, or all"))?;
                let path = if written == "all" { Vec::new() } else { steps(&written) };
                for (resource_type, ignored, twin) in TWINS {
                    if resource.labels[0].trim_end_matches("_v1") == *resource_type
                        && let Some(rest) = path.strip_prefix(steps(ignored).as_slice())
                    {
                        self.references.insert([&steps(address), &steps(twin), rest].concat());
                    }
                }
                self.references.insert([steps(address), path].concat());
            }
        }
        Ok(())
    }

    /// Whether `reference` is ignored, on its own or as a part of something.
    pub fn covers(&self, reference: &str) -> bool {
        if self.references.is_empty() {
            return false;
        }
        let steps = steps(reference);
        (1..=steps.len()).any(|length| self.references.contains(&steps[..length]))
    }

    /// Whether `reference` is ignored, or any part of it is.
    pub fn touches(&self, reference: &str) -> bool {
        if self.references.is_empty() {
            return false;
        }
        let steps = steps(reference);
        // In sorted order, the parts of a reference come right after it.
        let has_ignored_part =
            self.references.range(steps.clone()..).next().is_some_and(|next| next.starts_with(&steps));
        has_ignored_part || self.covers(reference)
    }

    /// Whether the state has another item at the index that `address` ends in, as after a container was put in front.
    /// Its fields must not be taken for those of the configured one.
    fn is_other_item(&self, address: &str, name: Option<&Value>, stored_name: Option<&Value>) -> bool {
        let (Some(Value::Text(name)), Some(Value::Text(stored_name))) = (name, stored_name) else { return false };
        name != stored_name && !self.covers(&format!("{address}.name"))
    }

    fn names(&self, reference: &str) -> bool {
        self.references.contains(&steps(reference))
    }
}

/// What the state has for the entry `key` of a map. A key that it lacks has been removed, and stays so.
pub(super) fn stored_entry(map: &Stored, key: &str) -> Stored {
    let map = map.as_ref().map_err(|origin| *origin)?;
    Ok(map.get(key).cloned().unwrap_or_else(|| Value::null(ValueType::Any)))
}

impl Evaluator<'_> {
    /// What the state has for an attribute or a block that is ignored.
    pub(super) fn stored(&mut self, reference: &str, at: &Place) -> Stored {
        // The state has null for a write-only attribute, whatever was sent.
        if reference.ends_with("_wo") {
            return Err(Origin::NotInState);
        }
        if self.ignored.displaced.iter().any(|block| reference.starts_with(&format!("{block}."))) {
            return Err(Origin::Displaced);
        }
        let stored = self.state.get(reference).ok_or(Origin::Ignored)?;
        let Ok(entries) = stored.entries() else { return Ok(stored) };
        // A state is JSON, in which each byte of a Secret that is not UTF-8 has become this one character.
        let unless_garbled = |(key, entry): (&String, &Value)| match entry {
            Value::Text(text) if text.contains(char::REPLACEMENT_CHARACTER) => {
                let reference = format!("{reference}{}", accessor(key));
                Value::needing(Need { reference, origin: Origin::NotInState, at: at.clone() })
            }
            _ => entry.clone(),
        };
        Ok(stored.with_members(entries.iter().map(unless_garbled).collect()))
    }

    /// Notes it if the state has a block of another name at the `address` of `block`.
    pub(super) fn note_if_displaced(&mut self, address: &str, block: &Occurrence) -> Result<()> {
        let Some(name) = block.body.attribute("name") else { return Ok(()) };
        if !self.ignored.touches(address) {
            return Ok(());
        }
        let name = self.attempt(|this| this.evaluate(name, &block.scope))?;
        let stored_name = self.state.get(&format!("{address}.name"));
        if self.ignored.is_other_item(address, name.as_ref(), stored_name.as_ref()) {
            self.ignored.displaced.push(address.into());
        }
        Ok(())
    }

    /// `configured`, in which each ignored part that it sets is replaced by what `values` or the state has, or else is
    /// unknown. A null from either leaves the part out.
    pub(super) fn unless_ignored(&mut self, configured: Value, stored: Stored, reference: &str, at: &Place) -> Value {
        let sets_nothing = configured.is_null() || configured.entries().is_ok_and(|entries| entries.is_empty());
        if sets_nothing || !self.ignored.touches(reference) {
            return configured;
        }
        // A map that nothing gives whole is asked for key by key.
        let is_asked_by_key = configured.entries().is_ok() && stored.is_err() && !self.supplied.has(reference);
        if self.ignored.covers(reference) && !is_asked_by_key {
            return self.supplied_or(stored, reference.into(), at);
        }
        let members = match &configured {
            Value::Mapping(mapping) => {
                let entry = |(key, member): (&String, &Value)| {
                    let reference = format!("{reference}{}", accessor(key));
                    self.unless_ignored(member.clone(), stored_entry(&stored, key), &reference, at)
                };
                mapping.entries.iter().map(entry).collect()
            }
            Value::Sequence(sequence) => {
                let item = |(index, member): (usize, &Value)| {
                    let stored_item = |list: Value| list.get(&index.to_string()).cloned().ok_or(Origin::Ignored);
                    let mut stored = stored.clone().and_then(stored_item);
                    let reference = format!("{reference}[{index}]");
                    let stored_name = stored.as_ref().ok().and_then(|item| item.get("name"));
                    if self.ignored.is_other_item(&reference, member.get("name"), stored_name) {
                        stored = Err(Origin::Displaced);
                    }
                    self.unless_ignored(member.clone(), stored, &reference, at)
                };
                sequence.items.iter().enumerate().map(item).collect()
            }
            _ => return configured,
        };
        configured.with_members(members)
    }

    /// The same for a name or a namespace. Where it is ignored only along with more, as under `all`, it is no
    /// placeholder, and holds unless the state shows another.
    pub(super) fn unless_renamed(&mut self, configured: Value, stored: Stored, reference: &str, at: &Place) -> Value {
        let stored_name = stored.as_ref().ok().and_then(|it| it.text().ok()).filter(|name| !name.is_empty());
        let is_renamed = stored_name.is_some_and(|name| configured.text() != Ok(name));
        if is_renamed || configured.is_unknown() || self.ignored.names(reference) {
            return self.unless_ignored(configured, stored, reference, at);
        }
        configured
    }
}
