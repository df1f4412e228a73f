//! Module calls: their instances and their resources.

use std::rc::Rc;

use super::evaluator::Evaluator;
use super::instances::{Instances, Repetition};
use super::module_sources::ModuleSource;
use super::module_table::{Caller, ModuleInstance};
use super::scope::{ModuleId, Scope};
use crate::error::Result;
use crate::syntax::Block;
use crate::value::Value;

/// The arguments of a `module` block that set no variable.
const CALL_ARGUMENTS: &[&str] = &["source", "version", "count", "for_each", "providers", "depends_on", "lifecycle"];

impl Evaluator<'_> {
    /// Converts every resource of a module and of those that it calls.
    pub(super) fn convert_module(&mut self, module: ModuleId) -> Result<()> {
        if self.modules.is_converted(module) {
            return Ok(());
        }
        let config = self.modules.config(module);
        self.note_declared_providers(module)?;
        let validated = self.validate_variables(module);
        self.missing.unless_caused_by_missing(validated)?;
        // A namespace is often named without a reference, and must still come first.
        let mut resources: Vec<_> = config.all("resource").collect();
        resources.sort_by_key(|(address, _)| !address.starts_with("kubernetes_namespace"));
        for (address, block) in resources {
            let converted = self.convert_resource(module, address, block);
            self.missing.unless_caused_by_missing(converted)?;
        }
        for (address, block) in config.all("module") {
            let converted = self.convert_module_call(module, address, block);
            self.missing.unless_caused_by_missing(converted)?;
        }
        self.modules.note_converted(module);
        Ok(())
    }

    pub(super) fn convert_module_call(&mut self, module: ModuleId, address: &str, block: &Block) -> Result<()> {
        let parent = self.modules[module].clone();
        let whole_address = format!("{}{address}", parent.prefix);
        let folder = match self.source(&parent.folder, block, &Scope::of(module))? {
            ModuleSource::Skipped => {
                self.warnings.add_skipped(&whole_address, "skip_modules names it", &block.at);
                return Ok(());
            }
            // Such a module, as for a cloud's network, is read only as far as an object needs its outputs.
            ModuleSource::Installed(folder) if !self.holds_objects(&folder)? => {
                self.warnings.add_skipped(&whole_address, "all its resources belong to other providers", &block.at);
                return Ok(());
            }
            ModuleSource::Local(folder) | ModuleSource::Installed(folder) => folder,
        };
        let Some(children) = self.module_instances(module, address, block)? else { return Ok(()) };
        if let Some(unknown) = &children.unknown {
            if !self.holds_objects(&folder)? {
                self.warnings.add_skipped(&whole_address, "all its resources belong to other providers", &block.at);
                return Ok(());
            }
            self.require_known(unknown, &block.at)?;
            // Without the keys, whatever else the instances need has no address to be supplied under.
            if children.repetition == Repetition::ForEach {
                return Ok(());
            }
        }
        for (_, child) in &children.each {
            self.convert_module(*child)?;
        }
        Ok(())
    }

    /// The instances of a module call; none if it is skipped.
    pub(super) fn module_instances(
        &mut self,
        module: ModuleId,
        address: &str,
        block: &Block,
    ) -> Result<Option<Rc<Instances<ModuleId>>>> {
        // Under a name of its own: the address itself stands for all the outputs, which need the instances first.
        self.evaluate_once(module, &format!("{address} (instances)"), &block.at, |this| {
            this.instantiate_module(module, address, block).map(|()| Value::Bool(true))
        })?;
        Ok(self.modules.instances_of_call(module, address))
    }

    fn instantiate_module(&mut self, module: ModuleId, address: &str, block: &Block) -> Result<()> {
        let parent = self.modules[module].clone();
        let (ModuleSource::Local(folder) | ModuleSource::Installed(folder)) =
            self.source(&parent.folder, block, &Scope::of(module))?
        else {
            return Ok(());
        };
        for (name, argument) in &block.body.attributes {
            if !CALL_ARGUMENTS.contains(&name.as_str()) {
                folder.config.require(&format!("var.{name}"), &argument.at)?;
            }
        }
        self.convert_dependencies(module, block)?;
        let children = self.instances(module, block)?.map(|key, scope| {
            let prefix = format!("{}{address}{key}.", parent.prefix);
            // Each instance keeps its address, and may come to keep the value of each declaration.
            self.budget.spend(100 + prefix.len() + 10 * folder.config.len(), &block.at)?;
            let caller = Some(Caller { module, block: block.clone(), scope: scope.clone() });
            Ok(self.modules.add_instance(ModuleInstance { folder: folder.clone(), prefix, caller }))
        })?;
        self.modules.add_call(module, address, children);
        Ok(())
    }
}
