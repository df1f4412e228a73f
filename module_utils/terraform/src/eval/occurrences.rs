//! Expands `dynamic` blocks.

use std::rc::Rc;

use super::evaluator::Evaluator;
use super::loops::pairs_or_probe;
use super::scope::Scope;
use crate::error::{Place, Result};
use crate::syntax::{Block, Body, Expression};
use crate::value::Value;

/// A block as written, or one that `dynamic` made.
#[derive(Clone)]
pub(super) struct Occurrence {
    pub at: Place,
    pub body: Rc<Body>,
    pub scope: Scope,
}

impl Evaluator<'_> {
    pub(super) fn occurrences(&mut self, block: &Block, name: &str, scope: &Scope) -> Result<Vec<Occurrence>> {
        if block.name != "dynamic" {
            return Ok(vec![Occurrence { at: block.at.clone(), body: block.body.clone(), scope: scope.clone() }]);
        }
        let contents = block.body.blocks_named("content", 0)?;
        let (Some(for_each), [content]) = (block.body.attribute("for_each"), contents.as_slice()) else {
            return Err(block.at.error("a dynamic block takes for_each and one content block"));
        };
        let iterator = block.body.attribute("iterator").map(Expression::unquoted).transpose()?;
        let iterator = iterator.and_then(|it| it.address()).unwrap_or_else(|| name.into());
        let (collection, is_sensitive) = self.track_sensitivity(|it| it.collection(for_each, scope))?;
        self.is_sensitive |= is_sensitive;
        if collection.is_unknown() {
            self.demand(&collection, &for_each.at)?;
        }
        let pairs = pairs_or_probe(&collection).map_err(|cause| for_each.at.error(format!("for_each: {cause}")))?;
        self.spend_steps(10 * pairs.len(), &for_each.at)?;
        let occurrence = |(key, value)| {
            let scope =
                scope.with(&iterator, Value::object([("key".into(), key), ("value".into(), value)]), is_sensitive);
            Occurrence { at: content.at.clone(), body: content.body.clone(), scope }
        };
        Ok(pairs.into_iter().map(occurrence).collect())
    }
}
