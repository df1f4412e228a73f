//! Evaluates `count`, `for_each` and OpenTofu's `enabled`.

use super::evaluator::Evaluator;
use super::expressions::Typing;
use super::instances::{Instances, Repetition};
use super::loops::pairs_or_probe;
use super::scope::Scope;
use crate::error::{Class, Place, Result};
use crate::syntax::{Block, Expression};
use crate::types::ValueType;
use crate::value::{SequenceKind, Value};

const MOST_INSTANCES: usize = 100_000;

impl Evaluator<'_> {
    pub(super) fn instances(&mut self, module: usize, block: &Block) -> Result<Instances<Scope>> {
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
        let enabled = match lifecycles.iter().find_map(|it| it.body.attribute("enabled")) {
            Some(enabled) => self.track_sensitivity(|this| this.condition(enabled, &scope))?.0,
            None => true.into(),
        };
        let each = if matches!(enabled, Value::Bool(false)) { Vec::new() } else { vec![(None, scope)] };
        Ok(Instances { repetition: Repetition::Single, each, unknown: enabled.if_unknown() })
    }

    fn counted(&mut self, count: &Expression, scope: &Scope) -> Result<Instances<Scope>> {
        let invalid = |cause| count.at.error(format!("count: {cause}"));
        let value = self.track_sensitivity(|this| this.evaluate_as(Typing::Converted, count, scope))?.0;
        let number = if value.is_unknown() { 1 } else { value.integer().map_err(invalid)? };
        let number = usize::try_from(number).map_err(|_| invalid("it is negative".into()))?;
        check_number(number, &count.at)?;
        self.spend_steps(number, &count.at)?;
        let bind = |index: usize| scope.with("count", Value::object([("index".into(), index.into())]), false);
        let each = (0..number).map(|index| (Some(index.into()), bind(index))).collect();
        Ok(Instances { repetition: Repetition::Count, each, unknown: value.if_unknown() })
    }

    fn keyed(&mut self, for_each: &Expression, scope: &Scope) -> Result<Instances<Scope>> {
        let (mut collection, is_sensitive) = self.track_sensitivity(|this| this.collection(for_each, scope))?;
        // Terraform takes no list here, so one from the state or from `values` was a set.
        if collection.sequence_kind().is_some() && collection.summary().is_loosely_typed {
            collection = ValueType::Set(ValueType::Text.into()).convert(&collection).unwrap_or(collection);
        }
        let invalid = || for_each.at.error(format!("for_each: {}", collection.expected("a map or a set of strings")));
        let pairs = pairs_or_probe(&collection).map_err(|_| invalid())?;
        if matches!(collection.sequence_kind(), Some(SequenceKind::List | SequenceKind::Tuple))
            || pairs.iter().any(|(key, _)| !matches!(key, Value::Text(_) | Value::Unknown(_)))
        {
            return Err(invalid());
        }
        check_number(pairs.len(), &for_each.at)?;
        pairs.iter().try_for_each(|(key, _)| self.spend_steps_on(key, &for_each.at))?;
        let bind = |(key, value): (Value, Value)| {
            let each = Value::object([("key".into(), key.clone()), ("value".into(), value)]);
            (Some(key).filter(|key| !key.is_unknown()), scope.with("each", each, is_sensitive))
        };
        let each = pairs.into_iter().map(bind).collect();
        Ok(Instances { repetition: Repetition::ForEach, each, unknown: collection.if_unknown() })
    }
}

fn check_number(instances: usize, at: &Place) -> Result<()> {
    if instances > MOST_INSTANCES {
        return Err(at.error_of_class(Class::Fatal, format!("there are more than {MOST_INSTANCES} instances")));
    }
    Ok(())
}
