//! `for`, in an expression and in a template.

use std::collections::BTreeMap;

use super::evaluator::Evaluator;
use super::limits::BYTES_PER_STEP;
use super::scope::Scope;
use crate::error::{Class, Place, Result};
use crate::syntax::{Comprehension, Expression, Loop};
use crate::value::{Need, Origin, Value};

/// The keys and values of a collection. An unknown one gives one unknown pair, to show what else a turn would need.
pub(super) fn pairs_or_probe(collection: &Value) -> Result<Vec<(Value, Value)>, String> {
    collection.if_unknown().map_or_else(|| collection.pairs(), |unknown| Ok(vec![(unknown.clone(), unknown)]))
}

fn bound(over: &Loop, scope: &Scope, key: Value, value: Value) -> Scope {
    let inner = scope.with(&over.value_name, value, false);
    over.key_name.as_ref().map_or(inner.clone(), |name| inner.with(name, key, false))
}

/// The keys and members of a `for` expression's result.
#[derive(Default)]
struct Gathered {
    items: Vec<Value>,
    groups: BTreeMap<String, Vec<Value>>,
    /// What makes the whole result unknown.
    unknowns: Vec<Value>,
}

impl Evaluator<'_> {
    /// The value of an expression whose members are to be walked.
    pub(super) fn collection(&mut self, expression: &Expression, scope: &Scope) -> Result<Value> {
        let collection = self.evaluate(expression, scope)?;
        self.whole_if_block(collection, &expression.at)
    }

    /// Runs `turn` for each member of the loop's collection. Returns that collection if it is unknown.
    pub(super) fn each_turn(
        &mut self,
        over: &Loop,
        scope: &Scope,
        mut turn: impl FnMut(&mut Self, &Scope) -> Result<()>,
    ) -> Result<Option<Value>> {
        let (collection, at) = (self.collection(&over.collection, scope)?, &over.collection.at);
        let pairs = pairs_or_probe(&collection).map_err(|cause| at.error(format!("for: {cause}")))?;
        self.spend_steps(pairs.iter().map(|(key, _)| key.summary().size / BYTES_PER_STEP).sum(), at)?;
        for (key, value) in pairs {
            match turn(self, &bound(over, scope, key, value)) {
                // The collection may turn out to be empty.
                Err(error) if collection.is_unknown() && error.class < Class::Fatal => {}
                result => result?,
            }
        }
        Ok(collection.if_unknown())
    }

    pub(super) fn comprehension(&mut self, written: &Comprehension, scope: &Scope, at: &Place) -> Result<Value> {
        let mut gathered = Gathered::default();
        let unknown =
            self.each_turn(&written.over, scope, |this, scope| this.gather(written, scope, at, &mut gathered))?;
        let Gathered { items, groups, mut unknowns } = gathered;
        if items.is_empty() && groups.is_empty() && unknown.is_none() {
            self.check_filter(written, scope, at)?;
        }
        let member = |mut group: Vec<Value>| if written.groups { Value::tuple(group) } else { group.swap_remove(0) };
        let result = match written.key {
            Some(_) => Value::object(groups.into_iter().map(|(key, group)| (key, member(group)))),
            None => Value::tuple(items),
        };
        unknowns.splice(0..0, unknown);
        if unknowns.is_empty() {
            return Ok(result);
        }
        unknowns.push(result);
        self.unknown_from(&unknowns, at)
    }

    /// Terraform first tries the `if` without an element, so one that must fail does so for an empty collection too.
    fn check_filter(&mut self, written: &Comprehension, scope: &Scope, at: &Place) -> Result<()> {
        let Some(condition) = &written.condition else { return Ok(()) };
        let element = Value::needing(Need {
            reference: written.over.value_name.clone(),
            origin: Origin::Variable,
            at: at.clone(),
        });
        let inner = bound(&written.over, scope, element.clone(), element);
        match self.quietly(|this| this.track_sensitivity(|this| this.condition(condition, &inner))) {
            Err(error) if error.class != Class::Unavailable => Err(error),
            _ => Ok(()),
        }
    }

    fn gather(&mut self, written: &Comprehension, scope: &Scope, at: &Place, gathered: &mut Gathered) -> Result<()> {
        match written.condition.as_ref().map(|condition| self.condition(condition, scope)).transpose()? {
            Some(Value::Bool(false)) => return Ok(()),
            Some(unknown @ Value::Unknown(_)) => {
                gathered.unknowns.push(unknown);
                for part in written.key.iter().chain([&written.value]) {
                    gathered.unknowns.extend(self.attempt(|this| this.evaluate(part, scope))?);
                }
                return Ok(());
            }
            _ => {}
        }
        let key = written.key.as_ref().map(|key| self.evaluate(key, scope)).transpose()?;
        let value = self.evaluate(&written.value, scope)?;
        match key {
            None => gathered.items.push(value),
            Some(key) if key.is_unknown() => gathered.unknowns.extend([key, value]),
            Some(key) => {
                let group = gathered.groups.entry(self.key(&key, at)?).or_default();
                if !written.groups && !group.is_empty() {
                    return Err(at.error("for: two elements have the same key; put ... after the value to group them"));
                }
                group.push(value);
            }
        }
        Ok(())
    }
}
