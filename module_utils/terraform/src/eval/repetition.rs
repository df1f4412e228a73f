//! Evaluates `count` and `for_each`.

use super::evaluator::Evaluator;
use super::instances::{Instances, Repetition};
use super::scope::Scope;
use crate::error::{Class, Result};
use crate::syntax::Block;
use crate::value::{SequenceKind, Value};

const MOST_INSTANCES: usize = 100_000;

impl Evaluator<'_> {
    pub(super) fn instances(&mut self, module: usize, block: &Block) -> Result<Instances<Scope>> {
        let scope = Scope::of(module);
        let too_many =
            || block.at.error_of_class(Class::Fatal, format!("there are more than {MOST_INSTANCES} instances"));
        match (block.body.attribute("count"), block.body.attribute("for_each")) {
            (None, None) => Ok(Instances { repetition: Repetition::Single, each: vec![(None, scope)] }),
            (Some(_), Some(_)) => Err(block.at.error("count and for_each exclude each other")),
            (Some(count), None) => {
                let invalid = |cause| count.at.error(format!("count: {cause}"));
                let number =
                    self.track_sensitivity(|this| this.evaluate_known(count, &scope))?.0.integer().map_err(invalid)?;
                let number = usize::try_from(number).map_err(|_| invalid("it is negative".into()))?;
                if number > MOST_INSTANCES {
                    return Err(too_many());
                }
                self.spend_steps(number, &count.at)?;
                let bind = |index: usize| scope.with("count", Value::object([("index".into(), index.into())]), false);
                let each = (0..number).map(|index| (Some(index.into()), bind(index))).collect();
                Ok(Instances { repetition: Repetition::Count, each })
            }
            (None, Some(for_each)) => {
                let (collection, is_sensitive) =
                    self.track_sensitivity(|this| this.evaluate_known(for_each, &scope))?;
                let invalid =
                    || for_each.at.error(format!("for_each: {}", collection.expected("a map or a set of strings")));
                let pairs = collection.pairs().map_err(|_| invalid())?;
                if matches!(collection.sequence_kind(), Some(SequenceKind::List | SequenceKind::Tuple))
                    || pairs.iter().any(|(key, _)| !matches!(key, Value::Text(_)))
                {
                    return Err(invalid());
                }
                if pairs.len() > MOST_INSTANCES {
                    return Err(too_many());
                }
                pairs.iter().try_for_each(|(key, _)| self.spend_steps_on(key, &for_each.at))?;
                let bind = |(key, value): (Value, Value)| {
                    let each = Value::object([("key".into(), key.clone()), ("value".into(), value)]);
                    (Some(key), scope.with("each", each, is_sensitive))
                };
                Ok(Instances { repetition: Repetition::ForEach, each: pairs.into_iter().map(bind).collect() })
            }
        }
    }
}
