//! The places at which two renders of a chart differ.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use manifest::{Object, ObjectId};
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
