//! Objects as their authors wrote them, before any server has said what their kinds are.

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use crate::{Object, secret};

/// One object, or a List of them.
#[derive(Clone)]
pub struct Definition {
    /// Where it stands, for messages about an object that cannot be named.
    pub place: String,
    /// What it says.
    pub object: Value,
}

/// What fills the gaps in a definition.
#[derive(Clone, Default)]
pub struct Defaults {
    /// Its `apiVersion`.
    pub api_version: String,
    /// Its `kind`.
    pub kind: Option<String>,
    /// Its `metadata.name`.
    pub name: Option<String>,
    /// Its `metadata.namespace`. An empty one is filled in too, so that it can be told from none.
    pub namespace: Option<String>,
}

/// The definitions of one task.
#[derive(Clone)]
pub struct Definitions {
    /// In document order.
    pub each: Vec<Definition>,
    /// They apply to the members of a List too, so they are filled in only once Lists are opened.
    pub defaults: Defaults,
}

impl Defaults {
    /// Fills in what `object` leaves out or leaves empty.
    pub fn complete(&self, object: &mut Value) {
        let is_unset = |value: &Value| value.is_null() || value == "";
        for (field, default) in [("apiVersion", Some(&self.api_version)), ("kind", self.kind.as_ref())] {
            if let Some(default) = default
                && is_unset(&object[field])
            {
                object[field] = default.as_str().into();
            }
        }
        for (field, default) in [("name", &self.name), ("namespace", &self.namespace)] {
            if let Some(default) = default
                && is_unset(&object["metadata"][field])
            {
                object.set_meta(field, default.as_str());
            }
        }
    }
}

impl Definitions {
    /// The one object that `defaults` describe by themselves.
    pub fn from_defaults(defaults: Defaults) -> Self {
        Self { each: vec![Definition { place: "The task".into(), object: json!({}) }], defaults }
    }

    /// Whether none of them is left without a namespace.
    pub fn all_name_a_namespace(&self) -> bool {
        self.defaults.namespace.as_ref().is_some_and(|namespace| !namespace.is_empty())
            || self.each.iter().all(|definition| !definition.object.namespace().is_empty())
    }

    /// Whether none of them is given a namespace, not even an empty one.
    pub fn none_names_a_namespace(&self) -> bool {
        let mut objects = self.each.iter().map(|definition| &definition.object);
        self.defaults.namespace.is_none() && objects.all(|object| object["metadata"].get("namespace").is_none())
    }

    /// Each value of the Secrets among them, both encoded and clear.
    pub fn secret_values(&self) -> Vec<String> {
        let default_kind = self.defaults.kind.as_deref().unwrap_or_default();
        self.each.iter().flat_map(|definition| secret::values_in_definition(&definition.object, default_kind)).collect()
    }

    /// Whether they come to one object, and that has no name.
    pub fn is_one_without_a_name(&self) -> bool {
        let [Definition { object, .. }] = self.each.as_slice() else { return false };
        let mut object = object;
        while looks_like_list(object) && object.name().is_empty() {
            let [member] = crate::items(&object["items"]) else { return false };
            object = member;
        }
        self.defaults.name.is_none() && object.name().is_empty()
    }
}

/// Adds the object in `value` to `definitions`, or each object in a JSON list.
pub fn collect(definitions: &mut Vec<Definition>, place: String, value: Value) -> Result<()> {
    match value {
        Value::Null => {}
        Value::Array(members) => {
            for (index, member) in members.into_iter().enumerate() {
                collect(definitions, format!("{place}, item {}", index + 1), member)?;
            }
        }
        Value::Object(_) => {
            check_names(&place, &value)?;
            definitions.push(Definition { place, object: value });
        }
        _ => bail!("{place}: expected an object with apiVersion, kind and metadata, and found a plain value"),
    }
    Ok(())
}

/// Whether a field of `metadata` is there and holds nothing, as after a template with a variable that was not set.
pub fn is_left_empty(object: &Value, field: &str) -> bool {
    object["metadata"].get(field).is_some() && object.meta(field).is_empty()
}

/// Whether `object` is a List, unless a server has a kind of that name, as `AllowList` might be.
pub fn looks_like_list(object: &Value) -> bool {
    object.kind() == "List" || (object.kind().ends_with("List") && object.get("items").is_some())
}

/// The members of a List. Those of a typed one, such as a `PodList`, need not say their kind.
pub fn members(place: String, mut list: Value) -> Result<Vec<Definition>> {
    let mut members = Vec::new();
    collect(&mut members, place, list["items"].take())?;
    if let Some(kind) = list.kind().strip_suffix("List").filter(|kind| !kind.is_empty()) {
        let implied =
            Defaults { api_version: list.api_version().into(), kind: Some(kind.into()), ..Defaults::default() };
        for member in &mut members {
            implied.complete(&mut member.object);
        }
    }
    Ok(members)
}

/// A name that is not text would read as no name at all, and so as another object.
fn check_names(place: &str, object: &Value) -> Result<()> {
    let metadata = &object["metadata"];
    ensure!(metadata.is_object() || metadata.is_null(), "{place}: metadata must be a mapping");
    for (field, value) in [
        ("apiVersion", &object["apiVersion"]),
        ("kind", &object["kind"]),
        ("metadata.name", &metadata["name"]),
        ("metadata.namespace", &metadata["namespace"]),
        ("metadata.generateName", &metadata["generateName"]),
    ] {
        ensure!(value.is_string() || value.is_null(), "{place}: {field} must be text; put it in quotes");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_single_nameless_object_can_stand_for_a_selection() {
        let (nameless, named) = (json!({"kind": "Pod"}), json!({"kind": "Pod", "metadata": {"name": "a"}}));
        for (given, expected) in [
            (json!(nameless), true),
            (json!({"kind": "List", "items": [nameless]}), true),
            (json!(named), false),
            (json!([nameless, nameless]), false),
            (json!({"kind": "List", "items": [named]}), false),
            (json!({"kind": "PodList", "items": [{}, {}]}), false),
            (json!({"kind": "List", "items": []}), false),
            (json!([]), false),
        ] {
            let mut each = Vec::new();
            collect(&mut each, "test".into(), given.clone()).unwrap();
            assert_eq!(
                Definitions { each, defaults: Defaults::default() }.is_one_without_a_name(),
                expected,
                "{given}"
            );
        }
    }
}
