//! `ignore_changes`. What the configuration sets for such a field is only its first value, often a placeholder, and
//! others own it from then on. So `values` or the state must give it.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::syntax::{Block, Node, steps};
use crate::types::ValueType;
use crate::value::{Origin, Value};

/// By resource type, a reference that is ignored, and another that sets the same fields and so is ignored with it.
const IGNORED_TOGETHER: &[(&str, &str, &str)] = &[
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

/// The references under `ignore_changes`, of all the resources that were met so far.
#[derive(Default)]
pub(super) struct IgnoreChanges {
    /// The steps of each reference that is ignored. The address of a resource's instance stands for `all`.
    references: BTreeSet<Vec<String>>,
    /// The addresses of the blocks in whose place the state has a block of another name.
    displaced: Vec<String>,
}

/// What the state has for a reference, or why it has nothing.
pub(super) type StateValue = Result<Value, Origin>;

impl IgnoreChanges {
    /// Notes what `resource` ignores in its instance at `address`.
    pub fn note(&mut self, address: &str, resource: &Block) -> Result<()> {
        for lifecycle in resource.body.blocks_named("lifecycle", 0)? {
            let Some(list) = lifecycle.body.attribute("ignore_changes") else { continue };
            let fields = if let Node::Tuple(fields) = &*list.node { fields } else { std::slice::from_ref(list) };
            for field in fields {
                // Early Terraform wrote `all` as "*".
                let written =
                    if field.literal_string() == Some("*") { Some("all".into()) } else { field.unquoted()?.address() };
                let written = written.ok_or_else(|| field.at.error("ignore_changes takes references, or all"))?;
                let path = if written == "all" { Vec::new() } else { steps(&written) };
                for (resource_type, ignored, companion) in IGNORED_TOGETHER {
                    if resource.labels[0].trim_end_matches("_v1") == *resource_type
                        && let Some(rest) = path.strip_prefix(steps(ignored).as_slice())
                    {
                        self.references.insert([&steps(address), &steps(companion), rest].concat());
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
    pub fn overlaps(&self, reference: &str) -> bool {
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
    pub fn is_other_item(&self, address: &str, name: Option<&Value>, stored_name: Option<&Value>) -> bool {
        let (Some(Value::String(name)), Some(Value::String(stored_name))) = (name, stored_name) else { return false };
        name != stored_name && !self.covers(&format!("{address}.name"))
    }

    /// Whether `ignore_changes` lists exactly `reference`.
    pub fn is_listed(&self, reference: &str) -> bool {
        self.references.contains(&steps(reference))
    }

    /// Notes that the state has a block of another name at `address`.
    pub fn note_displaced(&mut self, address: &str) {
        self.displaced.push(address.into());
    }

    pub fn is_in_displaced_block(&self, reference: &str) -> bool {
        self.displaced.iter().any(|block| reference.starts_with(&format!("{block}.")))
    }
}

/// What the state has for the entry `key` of a map. A key that it lacks has been removed, and stays so.
pub(super) fn stored_entry(map: &StateValue, key: &str) -> StateValue {
    let map = map.as_ref().map_err(|origin| *origin)?;
    Ok(map.get(key).cloned().unwrap_or_else(|| Value::null(ValueType::Any)))
}
