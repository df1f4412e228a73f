//! Checks `validation` and `precondition` blocks.

use super::evaluator::Evaluator;
use super::scope::{ModuleId, Scope};
use crate::error::{Class, Result};
use crate::syntax::Block;
use crate::value::Value;

impl Evaluator<'_> {
    /// Checks the `validation` blocks of a module's variables, which may refer to anything in it.
    pub(super) fn validate_variables(&mut self, module: ModuleId) -> Result<()> {
        let config = self.modules.config(module);
        for (address, block) in config.all("variable") {
            for rule in block.body.blocks_named("validation", 0)? {
                let subject = self.modules.absolute_address(module, address);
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
            // The condition holds, or only an apply could tell.
            _ => return Ok(()),
        }
        let mut message = String::new();
        if let Some(expression) = rule.body.attribute("error_message")
            && let Ok((Value::String(text), is_sensitive)) =
                self.track_sensitivity(|this| this.evaluate(expression, scope))
            && !is_sensitive
        {
            message = format!(": {}", text.trim());
        }
        Err(rule.at.error(format!("{subject} fails its {}{message}", rule.name)))
    }
}
