//! Bounds on the time, the depth and the memory that a configuration may take.

use super::evaluator::Evaluator;
use crate::error::{Class, Place, Result};
use crate::stack::with_stack;
use crate::value::{DEEPEST_VALUE, LARGEST_VALUE, Value};

/// The steps that a conversion may take. One is an expression, or this many bytes that are read or made.
const MOST_STEPS: usize = 20_000_000;
pub(super) const BYTES_PER_STEP: usize = 32;
const DEEPEST_EVALUATION: usize = 20_000;

impl Evaluator<'_> {
    /// Runs `work` one level deeper in the recursion.
    pub(super) fn nested<T>(&mut self, at: &Place, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.spend_steps(1, at)?;
        if self.depth >= DEEPEST_EVALUATION {
            return Err(at.error_of_class(Class::Fatal, "references are nested too deeply"));
        }
        self.depth += 1;
        let result = with_stack(|| work(self));
        self.depth -= 1;
        result
    }

    pub(super) fn spend_steps(&mut self, steps: usize, at: &Place) -> Result<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MOST_STEPS {
            return Err(
                at.error_of_class(Class::Fatal, format!("the configuration takes more than {MOST_STEPS} steps"))
            );
        }
        Ok(())
    }

    /// Pays for walking the whole of `value`.
    pub(super) fn spend_steps_on(&mut self, value: &Value, at: &Place) -> Result<()> {
        self.spend_steps(value.summary().size / BYTES_PER_STEP, at)
    }
}

pub(super) fn within_limits(value: Value, at: &Place) -> Result<Value> {
    let summary = value.summary();
    if summary.size > LARGEST_VALUE || summary.depth > DEEPEST_VALUE {
        return Err(at.error_of_class(Class::Fatal, "the value is too large or too deeply nested"));
    }
    Ok(value)
}
