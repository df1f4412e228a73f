//! The content of a kubeconfig: reading it, editing it, and showing it without its credentials.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use manifest::{Object, items, text};
use serde_json::{Map, Value, json};

use super::entries::{Behavior, Edit};
use crate::compat::NO_LOG;

const SECTIONS: [&str; 3] = ["clusters", "users", "contexts"];
const MASKED_FIELDS: [&str; 9] = [
    "token",
    "password",
    "client-key-data",
    "client-certificate-data",
    "certificate-authority-data",
    "id-token",
    "access-token",
    "refresh-token",
    "client-secret",
];

/// A mapping with all the usual keys, whose sections are lists of mappings.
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
    /// `None` if there is no such file.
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
            let sound = content[section].as_array().is_some_and(|entries| entries.iter().all(Value::is_object));
            ensure!(sound, "{origin} is not a kubeconfig: {section} is not a list of mappings");
        }
        Ok(Some(Self(content)))
    }

    pub fn edit(&mut self, section: &str, Edit { name, behavior, mut content }: Edit) {
        let Some(entries) = self.0[section].as_array_mut() else { return };
        let is_named = |entry: &Value| entry["name"] == name;
        content.insert("name".into(), name.as_str().into());
        // A merge takes null as removal, so a new entry must hold none, or the next run would change it again.
        let (given, mut fresh) = (Value::from(content), json!({}));
        json_patch::merge(&mut fresh, &given);
        match (behavior, entries.iter().position(is_named)) {
            (Behavior::Remove, _) => entries.retain(|entry| !is_named(entry)),
            (_, None) => entries.push(fresh),
            (Behavior::Merge, Some(index)) => json_patch::merge(&mut entries[index], &given),
            (Behavior::Replace, Some(index)) => entries[index] = fresh,
            (Behavior::Keep, Some(_)) => {}
        }
    }

    pub fn set_preferences(&mut self, preferences: Map<String, Value>) {
        json_patch::merge(&mut self.0["preferences"], &preferences.into());
    }

    pub fn set_current_context(&mut self, name: String) {
        self.0["current-context"] = name.into();
    }

    pub fn missing_current_context(&self) -> Option<&str> {
        Some(text(&self.0["current-context"]))
            .filter(|name| !name.is_empty() && items(&self.0["contexts"]).iter().all(|entry| entry["name"] != *name))
    }

    pub fn to_yaml(&self) -> String {
        manifest::to_yaml(&self.0)
    }

    pub fn for_result(&self) -> Value {
        masked("", &self.0, &Value::Null, &|_| NO_LOG.into())
    }

    /// A credential that `other` has with another value is marked with `side`, so that the change shows.
    pub fn for_diff(&self, other: Option<&Self>, side: &str) -> String {
        let mask = |changed| if changed { format!("*** ({side})") } else { "***".into() };
        manifest::to_yaml(&masked("", &self.0, other.map_or(&Value::Null, |other| &other.0), &mask))
    }
}

/// `value`, found under `key`, with `mask` for each credential. `mask` is told whether `other` differs there.
fn masked(key: &str, value: &Value, other: &Value, mask: &dyn Fn(bool) -> String) -> Value {
    let hidden = |value: &Value, other: &Value| Value::from(mask(!other.is_null() && other != value));
    match value {
        Value::Object(fields) => {
            let shown = |(field, value): (&String, &Value)| match (key, field.as_str()) {
                ("env", "value") => (field.clone(), hidden(value, &other[field])),
                _ => (field.clone(), masked(field, value, &other[field], mask)),
            };
            fields.iter().map(shown).collect()
        }
        Value::Array(entries) => {
            let shown = |(index, entry): (usize, &Value)| {
                // A plugin's arguments may hold `--client-secret=x`, or the same as two words.
                let flag = text(&entries[index.saturating_sub(1)]);
                let follows_flag = flag.starts_with('-') && !flag.contains('=') && names_secret(flag);
                let is_secret = match text(entry).split_once('=') {
                    Some((name, _)) if names_secret(name) => true,
                    _ => index > 0 && follows_flag,
                };
                if key == "args" && is_secret {
                    return hidden(entry, &other[index]);
                }
                let twin = items(other).iter().find(|twin| twin["name"] == entry["name"]);
                masked(key, entry, twin.unwrap_or(&Value::Null), mask)
            };
            entries.iter().enumerate().map(shown).collect()
        }
        Value::String(url) if matches!(key, "server" | "proxy-url") && url.contains('@') => hidden(value, other),
        scalar if MASKED_FIELDS.contains(&key) && !scalar.is_null() && scalar != "" => hidden(scalar, other),
        scalar => scalar.clone(),
    }
}

fn names_secret(flag: &str) -> bool {
    ["secret", "token", "password", "key"].iter().any(|word| flag.to_lowercase().ends_with(word))
}
