//! Reads a stream of JSON documents under the same limits and rules as YAML.

use std::fmt;

use anyhow::{Result, anyhow};
use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Deserializer, Map, Value};

use crate::loaded::{Budget, Loaded, MAX_DEPTH, check_repeated_in_object};
use crate::scalar;

/// The documents in `text`, with or without `---` between them; `None` where it is not JSON, and so may be YAML.
pub(crate) fn parse(text: &str) -> Option<Result<Loaded>> {
    let text = text.strip_prefix("---").unwrap_or(text);
    if !text.trim_start().starts_with(['{', '[']) {
        return None;
    }
    // Spaces keep the lines and columns that an error names.
    let text = text.replace("\n---", "\n   ");
    let mut loaded = Loaded::default();
    let mut budget = Budget::default();
    // Between two documents `end` makes an error. If serde were given the text itself and not a reader, it would count
    // the lines from the start for each of those errors.
    let mut input = Deserializer::from_reader(text.as_bytes());
    while input.end().is_err() {
        let added = match (Node { loaded: &mut loaded, budget: &mut budget, depth: 0 }).deserialize(&mut input) {
            Ok(document) => loaded.add(document),
            // A data error is one of our own refusals. Any other means that the text is not JSON.
            Err(error) if error.is_data() => Err(anyhow!("{error}")),
            Err(_) => return None,
        };
        if let Err(error) = added {
            return Some(Err(error));
        }
    }
    Some(Ok(loaded))
}

/// Reads one JSON value. Unlike serde_json's own reader, it counts memory and notices a repeated key.
struct Node<'a> {
    loaded: &'a mut Loaded,
    budget: &'a mut Budget,
    depth: usize,
}

impl Node<'_> {
    fn child(&mut self) -> Node<'_> {
        Node { loaded: self.loaded, budget: self.budget, depth: self.depth + 1 }
    }

    fn scalar<E: Error>(self, value: impl Into<Value>, length: usize) -> Result<Value, E> {
        self.budget.spend(Budget::scalar(length)).map_err(E::custom)?;
        Ok(value.into())
    }

    fn open<E: Error>(&mut self) -> Result<(), E> {
        if self.depth >= MAX_DEPTH {
            return Err(E::custom(format!("it is nested more than {MAX_DEPTH} levels deep")));
        }
        self.budget.spend(Budget::COLLECTION).map_err(E::custom)
    }
}

impl<'de> DeserializeSeed<'de> for Node<'_> {
    type Value = Value;

    fn deserialize<D: serde::Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Node<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E: Error>(self) -> Result<Value, E> {
        self.scalar((), 0)
    }

    fn visit_bool<E: Error>(self, flag: bool) -> Result<Value, E> {
        self.scalar(flag, 0)
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Value, E> {
        self.scalar(number, 0)
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Value, E> {
        self.scalar(number, 0)
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Value, E> {
        self.scalar(scalar::from_float(number), 0)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Value, E> {
        self.scalar(text, text.len())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut input: A) -> Result<Value, A::Error> {
        self.open()?;
        let mut items = Vec::new();
        while let Some(item) = input.next_element_seed(self.child())? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut input: A) -> Result<Value, A::Error> {
        self.open()?;
        let mut entries = Map::new();
        while let Some(key) = input.next_key::<String>()? {
            self.budget.spend(Budget::scalar(key.len())).map_err(Error::custom)?;
            if self.depth == 0 && entries.contains_key(&key) {
                check_repeated_in_object(&key).map_err(Error::custom)?;
            }
            let value = input.next_value_seed(self.child())?;
            if entries.get(&key).is_some_and(|earlier| *earlier != value) {
                self.loaded.note_repeated_key(&key, None);
            }
            entries.insert(key, value);
        }
        Ok(entries.into())
    }
}
