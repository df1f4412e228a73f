//! Checks `validation` and `precondition` blocks.

use super::evaluator::Evaluator;
use super::scope::Scope;
use crate::error::{Class, Result};
use crate::syntax::Block;
use crate::value::Value;

impl Evaluator<'_> {
    /// Checks the `validation` blocks of a module's variables, which may refer to anything in it.
    pub(super) fn validate_variables(&mut self, module: usize) -> Result<()> {
        let config = self.config(module);
        for (address, block) in config.all("variable") {
            for rule in block.body.blocks_named("validation", 0)? {
                let subject = format!("{}{address}", self.modules[module].prefix);
                self.check_rule(&subject, &rule, &Scope::of(module))?;
            }
        }
        Ok(())
    }

    /// Fails if the rule's `condition` is known to be false.
    pub(super) fn check_rule(&mut self, subject: &str, rule: &Block, scope: &Scope) -> Result<()> {
        let Some(condition) = rule.body.attribute("condition") else { return Ok(()) };
        match self.track_sensitivity(|this| this.condition(condition, scope)) {
            Ok((Value::Bool(false), _)) => {}
            Err(error) if error.class != Class::Unavailable => return Err(error),
            _ => return Ok(()),
        }
        let message =
            rule.body.attribute("error_message").map(|it| self.track_sensitivity(|this| this.evaluate(it, scope)));
        let message = match message {
            // A message that was made from a sensitive value is left out.
            Some(Ok((Value::Text(text), false))) => format!(": {}", text.trim()),
            _ => String::new(),
        };
        Err(rule.at.error(format!("{subject} fails its {}{message}", rule.name)))
    }
}
