//! `for`, in an expression and in a template.

use std::collections::BTreeMap;

use super::budget::BYTES_PER_STEP;
use super::evaluator::Evaluator;
use super::scope::Scope;
use crate::error::{Cause, Class, Location, Result};
use crate::syntax::{Expression, ForExpression, ForIntro};
use crate::value::{Origin, Value};

/// The keys and values of a collection. An unknown one gives one unknown pair, to show what else an iteration would
/// need.
pub(super) fn pairs_or_unknown_pair(collection: &Value) -> Result<Vec<(Value, Value)>, Cause> {
    match collection.if_unknown() {
        Some(unknown) => Ok(vec![(unknown.clone(), unknown)]),
        None => collection.pairs(),
    }
}

/// `scope` with the loop's names bound to one element.
fn iteration_scope(intro: &ForIntro, scope: &Scope, key: Value, value: Value) -> Scope {
    let with_value = scope.with(&intro.value_name, value, false);
    match &intro.key_name {
        Some(name) => with_value.with(name, key, false),
        None => with_value,
    }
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
        self.complete_block(collection, &expression.at)
    }

    /// Runs `body` for each element of the loop's collection. Returns that collection if it is unknown.
    pub(super) fn for_each_element(
        &mut self,
        intro: &ForIntro,
        scope: &Scope,
        body: &mut dyn FnMut(&mut Self, &Scope) -> Result<()>,
    ) -> Result<Option<Value>> {
        let collection = self.collection(&intro.collection, scope)?;
        let at = &intro.collection.at;
        let pairs = pairs_or_unknown_pair(&collection).map_err(|cause| at.error_in("for", cause))?;
        self.budget.spend(pairs.iter().map(|(key, _)| key.summary().size / BYTES_PER_STEP).sum(), at)?;
        for (key, value) in pairs {
            match body(self, &iteration_scope(intro, scope, key, value)) {
                // The collection may turn out to be empty.
                Err(error) if collection.is_unknown() && error.class < Class::Fatal => {}
                result => result?,
            }
        }
        Ok(collection.if_unknown())
    }

    pub(super) fn for_expression(&mut self, written: &ForExpression, scope: &Scope, at: &Location) -> Result<Value> {
        let mut gathered = Gathered::default();
        let unknown = self.for_each_element(&written.intro, scope, &mut |this, scope| {
            this.gather(written, scope, at, &mut gathered)
        })?;
        let Gathered { items, groups, mut unknowns } = gathered;
        if items.is_empty() && groups.is_empty() && unknown.is_none() {
            self.check_filter(written, scope, at)?;
        }
        let member = |mut group: Vec<Value>| if written.groups { Value::tuple(group) } else { group.swap_remove(0) };
        let result = match written.key {
            Some(_) => Value::object(groups.into_iter().map(|(key, group)| (key, member(group)))),
            None => Value::tuple(items),
        };
        if let Some(collection) = unknown {
            unknowns.insert(0, collection);
        }
        if unknowns.is_empty() {
            return Ok(result);
        }
        unknowns.push(result);
        self.unknown_from(&unknowns, at)
    }

    /// Tries the `if` without an element, as Terraform does first. So one that must fail does so for an empty
    /// collection too.
    fn check_filter(&mut self, written: &ForExpression, scope: &Scope, at: &Location) -> Result<()> {
        let Some(condition) = &written.condition else { return Ok(()) };
        let element = Value::missing(written.intro.value_name.clone(), Origin::Variable, at);
        let inner = iteration_scope(&written.intro, scope, element.clone(), element);
        match self.without_warnings(|this| this.track_sensitivity(|this| this.condition(condition, &inner))) {
            Err(error) if error.class != Class::Unavailable => Err(error),
            _ => Ok(()),
        }
    }

    /// Adds to `gathered` what the expression gives for the one element that `scope` binds.
    fn gather(&mut self, written: &ForExpression, scope: &Scope, at: &Location, gathered: &mut Gathered) -> Result<()> {
        match written.condition.as_ref().map(|condition| self.condition(condition, scope)).transpose()? {
            Some(Value::Bool(false)) => return Ok(()),
            Some(unknown @ Value::Unknown(_)) => {
                gathered.unknowns.push(unknown);
                for part in written.key.iter().chain([&written.value]) {
                    gathered.unknowns.extend(self.evaluate_if_possible(part, scope)?);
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
