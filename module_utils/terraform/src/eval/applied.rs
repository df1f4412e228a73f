//! What only an apply gives. `values` is asked first, then the configuration, and last the state.
//!
//! Nothing says which attributes of other providers are secrets, so all that comes from outside counts as sensitive.

use super::budget::STEPS_PER_INSTANCE;
use super::evaluator::Evaluator;
use super::ignore_changes::StateValue;
use crate::error::{Location, Result};
use crate::mapping::read_back::{Unset, unset};
use crate::syntax::accessor;
use crate::value::{BlockInfo, Entries, MappingKind, Origin, Value};

impl Evaluator<'_> {
    /// What `values` or the state has for `reference`, or else an unknown value that names it.
    pub(super) fn value_after_apply(&mut self, reference: String, origin: Origin, at: &Location) -> Value {
        let stored = self.state.get(&reference).ok_or(origin);
        self.supplied_or(stored, reference, at)
    }

    /// What `values` has for `reference`, or else `stored`, or else an unknown value that names it.
    pub(super) fn supplied_or(&mut self, stored: StateValue, reference: String, at: &Location) -> Value {
        let value = match (self.supplied.over(&reference, stored.as_ref().ok()), stored) {
            (Some(value), _) | (None, Ok(value)) => value,
            (None, Err(origin)) => return Value::missing(reference, origin, at),
        };
        self.is_sensitive = true;
        value
    }

    /// `configured`, unless `values` has something else for `reference` or for a part of it.
    pub(super) fn with_supplied(&mut self, reference: &str, configured: Value) -> Value {
        let supplied = self.supplied.over(reference, Some(&configured));
        self.is_sensitive |= supplied.is_some();
        supplied.unwrap_or(configured)
    }

    /// The attribute `name` of a block with these `entries`. None if its type has no such attribute.
    pub(super) fn attribute_of(
        &mut self,
        block: &BlockInfo,
        entries: &Entries,
        name: &str,
        at: &Location,
    ) -> Result<Option<Value>> {
        self.is_sensitive |= block.sensitive.contains(name);
        let reference = format!("{}{}", block.address, accessor(name));
        let found = match entries.get(name) {
            Some(value) => Unset::Known(value.clone()),
            None => unset(block.schema, name),
        };
        Ok(match found {
            // Others may have set an ignored attribute that the configuration leaves empty.
            Unset::Known(value) if value.is_blank() && self.ignored.covers(&reference) => {
                Some(self.value_after_apply(reference, Origin::Ignored, at))
            }
            Unset::Known(value) => Some(self.with_supplied(&reference, value)),
            Unset::Computed => Some(match self.configured_attribute(&block.address, name)? {
                Some(configured) => self.with_supplied(&reference, configured),
                None => self.value_after_apply(reference, Origin::Apply, at),
            }),
            Unset::NoSuchAttribute => None,
        })
    }

    /// `value`, unless it is a block: then all the attributes that an apply gave it, or an unknown value.
    pub(super) fn complete_block(&mut self, value: Value, at: &Location) -> Result<Value> {
        let (Some(block), Ok(configured)) = (value.block(), value.entries()) else { return Ok(value) };
        let applied = self.value_after_apply(block.address.clone(), Origin::Apply, at);
        if self.supplied.has(&block.address) {
            return Ok(applied);
        }
        let Ok(stored) = applied.entries() else { return Ok(applied) };
        self.budget.spend(STEPS_PER_INSTANCE * stored.len(), at)?;
        let mut entries = Entries::new();
        for (name, stored) in stored {
            entries.insert(name.clone(), self.attribute_of(block, configured, name, at)?.unwrap_or(stored.clone()));
        }
        Ok(Value::mapping(MappingKind::Object, entries).loosely_typed())
    }

    /// `value` with [`Self::complete_block`] applied to every block within it.
    pub(super) fn complete_nested_blocks(&mut self, value: Value, at: &Location) -> Result<Value> {
        let value = self.complete_block(value, at)?;
        if !value.summary().has_block {
            return Ok(value);
        }
        let members =
            value.members().map(|member| self.nested(at, |this| this.complete_nested_blocks(member.clone(), at)));
        Ok(value.with_members(members.collect::<Result<_>>()?))
    }

    /// Fills in from the state the entries of the map at `reference` that wait for nothing but functions such as
    /// `timestamp`. A list's items stay unknown, since their positions may have moved.
    pub(super) fn with_impure_from_state(&mut self, value: Value, reference: &str, at: &Location) -> Value {
        if !value.summary().has_unknown {
            return value;
        }
        let Ok(entries) = value.entries() else { return value };
        let mut members = Vec::new();
        for (key, member) in entries {
            let reference = format!("{reference}{}", accessor(key));
            let Value::Unknown(unknown) = member else {
                members.push(self.with_impure_from_state(member.clone(), &reference, at));
                continue;
            };
            if unknown.missing_values.iter().all(|missing| missing.origin == Origin::ImpureFunction)
                && let Some(stored) = self.state.get(&reference)
            {
                self.is_sensitive = true;
                self.warnings.add(
                    at,
                    &format!("what is made with {} is taken from the state", unknown.missing_values[0].reference),
                );
                members.push(stored);
            } else {
                members.push(member.clone());
            }
        }
        value.with_members(members)
    }
}
