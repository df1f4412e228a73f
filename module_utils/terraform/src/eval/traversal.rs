//! Follows the attributes, indexes and splats after a value.

use super::evaluator::Evaluator;
use super::references::AFTER_APPLY;
use super::scope::Scope;
use crate::error::{Place, Result};
use crate::mapping::read_back::{Unset, unset};
use crate::syntax::{Accessor, subscript};
use crate::value::{SequenceKind, Unknown, Value};

impl Evaluator<'_> {
    pub(super) fn traverse(
        &mut self,
        mut value: Value,
        accessors: &[Accessor],
        scope: &Scope,
        at: &Place,
    ) -> Result<Value> {
        let mut rest = accessors;
        while let Some((accessor, later)) = rest.split_first() {
            rest = later;
            self.spend_steps(1, at)?;
            value = match accessor {
                Accessor::Attribute(name) => self.member(&value, &name.as_str().into(), Some(name), at)?,
                Accessor::LegacyIndex(index) => self.member(&value, &(*index).into(), None, at)?,
                Accessor::Index(key) => {
                    let index = self.evaluate(key, scope)?;
                    self.member(&value, &index, key.literal_text(), at)?
                }
                Accessor::Splat | Accessor::LegacySplat => {
                    let reaches = |it: &&Accessor| {
                        matches!(accessor, Accessor::Splat)
                            || matches!(it, Accessor::Attribute(_) | Accessor::LegacyIndex(_))
                    };
                    let each;
                    (each, rest) = rest.split_at(rest.iter().take_while(reaches).count());
                    self.splat(&value, each, scope, at)?
                }
            };
        }
        Ok(match value {
            // The message should point at this use of it.
            Value::Unknown(unknown) if unknown.is_direct => {
                Value::Unknown(Unknown { at: at.clone(), ..(*unknown).clone() }.into())
            }
            value => value,
        })
    }

    fn splat(&mut self, value: &Value, each: &[Accessor], scope: &Scope, at: &Place) -> Result<Value> {
        let items = match value {
            Value::Unknown(unknown) => return Ok(unknown.derived()),
            // A splat takes null for no items, and any other single value for one.
            Value::Null => &[],
            Value::Sequence(sequence) => sequence.items.as_slice(),
            single => std::slice::from_ref(single),
        };
        let results = items.iter().map(|item| self.nested(at, |this| this.traverse(item.clone(), each, scope, at)));
        let results = results.collect::<Result<Vec<_>>>()?;
        Ok(match value.sequence_kind() {
            Some(SequenceKind::List | SequenceKind::Set) => Value::list(results),
            _ => Value::tuple(results),
        })
    }

    /// `written` is the key where the source spells it out; only then may a message repeat it.
    pub(super) fn member(&mut self, value: &Value, key: &Value, written: Option<&str>, at: &Place) -> Result<Value> {
        let invalid = |cause| at.error(format!("an index: {cause}"));
        self.spend_steps_on(key, at)?;
        match (value, key) {
            (_, Value::Unknown(unknown)) => Ok(unknown.derived()),
            (Value::Unknown(unknown), _) if !unknown.is_direct => Ok(value.clone()),
            // The key may be a secret, and a longer reference would quote it in a message.
            (Value::Unknown(unknown), _) if self.is_sensitive && written.is_none() && key.integer().is_err() => {
                Ok(unknown.derived())
            }
            (Value::Unknown(unknown), _) => {
                // The longer reference may have been supplied, where the shorter one was not.
                self.spend_steps_on(value, at)?;
                let name = written.filter(|name| hcl_edit::Ident::try_new(*name).is_ok());
                let accessor = name.map_or_else(|| subscript(key), |name| format!(".{name}"));
                Ok(self.unknown(format!("{}{accessor}", unknown.reference), unknown.reason, at))
            }
            (Value::Sequence(sequence), _) if sequence.kind != SequenceKind::Set => {
                let index = key.integer().map_err(|cause| match written {
                    Some(name) => {
                        at.error(format!("a list has no attribute {name}; pick an element, as in [0].{name}"))
                    }
                    None => invalid(cause),
                })?;
                let item = usize::try_from(index).ok().and_then(|index| sequence.items.get(index));
                item.cloned().ok_or_else(|| invalid(format!("it is outside the list of {}", sequence.items.len())))
            }
            (Value::Mapping(mapping), _) => {
                let name = key.text().map_err(invalid)?;
                let missing = || match written {
                    Some(name) => at.error(format!("there is no attribute {name}")),
                    None => at.error("there is no such key"),
                };
                let found = mapping.entries.get(&*name).cloned();
                let Some(block) = value.block() else { return found.ok_or_else(missing) };
                self.is_sensitive |= block.sensitive.contains(&*name);
                if let Some(found) = found {
                    return Ok(found);
                }
                match unset(block.schema, &name) {
                    Unset::Known(value) => Ok(value),
                    Unset::Computed => Ok(self.unknown(format!("{}.{name}", block.address), AFTER_APPLY, at)),
                    Unset::NoSuchAttribute => Err(missing()),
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
