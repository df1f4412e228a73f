//! What only an apply gives. `values` is asked first, then the configuration, and last the state.
//!
//! Nothing says which attributes of other providers are secrets, so all that comes from outside counts as sensitive.

use super::evaluator::Evaluator;
use super::ignored::Stored;
use crate::error::{Place, Result};
use crate::mapping::read_back::{Unset, unset};
use crate::syntax::accessor;
use crate::value::{BlockInfo, Entries, Need, Origin, Value};

impl Evaluator<'_> {
    /// What `values` or the state has for `reference`, or else an unknown value that names it.
    pub(super) fn applied(&mut self, reference: String, origin: Origin, at: &Place) -> Value {
        let stored = self.state.get(&reference).ok_or(origin);
        self.supplied_or(stored, reference, at)
    }

    /// What `values` has for `reference`, or else `stored`, or else an unknown value that names it.
    pub(super) fn supplied_or(&mut self, stored: Stored, reference: String, at: &Place) -> Value {
        match self.supplied.over(&reference, stored.as_ref().ok()).map_or(stored, Ok) {
            Ok(value) => {
                self.is_sensitive = true;
                value
            }
            Err(origin) => Value::needing(Need { reference, origin, at: at.clone() }),
        }
    }

    /// `configured`, unless `values` has something else for `reference` or for a part of it.
    pub(super) fn unless_supplied(&mut self, reference: &str, configured: Value) -> Value {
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
        at: &Place,
    ) -> Result<Option<Value>> {
        self.is_sensitive |= block.sensitive.contains(name);
        let reference = format!("{}{}", block.address, accessor(name));
        Ok(match entries.get(name).cloned().map_or_else(|| unset(block.schema, name), Unset::Known) {
            // Others may have set an ignored attribute that the configuration leaves empty.
            Unset::Known(value) if value.is_blank() && self.ignored.covers(&reference) => {
                Some(self.applied(reference, Origin::Ignored, at))
            }
            Unset::Known(value) => Some(self.unless_supplied(&reference, value)),
            Unset::Computed => Some(match self.configured_attribute(&block.address, name)? {
                Some(configured) => self.unless_supplied(&reference, configured),
                None => self.applied(reference, Origin::Apply, at),
            }),
            Unset::NoSuchAttribute => None,
        })
    }

    /// `value`, unless it is a block: then all the attributes that an apply gave it, or an unknown value.
    pub(super) fn whole_if_block(&mut self, value: Value, at: &Place) -> Result<Value> {
        let (Some(block), Ok(configured)) = (value.block(), value.entries()) else { return Ok(value) };
        let applied = self.applied(block.address.clone(), Origin::Apply, at);
        let Some(stored) = applied.entries().ok().filter(|_| !self.supplied.has(&block.address)) else {
            return Ok(applied);
        };
        self.spend_steps(10 * stored.len(), at)?;
        let mut entries = Entries::new();
        for (name, stored) in stored {
            entries.insert(name.clone(), self.attribute_of(block, configured, name, at)?.unwrap_or(stored.clone()));
        }
        Ok(Value::object(entries).loosely_typed())
    }

    /// The same for every block within `value`.
    pub(super) fn with_whole_blocks(&mut self, value: Value, at: &Place) -> Result<Value> {
        let value = self.whole_if_block(value, at)?;
        if !value.summary().has_block {
            return Ok(value);
        }
        let members = value.members().map(|member| self.nested(at, |this| this.with_whole_blocks(member.clone(), at)));
        Ok(value.with_members(members.collect::<Result<_>>()?))
    }

    /// Fills in from the state the entries of the map at `reference` that wait for nothing but functions such as
    /// `timestamp`. A list's items stay unknown, since their positions may have moved.
    pub(super) fn recall_volatile(&mut self, value: Value, reference: &str, at: &Place) -> Value {
        let Some(entries) = value.entries().ok().filter(|_| value.summary().has_unknown) else { return value };
        let recall = |(key, member): (&String, &Value)| {
            let reference = format!("{reference}{}", accessor(key));
            let Value::Unknown(unknown) = member else { return self.recall_volatile(member.clone(), &reference, at) };
            let is_volatile = unknown.needs.iter().all(|need| need.origin == Origin::Volatile);
            let Some(stored) = self.state.get(&reference).filter(|_| is_volatile) else { return member.clone() };
            self.is_sensitive = true;
            self.warn(at, format!("what is made with {} is taken from the state", unknown.needs[0].reference));
            stored
        };
        value.with_members(entries.iter().map(recall).collect())
    }
}
