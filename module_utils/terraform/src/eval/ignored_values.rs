//! Replaces the ignored parts of a value by what `values` or the state has.

use super::evaluator::Evaluator;
use super::ignore_changes::{StateValue, stored_entry};
use super::scope::ExpandedBlock;
use crate::error::{Location, Result};
use crate::syntax::accessor;
use crate::value::{Origin, Value};

impl Evaluator<'_> {
    /// What the state has for an attribute or a block that is ignored.
    pub(super) fn stored(&mut self, reference: &str, at: &Location) -> StateValue {
        // The state has null for a write-only attribute, whatever was sent.
        if reference.ends_with("_wo") {
            return Err(Origin::NotInState);
        }
        if self.ignored.is_in_displaced_block(reference) {
            return Err(Origin::OtherItemInState);
        }
        let stored = self.state.get(reference).ok_or(Origin::Ignored)?;
        let Ok(entries) = stored.entries() else { return Ok(stored) };
        // A state is JSON, in which each byte of a Secret that is not UTF-8 has become this one character.
        let unless_garbled = |(key, entry): (&String, &Value)| match entry {
            Value::String(text) if text.contains(char::REPLACEMENT_CHARACTER) => {
                let reference = format!("{reference}{}", accessor(key));
                Value::missing(reference, Origin::NotInState, at)
            }
            _ => entry.clone(),
        };
        Ok(stored.with_members(entries.iter().map(unless_garbled).collect()))
    }

    /// Notes `block` as displaced if the state has a block of another name at its `address`.
    pub(super) fn note_if_displaced(&mut self, address: &str, block: &ExpandedBlock) -> Result<()> {
        let Some(name) = block.body.attribute("name") else { return Ok(()) };
        if !self.ignored.overlaps(address) {
            return Ok(());
        }
        let name = self.evaluate_if_possible(name, &block.scope)?;
        let stored_name = self.state.get(&format!("{address}.name"));
        if self.ignored.is_other_item(address, name.as_ref(), stored_name.as_ref()) {
            self.ignored.note_displaced(address);
        }
        Ok(())
    }

    /// `configured`, in which each ignored part that it sets is replaced by what `values` or the state has, or else is
    /// unknown. A null from either leaves the part out.
    pub(super) fn with_ignore_changes(
        &mut self,
        configured: Value,
        stored: StateValue,
        reference: &str,
        at: &Location,
    ) -> Value {
        let sets_nothing = configured.is_null() || configured.entries().is_ok_and(|entries| entries.is_empty());
        if sets_nothing || !self.ignored.overlaps(reference) {
            return configured;
        }
        // A map that nothing gives whole is asked for key by key.
        let is_asked_by_key = configured.entries().is_ok() && stored.is_err() && !self.supplied.has(reference);
        if self.ignored.covers(reference) && !is_asked_by_key {
            return self.supplied_or(stored, reference.into(), at);
        }
        let members = match &configured {
            Value::Mapping(mapping) => {
                let entry = |(key, member): (&String, &Value)| {
                    let reference = format!("{reference}{}", accessor(key));
                    self.with_ignore_changes(member.clone(), stored_entry(&stored, key), &reference, at)
                };
                mapping.entries.iter().map(entry).collect()
            }
            Value::Sequence(sequence) => {
                let item = |(index, member): (usize, &Value)| {
                    let stored_item = |list: Value| list.get(&index.to_string()).cloned().ok_or(Origin::Ignored);
                    let mut stored = stored.clone().and_then(stored_item);
                    let reference = format!("{reference}[{index}]");
                    let stored_name = stored.as_ref().ok().and_then(|item| item.get("name"));
                    if self.ignored.is_other_item(&reference, member.get("name"), stored_name) {
                        stored = Err(Origin::OtherItemInState);
                    }
                    self.with_ignore_changes(member.clone(), stored, &reference, at)
                };
                sequence.items.iter().enumerate().map(item).collect()
            }
            _ => return configured,
        };
        configured.with_members(members)
    }

    /// [`Self::with_ignore_changes`] for an object's name or namespace. Where that is ignored only along with more, as
    /// under `all`, it is no placeholder, and holds unless the state shows another.
    pub(super) fn name_with_ignore_changes(
        &mut self,
        configured: Value,
        stored: StateValue,
        reference: &str,
        at: &Location,
    ) -> Value {
        let stored_name = stored.as_ref().ok().and_then(|name| name.string().ok()).filter(|name| !name.is_empty());
        let is_renamed = stored_name.is_some_and(|name| configured.string() != Ok(name));
        if is_renamed || configured.is_unknown() || self.ignored.is_listed(reference) {
            return self.with_ignore_changes(configured, stored, reference, at);
        }
        configured
    }
}
