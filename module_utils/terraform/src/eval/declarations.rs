//! Evaluates each declaration the first time that it is needed, and finds cycles among them.

use super::evaluator::{Evaluator, Progress};
use super::scope::Scope;
use crate::conversion::Conversion;
use crate::error::{Class, Place, Result};
use crate::syntax::{Block, Node};
use crate::value::{Origin, Value};

impl Evaluator<'_> {
    /// Converts the root module and all that it calls.
    pub fn convert(mut self) -> Result<Conversion> {
        self.gather_variables()?;
        self.check_skipped_modules()?;
        let converted = self.convert_module(0);
        self.unless_missing(converted)?;
        if let Some(error) = self.missing.error(self.inputs.state_file.is_some()) {
            return Err(error);
        }
        self.check_provider_choice()?;
        let warnings = std::mem::take(&mut self.conversion.warnings);
        for module in 0..self.modules.len() {
            if self.converted_modules.contains(&module) {
                self.check_unused(module)?;
            }
        }
        // What no object needs deserves no warning.
        self.conversion.warnings = warnings;
        let state = self.inputs.state_file.is_some().then_some(&mut self.state);
        self.conversion.warnings.extend(self.supplied.check_unused(state)?);
        Ok(self.conversion)
    }

    /// What no object needs may be missing or beyond this crate, but not wrong.
    fn check_unused(&mut self, module: usize) -> Result<()> {
        let config = self.config(module);
        for (block_type, least_reported) in [("variable", Class::Invalid), ("local", Class::Fatal)] {
            for (address, block) in config.all(block_type) {
                if let Err(error) = self.declared_value(module, address, &block.at)
                    && error.class >= least_reported
                {
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    /// The value of what `module` declares at `address`.
    pub(super) fn declared_value(&mut self, module: usize, address: &str, at: &Place) -> Result<Value> {
        let config = self.config(module);
        let block = config.get(address).ok_or_else(|| config.undeclared(address, at))?;
        self.evaluate_once(module, address, at, |this| match block.name.as_str() {
            "variable" => this.variable(module, address, block),
            "resource" => this.resource(module, address, block),
            "module" => this.all_outputs(module, address, block),
            "local" | "output" => {
                this.convert_dependencies(module, block)?;
                this.is_sensitive = this.flag(block, "sensitive")?.unwrap_or(false);
                let value = block.body.attribute("value").ok_or_else(|| block.at.error("value is required"))?;
                this.evaluate(value, &Scope::of(module))
            }
            _ => this.foreign(module, format!("{}{address}", this.modules[module].prefix), block, Origin::DataSource),
        })
    }

    /// Runs `work` the first time that `name` is asked for, and fails if it asks for itself.
    pub(super) fn evaluate_once(
        &mut self,
        module: usize,
        name: &str,
        at: &Place,
        work: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let key = (module, name.to_owned());
        let address = |this: &Self| format!("{}{name}", this.modules[module].prefix);
        let result = match self.progress.get(&key) {
            Some(Progress::Done(result)) => result.clone(),
            Some(Progress::InProgress) => {
                let address = address(self);
                let start = self.in_progress.iter().rposition(|it| *it == address).unwrap_or(0);
                let path = self.in_progress[start..].join(" -> ");
                return Err(at.error_of_class(Class::Fatal, format!("there is a cycle: {path} -> {address}")));
            }
            None => {
                self.progress.insert(key.clone(), Progress::InProgress);
                self.in_progress.push(address(self));
                // An object may need the result later, and its warnings with it.
                let was_quiet = std::mem::take(&mut self.is_quiet);
                // `try` does not hide the failure of something that it refers to.
                let result = self.track_sensitivity(|this| this.nested(at, work)).map_err(|error| match error.class {
                    Class::Catchable => error.at_least(Class::Invalid),
                    _ => error,
                });
                self.is_quiet = was_quiet;
                self.in_progress.pop();
                self.progress.insert(key, Progress::Done(result.clone()));
                result
            }
        };
        let (value, is_sensitive) = result?;
        self.is_sensitive |= is_sensitive;
        Ok(value)
    }

    /// Converts what `depends_on` names.
    pub(super) fn convert_dependencies(&mut self, module: usize, block: &Block) -> Result<()> {
        let Some(list) = block.body.attribute("depends_on") else { return Ok(()) };
        let Node::Tuple(items) = &*list.node else { return Err(list.at.error("depends_on must be a list")) };
        let config = self.config(module);
        for item in items {
            let written = item.unquoted()?.address().ok_or_else(|| item.at.error("depends_on takes references"))?;
            let written = written.strip_prefix("resource.").unwrap_or(&written);
            // The address of the declaration, without any index or attribute after it.
            let length = if written.starts_with("data.") || written.starts_with("ephemeral.") { 3 } else { 2 };
            let address = written.split(['.', '[']).take(length).collect::<Vec<_>>().join(".");
            self.track_sensitivity(|this| match config.get(&address) {
                Some(call) if call.name == "module" => {
                    this.nested(&item.at, |it| it.convert_module_call(module, &address, call))
                }
                _ => this.declared_value(module, &address, &item.at).map(drop),
            })?;
        }
        Ok(())
    }
}
