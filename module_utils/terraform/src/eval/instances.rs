//! The instances that `count` or `for_each` make of a resource or a module call.

use crate::error::Result;
use crate::syntax::subscript;
use crate::types::ValueType;
use crate::value::Value;

/// The instances of a block, each with its key: none, a number or a text. They are in key order.
pub(super) struct Instances<T> {
    pub repetition: Repetition,
    pub each: Vec<(Option<Value>, T)>,
    /// What `count` or `for_each` waits for. `each` then has one instance, to show what else the instances would need.
    pub unknown: Option<Value>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Repetition {
    Single,
    Count,
    ForEach,
}

impl<T> Instances<T> {
    /// Hands `work` each instance and the subscript that ends its address.
    pub fn map<U>(&self, mut work: impl FnMut(&str, &T) -> Result<U>) -> Result<Instances<U>> {
        let mut each = Vec::new();
        for (key, instance) in &self.each {
            let subscript = key.as_ref().map(subscript).unwrap_or_default();
            each.push((key.clone(), work(&subscript, instance)?));
        }
        Ok(Instances { repetition: self.repetition, each, unknown: self.unknown.clone() })
    }
}

impl Instances<Value> {
    /// What a reference to the block gives.
    pub fn into_value(mut self) -> Value {
        if let Some(unknown) = self.unknown {
            return unknown;
        }
        match self.repetition {
            // A block with `enabled = false` has no instance, and is null.
            Repetition::Single => self.each.pop().map_or_else(|| Value::null(ValueType::Any), |(_, value)| value),
            Repetition::Count => Value::tuple(self.each.into_iter().map(|(_, value)| value)),
            Repetition::ForEach => Value::object(
                self.each.into_iter().filter_map(|(key, value)| Some((key?.string().ok()?.to_string(), value))),
            ),
        }
    }
}
