//! Module calls: their instances and their resources.

use std::rc::Rc;

use super::evaluator::Evaluator;
use super::instances::{Instances, Repetition};
use super::module_instance::{Caller, ModuleInstance};
use super::module_sources::Source;
use super::scope::Scope;
use crate::error::Result;
use crate::syntax::Block;
use crate::value::Value;

const CALL_ARGUMENTS: &[&str] = &["source", "version", "count", "for_each", "providers", "depends_on", "lifecycle"];

impl Evaluator<'_> {
    /// Converts every resource of a module and of those that it calls.
    pub(super) fn convert_module(&mut self, module: usize) -> Result<()> {
        if self.converted_modules.contains(&module) {
            return Ok(());
        }
        let config = self.config(module);
        self.note_declared_providers(module)?;
        let validated = self.validate_variables(module);
        self.unless_missing(validated)?;
        // A namespace is often named without a reference, and must still come first.
        let mut resources: Vec<_> = config.all("resource").collect();
        resources.sort_by_key(|(address, _)| !address.starts_with("kubernetes_namespace"));
        for (address, block) in resources {
            let converted = self.convert_resource(module, address, block);
            self.unless_missing(converted)?;
        }
        for (address, block) in config.all("module") {
            let converted = self.convert_module_call(module, address, block);
            self.unless_missing(converted)?;
        }
        self.converted_modules.insert(module);
        Ok(())
    }

    pub(super) fn convert_module_call(&mut self, module: usize, address: &str, block: &Block) -> Result<()> {
        let parent = self.modules[module].clone();
        let whole_address = format!("{}{address}", parent.prefix);
        let folder = match self.source(&parent.folder, block, &Scope::of(module))? {
            Source::Skipped => {
                self.skip(&whole_address, "skip_modules names it", &block.at);
                return Ok(());
            }
            // That of a cloud's network, say, is read only as far as an object needs its outputs.
            Source::Installed(folder) if !self.holds_objects(&folder)? => {
                self.skip(&whole_address, "all its resources belong to other providers", &block.at);
                return Ok(());
            }
            Source::Local(folder) | Source::Installed(folder) => folder,
        };
        let Some(children) = self.module_instances(module, address, block)? else { return Ok(()) };
        if let Some(unknown) = &children.unknown {
            if !self.holds_objects(&folder)? {
                self.skip(&whole_address, "all its resources belong to other providers", &block.at);
                return Ok(());
            }
            self.demand(unknown, &block.at)?;
            // Without its keys, what else it needs has no address.
            if children.repetition == Repetition::ForEach {
                return Ok(());
            }
        }
        children.each.iter().try_for_each(|(_, child)| self.convert_module(*child))
    }

    /// The instances of a module call; none if it is skipped.
    pub(super) fn module_instances(
        &mut self,
        module: usize,
        address: &str,
        block: &Block,
    ) -> Result<Option<Rc<Instances<usize>>>> {
        // Under a name of its own: the address itself stands for all the outputs, which need the instances first.
        self.evaluate_once(module, &format!("{address} (instances)"), &block.at, |this| {
            this.instantiate_module(module, address, block).map(|()| Value::Bool(true))
        })?;
        Ok(self.calls.get(&(module, address.into())).cloned())
    }

    fn instantiate_module(&mut self, module: usize, address: &str, block: &Block) -> Result<()> {
        let parent = self.modules[module].clone();
        let (Source::Local(folder) | Source::Installed(folder)) =
            self.source(&parent.folder, block, &Scope::of(module))?
        else {
            return Ok(());
        };
        for (name, argument) in
            block.body.attributes.iter().filter(|(name, _)| !CALL_ARGUMENTS.contains(&name.as_str()))
        {
            let variable = format!("var.{name}");
            folder.config.get(&variable).ok_or_else(|| folder.config.undeclared(&variable, &argument.at))?;
        }
        self.convert_dependencies(module, block)?;
        let children = self.instances(module, block)?.map(|key, scope| {
            let prefix = format!("{}{address}{key}.", parent.prefix);
            self.spend_steps(100 + prefix.len() + 10 * folder.config.len(), &block.at)?;
            let caller = Some(Caller { module, block: block.clone(), scope: scope.clone() });
            self.modules.push(ModuleInstance { folder: folder.clone(), prefix, caller }.into());
            Ok(self.modules.len() - 1)
        })?;
        self.calls.insert((module, address.into()), children.into());
        Ok(())
    }
}
