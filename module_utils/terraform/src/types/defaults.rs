//! What `optional()` in a variable's type fills in, before the value is converted.

use std::collections::BTreeMap;

use super::ValueType;
use crate::value::Value;

/// The defaults within a type constraint, in the shape of that type.
pub(crate) enum Defaults {
    None,
    /// The defaults for every element of a list, a set or a map.
    Members(Box<Defaults>),
    /// The defaults for each element of a tuple.
    Positions(Vec<Defaults>),
    /// By attribute of an object: its default if it is optional, and the defaults within it.
    Attributes(BTreeMap<String, (Option<Value>, Defaults)>),
}

impl Defaults {
    fn is_empty(&self) -> bool {
        match self {
            Self::None => true,
            Self::Members(inner) => inner.is_empty(),
            Self::Positions(inner) => inner.iter().all(Self::is_empty),
            Self::Attributes(inner) => inner.values().all(|(default, inner)| default.is_none() && inner.is_empty()),
        }
    }

    /// Fills the defaults into `value`. A collection that they reach loses its type, which lacked the optional
    /// attributes, and gets the declared one when it is converted.
    pub fn apply(&self, value: &Value) -> Value {
        match (self, value) {
            _ if self.is_empty() || value.block().is_some() => value.clone(),
            (_, Value::Null(_)) => Value::null(ValueType::Any),
            (Self::Members(inner), Value::Sequence(sequence)) => {
                Value::tuple(sequence.items.iter().map(|item| inner.apply(item)))
            }
            (Self::Members(inner), Value::Mapping(mapping)) => {
                Value::object(mapping.entries.iter().map(|(key, member)| (key.clone(), inner.apply(member))))
            }
            (Self::Positions(inner), Value::Sequence(sequence)) if inner.len() == sequence.items.len() => {
                Value::tuple(inner.iter().zip(&sequence.items).map(|(inner, item)| inner.apply(item)))
            }
            (Self::Attributes(attributes), Value::Mapping(mapping)) => {
                Value::object(attributes.iter().filter_map(|(name, (default, inner))| {
                    let member = match (mapping.entries.get(name), default) {
                        (None | Some(Value::Null(_)), Some(default)) => default.clone(),
                        (member, _) => inner.apply(member?),
                    };
                    Some((name.clone(), member))
                }))
            }
            _ => value.clone(),
        }
    }
}
