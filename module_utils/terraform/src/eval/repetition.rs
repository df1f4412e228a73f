//! Evaluates `count`, `for_each` and OpenTofu's `enabled`.

use super::evaluator::Evaluator;
use super::expressions::Typing;
use super::instances::{Instances, Repetition};
use super::loops::pairs_or_unknown_pair;
use super::scope::{ModuleId, Scope};
use crate::error::{Class, Location, Result};
use crate::syntax::{Block, Expression};
use crate::types::ValueType;
use crate::value::{SequenceKind, Value};

const MAX_INSTANCES: usize = 100_000;

impl Evaluator<'_> {
    /// The instances of a resource or a module call, each with the scope that has its `count` or `each`.
    pub(super) fn instances(&mut self, module: ModuleId, block: &Block) -> Result<Instances<Scope>> {
        let scope = Scope::of(module);
        match (block.body.attribute("count"), block.body.attribute("for_each")) {
            (None, None) => self.single(block, scope),
            (Some(_), Some(_)) => Err(block.at.error("count and for_each exclude each other")),
            (Some(count), None) => self.counted(count, &scope),
            (None, Some(for_each)) => self.keyed(for_each, &scope),
        }
    }

    fn single(&mut self, block: &Block, scope: Scope) -> Result<Instances<Scope>> {
        let lifecycles = block.body.blocks_named("lifecycle", 0)?;
        let enabled = match lifecycles.iter().find_map(|lifecycle| lifecycle.body.attribute("enabled")) {
            Some(enabled) => {
                let (enabled, _) = self.track_sensitivity(|this| this.condition(enabled, &scope))?;
                enabled
            }
            None => true.into(),
        };
        let each = if matches!(enabled, Value::Bool(false)) { Vec::new() } else { vec![(None, scope)] };
        Ok(Instances { repetition: Repetition::Single, each, unknown: enabled.if_unknown() })
    }

    fn counted(&mut self, count: &Expression, scope: &Scope) -> Result<Instances<Scope>> {
        let invalid = |cause| count.at.error_in("count", cause);
        let (value, _) = self.track_sensitivity(|this| this.evaluate_as(Typing::Converted, count, scope))?;
        let number = if value.is_unknown() { 1 } else { value.integer().map_err(invalid)? };
        let number = usize::try_from(number).map_err(|_| invalid("it is negative".into()))?;
        check_instance_count(number, &count.at)?;
        self.budget.spend(number, &count.at)?;
        let bind = |index: usize| scope.with("count", Value::object([("index".into(), index.into())]), false);
        let each = (0..number).map(|index| (Some(index.into()), bind(index))).collect();
        Ok(Instances { repetition: Repetition::Count, each, unknown: value.if_unknown() })
    }

    fn keyed(&mut self, for_each: &Expression, scope: &Scope) -> Result<Instances<Scope>> {
        let (mut collection, is_sensitive) = self.track_sensitivity(|this| this.collection(for_each, scope))?;
        // Terraform takes no list here, so one from the state or from `values` was a set.
        if collection.sequence_kind().is_some() && collection.summary().is_loosely_typed {
            collection = ValueType::Set(ValueType::String.into()).convert(&collection).unwrap_or(collection);
        }
        let invalid = || for_each.at.error(format!("for_each: {}", collection.expected("a map or a set of strings")));
        let pairs = pairs_or_unknown_pair(&collection).map_err(|_| invalid())?;
        if matches!(collection.sequence_kind(), Some(SequenceKind::List | SequenceKind::Tuple))
            || pairs.iter().any(|(key, _)| !matches!(key, Value::String(_) | Value::Unknown(_)))
        {
            return Err(invalid());
        }
        check_instance_count(pairs.len(), &for_each.at)?;
        let mut each = Vec::new();
        for (key, value) in pairs {
            self.budget.spend_on(&key, &for_each.at)?;
            let element = Value::object([("key".into(), key.clone()), ("value".into(), value)]);
            let key = if key.is_unknown() { None } else { Some(key) };
            each.push((key, scope.with("each", element, is_sensitive)));
        }
        Ok(Instances { repetition: Repetition::ForEach, each, unknown: collection.if_unknown() })
    }
}

fn check_instance_count(instances: usize, at: &Location) -> Result<()> {
    if instances > MAX_INSTANCES {
        return Err(at.error_of_class(Class::Fatal, format!("there are more than {MAX_INSTANCES} instances")));
    }
    Ok(())
}
