//! What `optional()` in a variable's type fills in, before the value is converted.

use std::collections::BTreeMap;

use super::ValueType;
use crate::value::Value;

/// It has the shape of the type.
pub(crate) enum Defaults {
    None,
    /// For every member of a list, a set or a map.
    Members(Box<Defaults>),
    Positions(Vec<Defaults>),
    /// By attribute: what stands in for one that is optional, and the defaults within it.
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

    /// What it touches loses its type, which lacked the optional attributes. The conversion gives it the declared one.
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
