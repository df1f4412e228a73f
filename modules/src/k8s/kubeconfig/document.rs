//! The content of a kubeconfig: reading it, editing it, and showing it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use manifest::{Object, items, text};
use serde_json::{Map, Value, json};

use super::entries::{Behavior, Edit};
use super::masking::{Masks, masked};
use crate::compat::NO_LOG;

const SECTIONS: [&str; 3] = ["clusters", "users", "contexts"];

/// A kubeconfig: a mapping with all the usual keys, whose sections are lists of mappings.
#[derive(PartialEq)]
pub struct Document(Value);

impl Default for Document {
    fn default() -> Self {
        Self(json!({
            "apiVersion": "v1", "kind": "Config", "preferences": {},
            "clusters": [], "users": [], "contexts": [], "current-context": "",
        }))
    }
}

impl Document {
    /// The kubeconfig at `path`, or `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let origin = path.display().to_string();
        if !path.try_exists().with_context(|| format!("Cannot read {origin}"))? {
            return Ok(None);
        }
        ensure!(path.is_file(), "{origin} is not a regular file");
        let mut loaded = manifest::load(&origin, &host::file::read(path)?)?;
        ensure!(loaded.documents.len() <= 1, "{origin} is not a kubeconfig: it holds several documents");
        let found = loaded.documents.pop().unwrap_or_else(|| json!({}));
        let found = found.as_object().with_context(|| format!("{origin} is not a kubeconfig: it is not a mapping"))?;

        let Self(mut content) = Self::default();
        // kubectl writes null for an empty section.
        for (key, value) in found.iter().filter(|(_, value)| !value.is_null()) {
            content[key] = value.clone();
        }
        ensure!(content.kind() == "Config", "{origin} is not a kubeconfig: its kind is not Config");
        for section in SECTIONS {
            let is_well_formed =
                content[section].as_array().is_some_and(|entries| entries.iter().all(Value::is_object));
            ensure!(is_well_formed, "{origin} is not a kubeconfig: {section} is not a list of mappings");
        }
        Ok(Some(Self(content)))
    }

    /// Adds, changes or removes the entry of `section` that has the name of the edit.
    pub fn edit(&mut self, section: &str, Edit { name, behavior, mut content }: Edit) {
        let Some(entries) = self.0[section].as_array_mut() else { return };
        let is_named = |entry: &Value| entry["name"] == name;
        content.insert("name".into(), name.as_str().into());
        let given = Value::from(content);
        // A merge takes null as removal, so a new entry must hold none, or the next run would change it again.
        let mut new_entry = json!({});
        json_patch::merge(&mut new_entry, &given);
        match (behavior, entries.iter().position(is_named)) {
            (Behavior::Remove, _) => entries.retain(|entry| !is_named(entry)),
            (_, None) => entries.push(new_entry),
            (Behavior::Merge, Some(index)) => json_patch::merge(&mut entries[index], &given),
            (Behavior::Replace, Some(index)) => entries[index] = new_entry,
            (Behavior::Keep, Some(_)) => {}
        }
    }

    pub fn set_preferences(&mut self, preferences: Map<String, Value>) {
        json_patch::merge(&mut self.0["preferences"], &preferences.into());
    }

    pub fn set_current_context(&mut self, name: String) {
        self.0["current-context"] = name.into();
    }

    /// The name of the current context, if no context has that name.
    pub fn missing_current_context(&self) -> Option<&str> {
        let name = text(&self.0["current-context"]);
        let exists = items(&self.0["contexts"]).iter().any(|context| context["name"] == name);
        if name.is_empty() || exists { None } else { Some(name) }
    }

    pub fn to_yaml(&self) -> String {
        manifest::to_yaml(&self.0)
    }

    /// The kubeconfig with Ansible's stand-in for each credential.
    pub fn for_result(&self) -> Value {
        masked(&self.0, &Value::Null, Masks { unchanged: NO_LOG, changed: NO_LOG })
    }

    /// The kubeconfig as YAML with its credentials masked. One that `other` has with another value is marked with
    /// `side`, so that the change shows.
    pub fn for_diff(&self, other: Option<&Self>, side: &str) -> String {
        let other = match other {
            Some(Self(content)) => content,
            None => &Value::Null,
        };
        manifest::to_yaml(&masked(&self.0, other, Masks { unchanged: "***", changed: &format!("*** ({side})") }))
    }
}
