//! Where a conversion begins: evaluates each declaration the first time that it is needed.

use super::evaluator::Evaluator;
use super::scope::{ModuleId, Scope};
use crate::conversion::Conversion;
use crate::error::{Class, Location, Result};
use crate::syntax::{Block, Node};
use crate::value::{Origin, Value};

impl Evaluator<'_> {
    /// Converts the root module and all that it calls.
    pub fn convert(mut self) -> Result<Conversion> {
        self.gather_variables()?;
        self.check_skipped_modules()?;
        let converted = self.convert_module(ModuleId::ROOT);
        self.missing.unless_caused_by_missing(converted)?;
        if let Some(error) = self.missing.error(self.inputs.state_file.is_some()) {
            return Err(error);
        }
        self.check_provider_choice()?;
        // What no object needs deserves no warning, so the warnings are taken before that is evaluated.
        let mut warnings = self.warnings.take_messages();
        for module in self.modules.all_converted() {
            self.check_unused(module)?;
        }
        let state = if self.inputs.state_file.is_some() { Some(&mut self.state) } else { None };
        warnings.extend(self.supplied.check_unused(state)?);
        Ok(Conversion {
            resources: self.converted.resources,
            releases: self.converted.releases,
            addresses: self.converted.addresses,
            skipped: self.warnings.into_skipped(),
            warnings,
        })
    }

    /// Evaluates the variables and local values that no object needed. They may be missing or beyond this crate, but
    /// not wrong.
    fn check_unused(&mut self, module: ModuleId) -> Result<()> {
        let config = self.modules.config(module);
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
    pub(super) fn declared_value(&mut self, module: ModuleId, address: &str, at: &Location) -> Result<Value> {
        let config = self.modules.config(module);
        let block = config.require(address, at)?;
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
            _ => this.unconverted(module, this.modules.absolute_address(module, address), block, Origin::DataSource),
        })
    }

    /// Runs `work` the first time that `name` is asked for, and fails if it asks for itself.
    pub(super) fn evaluate_once(
        &mut self,
        module: ModuleId,
        name: &str,
        at: &Location,
        work: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let key = (module, name.to_owned());
        let evaluated = match self.evaluations.get(&key, at) {
            Some(evaluated) => evaluated,
            None => {
                self.evaluations.begin(key, self.modules.absolute_address(module, name));
                // An object may need the result later, and its warnings with it.
                let was_muted = self.warnings.set_muted(false);
                let mut evaluated = self.track_sensitivity(|this| this.nested(at, work));
                self.warnings.set_muted(was_muted);
                // `try` does not hide the failure of something that it refers to.
                if let Err(error) = &mut evaluated
                    && error.class == Class::Catchable
                {
                    error.class = Class::Invalid;
                }
                self.evaluations.finish(evaluated.clone());
                evaluated
            }
        };
        let (value, is_sensitive) = evaluated?;
        self.is_sensitive |= is_sensitive;
        Ok(value)
    }

    /// Converts what `depends_on` names.
    pub(super) fn convert_dependencies(&mut self, module: ModuleId, block: &Block) -> Result<()> {
        let Some(list) = block.body.attribute("depends_on") else { return Ok(()) };
        let Node::Tuple(items) = &*list.node else { return Err(list.at.error("depends_on must be a list")) };
        let config = self.modules.config(module);
        for item in items {
            let written = item.unquoted()?.address().ok_or_else(|| item.at.error("depends_on takes references"))?;
            let written = written.strip_prefix("resource.").unwrap_or(&written);
            // The address of the declaration, without any index or attribute after it.
            let length = if written.starts_with("data.") || written.starts_with("ephemeral.") { 3 } else { 2 };
            let address = written.split(['.', '[']).take(length).collect::<Vec<_>>().join(".");
            // Coming after something sensitive makes nothing sensitive.
            self.track_sensitivity(|this| match config.get(&address) {
                Some(call) if call.name == "module" => {
                    this.nested(&item.at, |this| this.convert_module_call(module, &address, call))
                }
                _ => this.declared_value(module, &address, &item.at).map(drop),
            })?;
        }
        Ok(())
    }
}
