//! The places at which two renders of a chart differ.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use manifest::{Object, ObjectId, to_text};
use serde_json::Value;

use super::documents::Document;
use crate::values::is_same;

/// The objects of one render. An id has a number, since a hook may share it with another object.
pub struct Render(BTreeMap<(ObjectId, usize), Document>);

/// A field of an object, or with no path the object itself.
pub struct Place {
    pub object: (ObjectId, usize),
    /// Its keys, and the indexes of lists.
    pub path: Vec<String>,
}

impl Render {
    pub fn of(documents: Vec<Document>) -> Self {
        let mut counts = BTreeMap::<ObjectId, usize>::new();
        let mut objects = BTreeMap::new();
        for document in documents {
            let count = counts.entry(document.content.id()).or_default();
            objects.insert((document.content.id(), *count), document);
            *count += 1;
        }
        Self(objects)
    }

    pub fn document(&self, place: &Place) -> Option<&Document> {
        self.0.get(&place.object)
    }

    /// Null where it has nothing.
    pub fn at(&self, place: &Place) -> &Value {
        let object = self.document(place).map_or(&Value::Null, |document| &document.content);
        place.path.iter().fold(object, |value, step| match (value, step.parse::<usize>()) {
            (Value::Array(_), Ok(index)) => &value[index],
            _ => &value[step],
        })
    }

    /// The template of the object at `place`, or of the one that it was before a post-renderer renamed it.
    pub fn source_of(&self, place: &Place) -> Option<&str> {
        let id = &place.object.0;
        let originals = self.0.iter().filter(|((own, _), _)| own.kind == id.kind && id.name.contains(&own.name));
        originals.max_by_key(|((own, _), _)| own.name.len()).map(|(_, document)| document.source.as_str())
    }

    /// Each line of each scalar in the objects of this kind, with its keys. Where it stands in a list does not count.
    pub fn lines_of_kind(&self, kind: &str) -> BTreeSet<String> {
        let objects = self.0.values().map(|document| &document.content);
        objects.filter(|object| object.kind() == kind).flat_map(|object| lines_in(&[], object)).collect()
    }

    /// The same for what lies at `place`.
    pub fn lines_at(&self, place: &Place) -> BTreeSet<String> {
        let keys: Vec<_> = place.path.iter().map(String::as_str).filter(|step| !is_index(step)).collect();
        lines_in(&keys, self.at(place)).into_iter().collect()
    }

    pub fn differences(&self, other: &Self) -> Vec<Place> {
        let mut places = Vec::new();
        for object in self.0.keys().chain(other.0.keys()).collect::<BTreeSet<_>>() {
            let whole = Place { object: object.clone(), path: Vec::new() };
            let paths = differing_paths(self.at(&whole), other.at(&whole));
            places.extend(paths.into_iter().map(|path| Place { object: object.clone(), path }));
        }
        places
    }
}

fn is_index(step: &str) -> bool {
    step.parse::<usize>().is_ok()
}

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
        paths.extend(differing_paths(one, other).into_iter().map(|path| [vec![step.clone()], path].concat()));
    }
    paths
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.object.0)?;
        if self.path.is_empty() { Ok(()) } else { write!(formatter, " at {}", self.path.join(".")) }
    }
}
