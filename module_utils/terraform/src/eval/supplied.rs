//! The option `values`, which beats both the configuration and the state.

use std::collections::BTreeMap;
use std::collections::btree_map::RangeMut;

use serde_json::{Map, Value as Json};

use super::missing::PLACEHOLDER;
use crate::error::{Location, Result};
use crate::state::State;
use crate::syntax::{native, steps};
use crate::value::Value;

/// The entries of `values`, by the steps of each reference, joined by dots.
pub(super) struct SuppliedValues(BTreeMap<String, SuppliedValue>);

struct SuppliedValue {
    /// The reference as the task spells it.
    written: String,
    steps: Vec<String>,
    is_used: bool,
    /// Whether the configuration of a converted resource sets what the reference names.
    is_configured: bool,
    value: Value,
}

impl SuppliedValues {
    pub fn parse(values: &Map<String, Json>) -> Result<Self> {
        let at = Location::without_line("values");
        let mut entries = BTreeMap::new();
        for (written, json) in values {
            let address = native::expression(written, &at).ok().and_then(|reference| reference.address());
            let address = address.ok_or_else(|| at.error(format!("{written} is not a reference")))?;
            if json == PLACEHOLDER {
                return Err(at.error(format!("{written} is still {PLACEHOLDER}")));
            }
            let entry = SuppliedValue {
                written: written.clone(),
                steps: steps(&address),
                is_used: false,
                is_configured: false,
                value: Value::from_json_with(json, Value::loosely_typed),
            };
            entries.insert(entry.steps.join("."), entry);
        }
        Ok(Self(entries))
    }

    pub fn has(&self, reference: &str) -> bool {
        !self.0.is_empty() && self.0.contains_key(&steps(reference).join("."))
    }

    /// What is supplied for `reference`, or else `lower`, with what is supplied for its parts. None if nothing is.
    pub fn over(&mut self, reference: &str, lower: Option<&Value>) -> Option<Value> {
        if self.0.is_empty() {
            return None;
        }
        let steps = steps(reference);
        let key = steps.join(".");
        let mut result = None;
        if let Some(whole) = self.0.get_mut(&key) {
            whole.is_used = true;
            result = Some(whole.value.clone());
        }
        for (_, part) in self.parts_of(&key) {
            let path = part.steps.get(steps.len()..).unwrap_or_default();
            if let Some(replaced) = result.as_ref().or(lower).and_then(|whole| with_part(whole, path, &part.value)) {
                part.is_used = true;
                result = Some(replaced);
            }
        }
        result
    }

    /// Notes which entries name something that the converted resource at `address` has among its `attributes`.
    pub fn note_configured(&mut self, address: &str, attributes: &Value) {
        if self.0.is_empty() {
            return;
        }
        let steps = steps(address);
        for (_, part) in self.parts_of(&steps.join(".")) {
            let path = part.steps.get(steps.len()..).unwrap_or_default();
            part.is_configured = path.iter().try_fold(attributes, |value, step| value.get(step)).is_some();
        }
    }

    /// The entries that name a part of the one at `key`.
    fn parts_of(&mut self, key: &str) -> RangeMut<'_, String, SuppliedValue> {
        // A slash is the character after a dot, so this range has exactly the keys that begin with `key.`.
        self.0.range_mut(format!("{key}.")..format!("{key}/"))
    }

    /// A warning for each entry that nothing read. Fails for one that was likely meant to beat the configuration or
    /// the `state`, since the result then has their value in its place.
    pub fn check_unused(&self, mut state: Option<&mut State>) -> Result<Vec<String>> {
        let at = Location::without_line("values");
        let mut warnings = Vec::new();
        for SuppliedValue { written, is_configured, .. } in self.0.values().filter(|entry| !entry.is_used) {
            if *is_configured {
                let advice = "values does not change what a resource sets, so change the configuration or take it out";
                return Err(at.error(format!("nothing reads {written}; {advice}")));
            }
            if state.as_mut().is_some_and(|state| state.get(written).is_none()) {
                let advice = "correct its spelling, or take it out";
                return Err(at.error(format!("nothing reads {written}, and the state has no such value; {advice}")));
            }
            warnings.push(format!("values: nothing needed {written}"));
        }
        Ok(warnings)
    }
}

/// `whole` with `part` at `path`. None if it has no such place, or if the path leads through a block or an unknown
/// value, whose members are looked up when they are read.
fn with_part(whole: &Value, path: &[String], part: &Value) -> Option<Value> {
    let Some((step, rest)) = path.split_first() else { return Some(part.clone()) };
    let member = if rest.is_empty() { part.clone() } else { with_part(whole.get(step)?, rest, part)? };
    let member = match whole.member_type() {
        Some(of) if of.is_primitive() => of.convert(&member).ok()?,
        _ => member,
    };
    match whole {
        Value::Mapping(mapping) if whole.block().is_none() => {
            let mut entries = mapping.entries.clone();
            entries.insert(step.clone(), member);
            Some(Value::mapping(mapping.kind.clone(), entries).loosely_typed())
        }
        Value::Sequence(sequence) => {
            let mut items = sequence.items.clone();
            *items.get_mut(step.parse::<usize>().ok()?)? = member;
            Some(whole.with_members(items).loosely_typed())
        }
        _ => None,
    }
}
