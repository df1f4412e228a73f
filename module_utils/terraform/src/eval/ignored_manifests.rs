//! The ignored fields of a `kubernetes_manifest`, and the `ignore_fields` of a `kubectl_manifest`.

use base64::prelude::*;
use manifest::secret;
use serde_json::Value as Json;

use super::evaluator::Evaluator;
use super::ignore_changes::{StateValue, stored_entry};
use crate::error::{Location, Result};
use crate::mapping::scalars;
use crate::syntax::accessor;
use crate::value::{Entries, Origin, Value};

impl Evaluator<'_> {
    /// The `manifest` to send for the `kubernetes_manifest` at `address`.
    pub(super) fn manifest_with_ignore_changes(&mut self, configured: Value, address: &str, at: &Location) -> Value {
        let reference = format!("{address}.manifest");
        if !self.ignored.overlaps(&reference) {
            return configured;
        }
        let last_applied = self.stored(&reference, at);
        let Ok(entries) = configured.entries() else {
            return self.with_ignore_changes(configured, last_applied, &reference, at);
        };
        // In the state, `manifest` is what Terraform last sent, and `object` is what the cluster had.
        let live = self.state.get(&format!("{address}.object")).filter(|object| !object.is_null());
        let live = live.map_or(last_applied, Ok);
        let mut members = Vec::new();
        for (name, member) in entries {
            let reference = format!("{reference}{}", accessor(name));
            members.push(match name.as_str() {
                "apiVersion" | "kind" => member.clone(),
                "metadata" => self.metadata_with_ignore_changes(member, stored_entry(&live, name), &reference, at),
                "stringData" => {
                    self.with_ignore_changes(member.clone(), stored_string_data(&live, member), &reference, at)
                }
                _ => self.with_ignore_changes(member.clone(), stored_entry(&live, name), &reference, at),
            });
        }
        configured.with_members(members)
    }

    fn metadata_with_ignore_changes(
        &mut self,
        configured: &Value,
        stored: StateValue,
        reference: &str,
        at: &Location,
    ) -> Value {
        let Ok(entries) = configured.entries() else { return configured.clone() };
        let mut members = Vec::new();
        for (name, member) in entries {
            let reference = format!("{reference}{}", accessor(name));
            let stored = stored_entry(&stored, name);
            members.push(match name.as_str() {
                "name" | "namespace" => self.name_with_ignore_changes(member.clone(), stored, &reference, at),
                _ => self.with_ignore_changes(member.clone(), stored, &reference, at),
            });
        }
        configured.with_members(members)
    }

    /// Replaces each of the `fields` that `object` sets. The state has only a digest of what the cluster had there, so
    /// `values` must give them.
    pub(super) fn replace_ignored_fields(
        &mut self,
        object: &mut Json,
        fields: &Value,
        address: &str,
        at: &Location,
    ) -> Result<()> {
        let failed = |cause| at.error(format!("{address}: ignore_fields: {cause}"));
        for field in fields.members() {
            let field = field.string().map_err(failed)?;
            let mut paths = vec![field.to_string()];
            // The provider moves a Secret's `stringData` into `data` before it compares.
            if secret::is_secret(object) {
                paths.extend(field.strip_prefix("data").map(|rest| format!("stringData{rest}")));
            }
            for path in paths {
                self.replace_field(object, &path, &format!("{address}.yaml_body"), at)?;
            }
        }
        Ok(())
    }

    /// Replaces the field at `path` below `parent`. The path has keys and indexes joined by dots, and a key may have
    /// dots itself, so each member is tried as its first step.
    fn replace_field(&mut self, parent: &mut Json, path: &str, reference: &str, at: &Location) -> Result<()> {
        // Each member with its step in a path, and its step in a reference.
        let members: Vec<(String, String, &mut Json)> = match parent {
            Json::Object(entries) => {
                entries.iter_mut().map(|(key, member)| (key.clone(), accessor(key), member)).collect()
            }
            Json::Array(items) => items
                .iter_mut()
                .enumerate()
                .map(|(index, item)| (index.to_string(), format!("[{index}]"), item))
                .collect(),
            _ => return Ok(()),
        };
        let mut left_out = Vec::new();
        for (key, step, member) in members {
            let reference = format!("{reference}{step}");
            if let Some(rest) = path.strip_prefix(&format!("{key}.")) {
                self.replace_field(member, rest, &reference, at)?;
            } else if key == path {
                if !member.is_null() {
                    let value = self.supplied_or(Err(Origin::NotInState), reference.clone(), at);
                    if self.require_known(&value, at)?.is_none() {
                        *member = scalars::verbatim(&value, None, &reference).map_err(|cause| at.error(cause))?;
                    }
                }
                // A null that is sent would remove the field from the cluster.
                if member.is_null() {
                    left_out.push(key);
                }
            }
        }
        if let Json::Object(entries) = parent {
            entries.retain(|key, _| !left_out.contains(key));
        }
        Ok(())
    }
}

/// What the cluster had for the keys of a Secret's `stringData`, which it keeps encoded in `data`.
fn stored_string_data(object: &StateValue, configured: &Value) -> StateValue {
    let data = stored_entry(object, "data")?;
    if data.is_null() {
        return Err(Origin::NotInState);
    }
    let mut texts = Entries::new();
    for key in configured.entries().map_err(|_| Origin::NotInState)?.keys() {
        let Some(Value::String(encoded)) = data.get(key) else { continue };
        let bytes = BASE64_STANDARD.decode(&**encoded).map_err(|_| Origin::NotInState)?;
        texts.insert(key.clone(), String::from_utf8(bytes).map_err(|_| Origin::NotInState)?.into());
    }
    Ok(Value::object(texts))
}
