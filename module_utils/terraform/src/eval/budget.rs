//! Bounds on the time, the depth and the memory that a configuration may take.

use crate::error::{Class, Location, Result};
use crate::value::{MAX_VALUE_DEPTH, MAX_VALUE_SIZE, Value};

/// The steps that a conversion may take. One step is about the work of evaluating one expression.
const MAX_STEPS: usize = 20_000_000;
/// Reading or making this many bytes counts as one step.
pub(super) const BYTES_PER_STEP: usize = 32;
/// Making an instance of a block, or one attribute of it, costs about as much as this many expressions.
pub(super) const STEPS_PER_INSTANCE: usize = 10;
const MAX_EVALUATION_DEPTH: usize = 20_000;
/// Terraform's own limit on templates that render each other.
const MAX_TEMPLATE_DEPTH: usize = 1024;

/// What a conversion has used so far. Steps are counted, and not seconds, so that a configuration fails on every
/// machine or on none.
#[derive(Default)]
pub(super) struct Budget {
    steps: usize,
    depth: usize,
    template_depth: usize,
}

impl Budget {
    pub fn spend(&mut self, steps: usize, at: &Location) -> Result<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MAX_STEPS {
            return Err(at.error_of_class(Class::Fatal, format!("the configuration takes more than {MAX_STEPS} steps")));
        }
        Ok(())
    }

    /// Pays for walking the whole of `value`.
    pub fn spend_on(&mut self, value: &Value, at: &Location) -> Result<()> {
        self.spend(value.summary().size / BYTES_PER_STEP, at)
    }

    /// Goes one level deeper in the recursion. Unless that fails, [`Self::leave`] must follow.
    pub fn enter(&mut self, at: &Location) -> Result<()> {
        self.spend(1, at)?;
        if self.depth >= MAX_EVALUATION_DEPTH {
            return Err(at.error_of_class(Class::Fatal, "references are nested too deeply"));
        }
        self.depth += 1;
        Ok(())
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Begins to render a template that a function was given. Unless that fails, [`Self::leave_template`] must follow.
    pub fn enter_template(&mut self, at: &Location) -> Result<()> {
        if self.template_depth >= MAX_TEMPLATE_DEPTH {
            return Err(at.error_of_class(Class::Fatal, "templates are nested too deeply"));
        }
        self.template_depth += 1;
        Ok(())
    }

    pub fn leave_template(&mut self) {
        self.template_depth -= 1;
    }
}

/// `value`, unless it is too large or too deep to be walked.
pub(super) fn within_limits(value: Value, at: &Location) -> Result<Value> {
    let summary = value.summary();
    if summary.size > MAX_VALUE_SIZE || summary.depth > MAX_VALUE_DEPTH {
        return Err(at.error_of_class(Class::Fatal, "the value is too large or too deeply nested"));
    }
    Ok(value)
}
