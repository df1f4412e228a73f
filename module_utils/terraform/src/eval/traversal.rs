//! Follows the attributes, indexes and splats after a value.

use super::evaluator::Evaluator;
use super::scope::Scope;
use crate::error::{Cause, Location, Result};
use crate::syntax::{Accessor, Node, accessor, subscript};
use crate::types::ValueType;
use crate::value::{SequenceKind, Value};

impl Evaluator<'_> {
    pub(super) fn traverse(
        &mut self,
        mut value: Value,
        accessors: &[Accessor],
        scope: &Scope,
        at: &Location,
    ) -> Result<Value> {
        let mut rest = accessors;
        while let Some((accessor, later)) = rest.split_first() {
            rest = later;
            self.budget.spend(1, at)?;
            value = match accessor {
                Accessor::Attribute(name) => self.member(&value, &name.as_str().into(), Some(name), at)?,
                Accessor::LegacyIndex(index) => self.member(&value, &(*index).into(), None, at)?,
                Accessor::Index(key) => {
                    let index = self.evaluate(key, scope)?;
                    self.member(&value, &index, key.literal_string(), at)?
                }
                Accessor::Splat | Accessor::LegacySplat => {
                    let reaches = |next: &&Accessor| {
                        matches!(accessor, Accessor::Splat)
                            || matches!(next, Accessor::Attribute(_) | Accessor::LegacyIndex(_))
                    };
                    let (each, later) = rest.split_at(rest.iter().take_while(reaches).count());
                    rest = later;
                    self.splat(&value, each, scope, at)?
                }
            };
        }
        // A message about a missing value should point at this use of it, and not at its declaration.
        if let Value::Unknown(unknown) = &value
            && let Some(missing) = unknown.direct()
        {
            return Ok(Value::missing(missing.reference.clone(), missing.origin, at));
        }
        Ok(value)
    }

    fn splat(&mut self, value: &Value, each: &[Accessor], scope: &Scope, at: &Location) -> Result<Value> {
        let items = match value {
            Value::Unknown(_) => return self.unknown_from(std::slice::from_ref(value), at),
            Value::Null(null) if matches!(null.of, ValueType::List(_) | ValueType::Set(_) | ValueType::Tuple(_)) => {
                return Err(at.error("a splat cannot be applied to a list that is null"));
            }
            // A splat takes any other null for no items, and a single value for one.
            Value::Null(_) => &[],
            Value::Sequence(sequence) => sequence.items.as_slice(),
            single => std::slice::from_ref(single),
        };
        let results = items.iter().map(|item| self.nested(at, |this| this.traverse(item.clone(), each, scope, at)));
        let results = results.collect::<Result<Vec<_>>>()?;
        // Only a list or a set gives a list.
        let (Value::Sequence(_), Some(member)) = (value, value.member_type()) else {
            return Ok(Value::tuple(results));
        };
        let result_type = match results.first() {
            Some(first) => {
                self.budget.spend_on(first, at)?;
                ValueType::of(first)
            }
            None => type_after(member, each)
                .ok_or_else(|| at.error("the list's elements have no such attribute or element"))?,
        };
        Ok(Value::list(result_type, results))
    }

    /// The attribute or the element of `value` at `key`. `written` is the key if the source spells it out; only then
    /// may a message repeat it.
    pub(super) fn member(&mut self, value: &Value, key: &Value, written: Option<&str>, at: &Location) -> Result<Value> {
        let invalid = |cause: Cause| at.error_in("an index", cause);
        self.budget.spend_on(key, at)?;
        match (value, key) {
            (Value::Unknown(unknown), _) if !key.is_unknown() => match unknown.direct() {
                // The key may be a secret, and a longer reference would quote it in a message.
                Some(missing) if !self.is_sensitive || written.is_some() || key.integer().is_ok() => {
                    // The longer reference may have been supplied, where the shorter one was not.
                    self.budget.spend_on(value, at)?;
                    let step = written.map_or_else(|| subscript(key), accessor);
                    Ok(self.value_after_apply(format!("{}{step}", missing.reference), missing.origin, at))
                }
                _ => self.unknown_from(std::slice::from_ref(value), at),
            },
            (_, Value::Unknown(_)) => self.unknown_from(std::slice::from_ref(key), at),
            (Value::Sequence(sequence), _) if sequence.kind != SequenceKind::Set => {
                let index = key.integer().map_err(|cause| match written {
                    Some(name) => {
                        at.error(format!("a list has no attribute {name}; pick an element, as in [0].{name}"))
                    }
                    None => invalid(cause),
                })?;
                let item = usize::try_from(index).ok().and_then(|index| sequence.items.get(index));
                item.cloned()
                    .ok_or_else(|| invalid(format!("it is outside the list of {}", sequence.items.len()).into()))
            }
            (Value::Mapping(mapping), _) => {
                let name = key.string().map_err(invalid)?;
                let missing = || match written {
                    Some(name) => at.error(format!("there is no attribute {name}")),
                    None => at.error("there is no such key"),
                };
                match value.block() {
                    Some(block) => self.attribute_of(block, &mapping.entries, &name, at)?.ok_or_else(missing),
                    None => mapping.entries.get(&*name).cloned().ok_or_else(missing),
                }
            }
            _ => Err(at.error(format!(
                "cannot read {}: {}",
                written.unwrap_or("an element"),
                value.expected("a list or a map")
            ))),
        }
    }
}

/// The type that `accessors` lead to in a value of the type `of`. None if they lead nowhere.
pub(super) fn type_after(of: &ValueType, accessors: &[Accessor]) -> Option<ValueType> {
    let Some((first, rest)) = accessors.split_first() else { return Some(of.clone()) };
    match (of, first) {
        (ValueType::Any | ValueType::Unknown, _) => Some(of.clone()),
        (ValueType::Object(fields), Accessor::Attribute(name)) => type_after(fields.get(name)?, rest),
        (ValueType::Map(member), Accessor::Attribute(_) | Accessor::Index(_))
        | (ValueType::List(member), Accessor::Index(_) | Accessor::LegacyIndex(_)) => type_after(member, rest),
        (ValueType::Tuple(items), Accessor::Index(key)) if let Node::Literal(index) = &*key.node => {
            type_after(items.get(usize::try_from(index.integer().ok()?).ok()?)?, rest)
        }
        (ValueType::String | ValueType::Number | ValueType::Bool, Accessor::Index(_) | Accessor::LegacyIndex(_))
        | (_, Accessor::Attribute(_)) => None,
        _ => Some(ValueType::Unknown),
    }
}
