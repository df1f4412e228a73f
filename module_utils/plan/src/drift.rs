//! Where a live object no longer has what its manifest sets.
//!
//! Only what the manifest sets is compared, so the server's defaults and the additions of others are no drift.

use manifest::schema::{Shape, Type};
use manifest::{items, quantity, text};
use serde_json::{Map, Value, json};

use crate::dropped::may_be_omitted;
use crate::ignored::{IgnoredFields, Path};
use crate::list_key::ListKey;
use crate::merge::{difference, merge, merge_list};
use crate::unions;

/// The server drops a field of a built-in kind that has its type's zero value. It keeps these, for which that means
/// something else than their absence.
const KEPT_IF_ZERO: [&str; 13] = [
    "allowPrivilegeEscalation",
    "automountServiceAccountToken",
    "emptyDir",
    "enableServiceLinks",
    "fsGroup",
    "hostUsers",
    "maxUnavailable",
    "minAvailable",
    "namespaceSelector",
    "podSelector",
    "runAsGroup",
    "runAsUser",
    "ttlSecondsAfterFinished",
];

/// A field in which the live object differs from its manifest.
#[derive(PartialEq)]
pub struct Difference {
    /// The field, as `ignore_fields` would name it.
    pub path: String,
    /// What the live object has there; null for nothing.
    found: Value,
}

/// How a live object compares with its manifest.
pub struct Comparison {
    /// The fields that differ.
    pub differences: Vec<Difference>,
    /// The live object with those fields put back; `None` if none differs.
    pub repaired: Option<Value>,
    /// The live value of each ignored field that the manifest sets.
    ignored_values: Vec<(Path, Value)>,
}

impl Comparison {
    /// The JSON merge patch that repairs `live`.
    pub fn patch(&self, live: &Value) -> Option<Value> {
        difference(live, self.repaired.as_ref()?)
    }

    /// `desired` with the live values of its ignored fields, so that a server-side apply neither resets nor removes
    /// them.
    pub fn to_apply(&self, desired: &Value) -> Value {
        let mut applied = desired.clone();
        for (path, value) in &self.ignored_values {
            let Some((last, parents)) = path.split_last() else { continue };
            let Some(parent) = parents.iter().try_fold(&mut applied, |value, step| member(value, step)) else {
                continue;
            };
            if let (Value::Object(entries), Value::Null) = (&mut *parent, value) {
                entries.remove(last);
            } else if let Some(place) = member(parent, last)
                && !value.is_null()
            {
                *place = value.clone();
            }
        }
        applied
    }
}

fn member<'a>(value: &'a mut Value, step: &str) -> Option<&'a mut Value> {
    match value {
        Value::Array(members) => members.get_mut(step.parse::<usize>().ok()?),
        other => other.get_mut(step),
    }
}

/// Compares `live` with `desired`, whose `stringData` is folded into `data`.
pub fn compare(desired: &Value, live: &Value, ignored: &IgnoredFields) -> Comparison {
    let mut compared = desired.clone();
    if let Value::Object(fields) = &mut compared {
        fields.retain(|key, _| !matches!(key.as_str(), "apiVersion" | "kind" | "status"));
        // The rest of the metadata names the object, or is the server's.
        let metadata = &desired["metadata"];
        fields.insert("metadata".into(), json!({"labels": metadata["labels"], "annotations": metadata["annotations"]}));
    }
    let schema = Type::of(desired);
    let mut walk = Walk { ignored, path: Path::new(), differences: Vec::new(), ignored_values: Vec::new() };
    let root = Field { schema, list_key: None, is_builtin: schema.is_some(), drops_zero: false };
    let repaired = walk.value(&compared, live, root);
    Comparison { differences: walk.differences, repaired, ignored_values: walk.ignored_values }
}

/// What is known of the field that is being compared.
#[derive(Clone, Copy)]
struct Field<'a> {
    schema: Option<Type<'a>>,
    list_key: Option<ListKey>,
    /// Whether the server reads the field into a type of its own, as it does not for a custom resource.
    is_builtin: bool,
    /// Whether the server stores a zero value of the field as if it were not set.
    drops_zero: bool,
}

impl Field<'_> {
    fn shape(self) -> Shape {
        self.schema.map_or(Shape::Any, Type::shape)
    }

    fn member(self, key: &str) -> Self {
        Self {
            schema: self.schema.and_then(|schema| schema.field(key)),
            list_key: ListKey::of(self.schema, key),
            is_builtin: self.is_builtin,
            drops_zero: self.is_builtin && self.shape() != Shape::Map && !KEPT_IF_ZERO.contains(&key),
        }
    }

    fn item(self) -> Self {
        Self {
            schema: self.schema.and_then(Type::item),
            list_key: None,
            is_builtin: self.is_builtin,
            drops_zero: false,
        }
    }
}

/// Goes through a manifest. Each method returns the repaired value, or `None` where the live one is right.
struct Walk<'a> {
    ignored: &'a IgnoredFields,
    path: Path,
    differences: Vec<Difference>,
    ignored_values: Vec<(Path, Value)>,
}

impl Walk<'_> {
    fn at(&mut self, step: String, desired: &Value, live: &Value, field: Field) -> Option<Value> {
        self.path.push(step);
        let is_ignored = self.ignored.has(&self.path);
        // A controller may have filled the field in, which an apply of the empty value would undo.
        if is_ignored || (is_left_open(desired, field, &self.path) && !desired.is_null() && !live.is_null()) {
            self.ignored_values.push((self.path.clone(), live.clone()));
        }
        let repaired = if is_ignored { None } else { self.value(desired, live, field) };
        self.path.pop();
        repaired
    }

    fn value(&mut self, desired: &Value, live: &Value, field: Field) -> Option<Value> {
        if is_left_open(desired, field, &self.path) {
            return None;
        }
        match (desired, live, field.list_key) {
            (Value::Object(entries), Value::Object(_), _) => self.mapping(entries, live, field),
            (Value::Object(entries), Value::Null, _) if !entries.is_empty() => self.mapping(entries, live, field),
            (Value::Array(members), Value::Array(live_members), Some(list_key)) => {
                self.keyed_list(members, live_members, list_key, field.item())
            }
            (Value::Array(members), Value::Array(live_members), None) if members.len() == live_members.len() => {
                self.plain_list(members, live_members, field.item())
            }
            (_, Value::Null, _) if field.drops_zero && !desired.is_array() && may_be_omitted(desired) => None,
            _ if is_same_scalar(desired, live, field.shape()) => None,
            _ => {
                self.note(live);
                Some(merge(&Value::Null, desired, &Value::Null, field.schema))
            }
        }
    }

    fn mapping(&mut self, desired: &Map<String, Value>, live: &Value, field: Field) -> Option<Value> {
        let mut differing = Map::new();
        for (key, value) in desired {
            let member = match key.as_str() {
                // A custom resource has the metadata of every other object.
                "metadata" if self.path.is_empty() => {
                    Field { schema: Type::of_kind("v1", "ConfigMap"), is_builtin: true, ..field }.member(key)
                }
                _ => field.member(key),
            };
            if let Some(repaired) = self.at(key.clone(), value, &live[key], member) {
                differing.insert(key.clone(), repaired);
            }
        }
        if differing.is_empty() {
            return None;
        }
        let mut repaired = live.as_object().cloned().unwrap_or_default();
        unions::drop_other_members(field.schema.map_or("", Type::name), &differing, &mut repaired);
        repaired.extend(differing);
        Some(repaired.into())
    }

    /// A list that is compared item by item, in its order.
    fn plain_list(&mut self, desired: &[Value], live: &[Value], item: Field) -> Option<Value> {
        let mut repaired: Option<Vec<Value>> = None;
        for (index, (member, live_member)) in desired.iter().zip(live).enumerate() {
            if let Some(member) = self.at(index.to_string(), member, live_member, item) {
                repaired.get_or_insert_with(|| live.to_vec())[index] = member;
            }
        }
        repaired.map(Value::from)
    }

    /// A list whose items have a merge key, and to which others may add their own.
    fn keyed_list(&mut self, desired: &[Value], live: &[Value], list_key: ListKey, item: Field) -> Option<Value> {
        let count_before = self.differences.len();
        let mut kept = live.to_vec();
        let mut listed = Vec::new();
        for (index, (member, live_index)) in desired.iter().zip(list_key.pair(desired, live)).enumerate() {
            let live_member = live_index.map_or(&Value::Null, |live_index| &live[live_index]);
            let repaired = self.at(index.to_string(), member, live_member, item);
            match (live_index, repaired) {
                (Some(live_index), Some(repaired)) => {
                    kept[live_index] = repaired.clone();
                    listed.push(repaired);
                }
                (Some(_), None) => listed.push(live_member.clone()),
                // An item that is missing comes back whole, with its ignored fields too.
                (None, Some(_)) => listed.push(member.clone()),
                (None, None) => {}
            }
        }
        if self.differences.len() == count_before {
            return None;
        }
        Some(merge_list(&kept, &listed, &[], list_key, item.schema).into())
    }

    fn note(&mut self, found: &Value) {
        let mut path = String::new();
        for step in &self.path {
            if step.contains('.') || step.parse::<usize>().is_ok() {
                path += &format!("[{step}]");
            } else {
                path += &format!("{}{step}", if path.is_empty() { "" } else { "." });
            }
        }
        self.differences.push(Difference { path, found: found.clone() });
    }
}

/// Whether `desired` sets nothing. Charts write an empty text or list where the server or a controller is to fill
/// something in, as in `caBundle`, `clusterIP`, a key of a Secret, or the `rules` of an aggregated ClusterRole.
fn is_left_open(desired: &Value, field: Field, path: &[String]) -> bool {
    match desired {
        Value::Null => true,
        Value::Array(_) => field.is_builtin && items(desired).is_empty(),
        Value::String(given) if given.is_empty() => {
            let is_variable = path.last().is_some_and(|key| key == "value");
            field.shape() == Shape::Bytes || (field.drops_zero && !is_variable)
        }
        _ => false,
    }
}

fn is_same_scalar(desired: &Value, live: &Value, shape: Shape) -> bool {
    match shape {
        _ if desired == live => true,
        Shape::Quantity => quantity::is_same(desired, live),
        // Go's base64 passes over line breaks.
        Shape::Bytes => text(desired).replace(['\r', '\n'], "") == text(live),
        // `1.0` is stored as `1`.
        _ => desired.is_f64() && desired.as_f64() == live.as_f64(),
    }
}
