//! Objects as their authors wrote them, before any server has said what their kinds are.

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use crate::schema::BUILTINS;
use crate::{Object, secret};

/// One object, or a List of them.
#[derive(Clone)]
pub struct Definition {
    /// Where the definition stands, such as `web.yaml, document 2`, for messages about an object that has no name.
    pub place: String,
    /// The object or the List, as it was written.
    pub object: Value,
}

/// The values that fill the gaps in a definition.
#[derive(Clone, Default)]
pub struct Defaults {
    /// The default for `apiVersion`.
    pub api_version: String,
    /// The default for `kind`.
    pub kind: Option<String>,
    /// The default for `metadata.name`.
    pub name: Option<String>,
    /// The default for `metadata.namespace`. An empty one is filled in too, so that it can be told from none.
    pub namespace: Option<String>,
}

/// The definitions of one task.
#[derive(Clone)]
pub struct Definitions {
    /// The definitions, in document order.
    pub each: Vec<Definition>,
    /// The task's defaults. They apply to the items of a List too, so they are filled in only once Lists are opened.
    pub defaults: Defaults,
}

/// An object that [`flatten`] has found. The items of a typed List, such as a `PodList`, need not say their type.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    /// The object as it was written.
    pub object: &'a Value,
    /// The object's `apiVersion`, or else that of its typed List; empty if there is neither.
    pub api_version: &'a str,
    /// The object's `kind`, or else the one that its typed List implies; empty if there is neither.
    pub kind: &'a str,
}

impl<'a> Item<'a> {
    fn new(object: &'a Value, list: Option<&'a Value>) -> Self {
        let mut item = Self { object, api_version: object.api_version(), kind: object.kind() };
        if let Some(list) = list
            && let Some(kind) = item_kind(list)
        {
            if item.api_version.is_empty() {
                item.api_version = list.api_version();
            }
            if item.kind.is_empty() {
                item.kind = kind;
            }
        }
        item
    }

    /// A copy of the object that says its own type; `None` for an item that is a plain value.
    pub fn to_object(self) -> Option<Value> {
        let mut object = self.object.as_object()?.clone();
        for (field, value) in [("apiVersion", self.api_version), ("kind", self.kind)] {
            if !value.is_empty() {
                object.insert(field.into(), value.into());
            }
        }
        Some(object.into())
    }
}

impl Defaults {
    /// Fills in what `object` leaves out or leaves empty.
    pub fn complete(&self, object: &mut Value) {
        let is_blank = |value: &Value| value.as_str().is_some_and(text::is_blank);
        let is_unset = |value: &Value| value.is_null() || is_blank(value);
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
            // A variable that was not set may leave a space, and the rules for an empty field must hold for that too.
            if is_blank(&object["metadata"][field]) {
                object.set_meta(field, "");
            }
        }
    }
}

impl Definitions {
    /// The one object that `defaults` describe by themselves.
    pub fn from_defaults(defaults: Defaults) -> Self {
        Self { each: vec![Definition { place: "The task".into(), object: json!({}) }], defaults }
    }

    /// Whether every definition has a namespace, of its own or from the defaults.
    pub fn all_name_a_namespace(&self) -> bool {
        self.defaults.namespace.as_ref().is_some_and(|namespace| !namespace.is_empty())
            || self.each.iter().all(|definition| !definition.object.namespace().is_empty())
    }

    /// Whether no definition is given a namespace, not even an empty one.
    pub fn none_names_a_namespace(&self) -> bool {
        let mut objects = self.each.iter().map(|definition| &definition.object);
        self.defaults.namespace.is_none() && objects.all(|object| object["metadata"].get("namespace").is_none())
    }

    /// Each value of the Secrets that are defined, both encoded and clear.
    pub fn secret_values(&self) -> Vec<String> {
        let default_kind = self.defaults.kind.as_deref().unwrap_or_default();
        self.each.iter().flat_map(|definition| secret::values_in_definition(&definition.object, default_kind)).collect()
    }

    /// The objects that are defined, as far as that can be told without a cluster: see [`is_builtin_list`].
    pub fn items(&self) -> impl Iterator<Item = Item<'_>> {
        self.each.iter().flat_map(|definition| flatten(&definition.object, is_builtin_list))
    }

    /// Whether the definitions come to one object, and that has no name.
    pub fn is_one_without_a_name(&self) -> bool {
        let [Definition { object, .. }] = self.each.as_slice() else { return false };
        // With a name, it may be an object of a custom kind such as `AllowList`.
        let items = flatten(object, |object| looks_like_list(object) && object.name().is_empty());
        let [only] = items.as_slice() else { return false };
        self.defaults.name.is_none() && only.object.name().is_empty()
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

/// Whether `object` is a List on every server: a plain one, or that of a built-in kind.
pub fn is_builtin_list(object: &Value) -> bool {
    let is_builtin = |kind| BUILTINS.iter().any(|builtin| builtin.kind == kind && builtin.is_in(object.api_version()));
    looks_like_list(object) && item_kind(object).is_none_or(is_builtin)
}

/// The objects in `document`, in order: the document itself, or if it `is_list` its items, to any depth.
pub fn flatten(document: &Value, is_list: fn(&Value) -> bool) -> Vec<Item<'_>> {
    let mut items = Vec::new();
    // A stack of values, each with the List that holds it.
    let mut pending = vec![(document, None)];
    while let Some((value, list)) = pending.pop() {
        match value {
            Value::Null => {}
            Value::Array(values) => pending.extend(values.iter().rev().map(|value| (value, list))),
            _ if is_list(value) => pending.push((&value["items"], Some(value))),
            _ => items.push(Item::new(value, list)),
        }
    }
    items
}

/// The items of one List as definitions. Unlike [`flatten`] it leaves the Lists among them closed, for a caller that
/// asks a cluster about each kind.
pub fn members(place: String, mut list: Value) -> Result<Vec<Definition>> {
    let mut members = Vec::new();
    collect(&mut members, place, list["items"].take())?;
    if let Some(kind) = item_kind(&list) {
        let implied =
            Defaults { api_version: list.api_version().into(), kind: Some(kind.into()), ..Defaults::default() };
        for member in &mut members {
            implied.complete(&mut member.object);
        }
    }
    Ok(members)
}

/// `Pod` for a `PodList`; `None` for a plain List, whose items may be of any kind.
fn item_kind(list: &Value) -> Option<&str> {
    list.kind().strip_suffix("List").filter(|kind| !kind.is_empty())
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

    fn types_in(document: &Value, is_list: fn(&Value) -> bool) -> Vec<String> {
        let objects = flatten(document, is_list).into_iter().filter_map(Item::to_object);
        objects.map(|object| format!("{} {}", object.api_version(), object.kind())).collect()
    }

    #[test]
    fn a_blank_name_or_namespace_counts_as_empty() {
        let mut object = json!({"metadata": {"name": " ", "namespace": " "}});
        Defaults { name: Some("web".into()), ..Defaults::default() }.complete(&mut object);
        assert_eq!(object["metadata"], json!({"name": "web", "namespace": ""}));

        let mut object = json!({});
        Defaults { namespace: Some("\n".into()), ..Defaults::default() }.complete(&mut object);
        assert!(is_left_empty(&object, "namespace"));
    }

    #[test]
    fn lists_are_opened_to_any_depth_and_a_typed_one_gives_its_items_their_type() {
        let typed = json!({"apiVersion": "apps/v1", "kind": "DeploymentList", "items": [{}, {"kind": "DaemonSet"}]});
        let list = json!({"kind": "List", "items": [typed, null, {"apiVersion": "v1", "kind": "Pod"}]});
        assert_eq!(types_in(&list, is_builtin_list), ["apps/v1 Deployment", "apps/v1 DaemonSet", "v1 Pod"]);
    }

    #[test]
    fn a_custom_kind_that_ends_in_list_is_not_surely_one() {
        let custom = json!({"apiVersion": "example.com/v1", "kind": "AllowList", "items": [{}]});
        assert_eq!(types_in(&custom, is_builtin_list), ["example.com/v1 AllowList"]);
        assert_eq!(types_in(&custom, looks_like_list), ["example.com/v1 Allow"]);
    }

    #[test]
    fn only_a_single_nameless_object_can_stand_for_a_selection() {
        let nameless = json!({"kind": "Pod"});
        let named = json!({"kind": "Pod", "metadata": {"name": "a"}});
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
