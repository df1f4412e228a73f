//! Expands `dynamic` blocks.

use super::budget::STEPS_PER_INSTANCE;
use super::evaluator::Evaluator;
use super::loops::pairs_or_unknown_pair;
use super::scope::{ExpandedBlock, Scope};
use crate::error::Result;
use crate::syntax::{Block, Expression};
use crate::value::Value;

impl Evaluator<'_> {
    /// The blocks of the type `name` that `block` stands for: itself, or those that it generates if it is `dynamic`.
    pub(super) fn expand_block(&mut self, block: &Block, name: &str, scope: &Scope) -> Result<Vec<ExpandedBlock>> {
        if block.name != "dynamic" {
            return Ok(vec![ExpandedBlock::new(block, scope.clone())]);
        }
        let contents = block.body.blocks_named("content", 0)?;
        let (Some(for_each), [content]) = (block.body.attribute("for_each"), contents.as_slice()) else {
            return Err(block.at.error("a dynamic block takes for_each and one content block"));
        };
        let iterator = block.body.attribute("iterator").map(Expression::unquoted).transpose()?;
        let iterator = iterator.and_then(|written| written.address()).unwrap_or_else(|| name.into());
        let (collection, is_sensitive) = self.track_sensitivity(|this| this.collection(for_each, scope))?;
        self.is_sensitive |= is_sensitive;
        if collection.is_unknown() {
            self.require_known(&collection, &for_each.at)?;
        }
        let pairs = pairs_or_unknown_pair(&collection).map_err(|cause| for_each.at.error_in("for_each", cause))?;
        self.budget.spend(STEPS_PER_INSTANCE * pairs.len(), &for_each.at)?;
        let mut generated = Vec::new();
        for (key, value) in pairs {
            let element = Value::object([("key".into(), key), ("value".into(), value)]);
            generated.push(ExpandedBlock::new(content, scope.with(&iterator, element, is_sensitive)));
        }
        Ok(generated)
    }
}
