//! The objects of one render of a chart, and the fields in which two renders differ.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use manifest::{Object, ObjectId, to_text};
use serde_json::Value;

use crate::documents::Document;
use crate::values::is_same;

/// The objects of one render.
pub struct RenderedObjects(BTreeMap<ObjectKey, Document>);

/// Tells an object from the others of its render.
#[derive(Clone, Eq, Ord, PartialEq, PartialOrd)]
pub struct ObjectKey {
    pub id: ObjectId,
    /// How many earlier objects have the same id, which a hook may share with another object.
    occurrence: usize,
}

/// A field of an object, or with an empty path the whole object.
pub struct Field {
    pub object: ObjectKey,
    /// The keys, and the indexes of lists, that lead to the field.
    pub path: Vec<String>,
}

impl Field {
    pub fn whole(object: &ObjectKey) -> Self {
        Self { object: object.clone(), path: Vec::new() }
    }
}

impl RenderedObjects {
    pub fn of(documents: Vec<Document>) -> Self {
        let mut counts = BTreeMap::<ObjectId, usize>::new();
        let mut objects = BTreeMap::new();
        for document in documents {
            let count = counts.entry(document.content.id()).or_default();
            objects.insert(ObjectKey { id: document.content.id(), occurrence: *count }, document);
            *count += 1;
        }
        Self(objects)
    }

    /// The document of the object that `field` belongs to.
    pub fn document(&self, field: &Field) -> Option<&Document> {
        self.0.get(&field.object)
    }

    /// The value of `field`; null if this render lacks it.
    pub fn at(&self, field: &Field) -> &Value {
        let Some(document) = self.document(field) else { return &Value::Null };
        let mut value = &document.content;
        for step in &field.path {
            value = match step.parse::<usize>() {
                Ok(index) if value.is_array() => &value[index],
                _ => &value[step],
            };
        }
        value
    }

    /// The template of the object of `field`. A post-renderer may have added a prefix or a suffix to the object's name,
    /// so the longest name that is part of it counts.
    pub fn source_of(&self, field: &Field) -> Option<&str> {
        let id = &field.object.id;
        let originals = self.0.iter().filter(|(key, _)| key.id.kind == id.kind && id.name.contains(&key.id.name));
        let (_, document) = originals.max_by_key(|(key, _)| key.id.name.len())?;
        Some(&document.source)
    }

    /// Each line of each scalar in the objects of this kind, as `path.of.keys: line`. Indexes are left out, so the
    /// order of a list does not count.
    pub fn lines_of_kind(&self, kind: &str) -> BTreeSet<String> {
        let objects = self.0.values().map(|document| &document.content);
        objects.filter(|object| object.kind() == kind).flat_map(|object| lines_in(&[], object)).collect()
    }

    /// The lines of the value of `field`, in the form of [`Self::lines_of_kind`].
    pub fn lines_at(&self, field: &Field) -> BTreeSet<String> {
        let keys: Vec<_> = field.path.iter().map(String::as_str).filter(|step| !is_index(step)).collect();
        lines_in(&keys, self.at(field)).into_iter().collect()
    }

    /// The innermost fields in which the two renders differ.
    pub fn differences(&self, other: &Self) -> Vec<Field> {
        let mut fields = Vec::new();
        for object in self.0.keys().chain(other.0.keys()).collect::<BTreeSet<_>>() {
            let whole = Field::whole(object);
            let paths = differing_paths(self.at(&whole), other.at(&whole));
            fields.extend(paths.into_iter().map(|path| Field { object: object.clone(), path }));
        }
        fields
    }
}

fn is_index(step: &str) -> bool {
    step.parse::<usize>().is_ok()
}

/// The lines of `value`, which lies beneath `keys`.
fn lines_in(keys: &[&str], value: &Value) -> Vec<String> {
    let beneath = |key: &String, member| {
        if is_index(key) { lines_in(keys, member) } else { lines_in(&[keys, &[key]].concat(), member) }
    };
    match value {
        Value::Null => Vec::new(),
        Value::Object(members) => members.iter().flat_map(|(key, member)| beneath(key, member)).collect(),
        Value::Array(members) => members.iter().flat_map(|member| lines_in(keys, member)).collect(),
        scalar => to_text(scalar).lines().map(|line| format!("{}: {line}", keys.join("."))).collect(),
    }
}

/// The paths of the innermost values that differ. An empty path stands for the values as a whole.
fn differing_paths(one: &Value, other: &Value) -> Vec<Vec<String>> {
    let members: Vec<(String, &Value, &Value)> = match (one, other) {
        _ if is_same(one, other) => return Vec::new(),
        (Value::Object(ones), Value::Object(others)) => {
            let keys: BTreeSet<_> = ones.keys().chain(others.keys()).collect();
            keys.into_iter().map(|key| (key.clone(), &one[key], &other[key])).collect()
        }
        (Value::Array(ones), Value::Array(others)) => {
            (0..ones.len().max(others.len())).map(|index| (index.to_string(), &one[index], &other[index])).collect()
        }
        _ => return vec![Vec::new()],
    };
    let mut paths = Vec::new();
    for (step, one, other) in members {
        for mut path in differing_paths(one, other) {
            path.insert(0, step.clone());
            paths.push(path);
        }
    }
    paths
}

impl fmt::Display for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.object.id)?;
        if self.path.is_empty() { Ok(()) } else { write!(formatter, " at {}", self.path.join(".")) }
    }
}
