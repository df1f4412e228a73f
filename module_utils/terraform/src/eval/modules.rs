//! Module calls: their instances, their resources and their outputs.

use std::rc::Rc;

use super::evaluator::Evaluator;
use super::instances::{Instances, Repetition};
use super::module_instance::{Caller, ModuleInstance};
use super::scope::Scope;
use crate::config::Config;
use crate::error::{Class, Place, Result};
use crate::path_text::clean;
use crate::syntax::{Accessor, Block};
use crate::value::{Entries, Value};

const DEEPEST_MODULE: usize = 32;
const CALL_ARGUMENTS: &[&str] = &["source", "version", "count", "for_each", "providers", "depends_on"];

impl Evaluator<'_> {
    /// Converts every resource of a module and of those that it calls.
    pub(super) fn convert_module(&mut self, module: usize) -> Result<()> {
        if self.converted_modules.contains(&module) {
            return Ok(());
        }
        let config = self.modules[module].config.clone();
        self.note_declared_providers(module)?;
        self.validate_variables(module)?;
        // A namespace is often named without a reference, and must still come first.
        let mut resources: Vec<_> = config.all("resource").collect();
        resources.sort_by_key(|(address, _)| !address.starts_with("kubernetes_namespace"));
        for (address, block) in resources {
            self.declared_value(module, address, &block.at)?;
        }
        for (address, block) in config.all("module") {
            self.convert_module_call(module, address, block)?;
        }
        self.converted_modules.insert(module);
        Ok(())
    }

    pub(super) fn convert_module_call(&mut self, module: usize, address: &str, block: &Block) -> Result<()> {
        match self.module_instances(module, address, block)? {
            Some(children) => children.each.iter().try_for_each(|(_, child)| self.convert_module(*child)),
            None => Ok(()),
        }
    }

    /// The instances of a module call; none if its source is not a local folder.
    fn module_instances(
        &mut self,
        module: usize,
        address: &str,
        block: &Block,
    ) -> Result<Option<Rc<Instances<usize>>>> {
        // Under a name of its own: the address itself stands for all the outputs, which need the instances first.
        self.evaluate_once(module, &format!("{address} (instances)"), &block.at, |this| {
            this.instantiate_module(module, address, block).map(|()| Value::Null)
        })?;
        Ok(self.calls.get(&(module, address.into())).cloned())
    }

    fn instantiate_module(&mut self, module: usize, address: &str, block: &Block) -> Result<()> {
        let parent = self.modules[module].clone();
        let source = block.body.attribute("source").ok_or_else(|| block.at.error("source is required"))?;
        let source = self.evaluate_known(source, &Scope::of(module))?.text().map_err(|cause| source.at.error(cause))?;
        if !matches!(source.split('/').next(), Some("." | "..")) {
            let reason = "its source is not a local folder, so any objects in it are left out";
            self.skip(&format!("{}{address}", parent.prefix), reason, &block.at);
            return Ok(());
        }
        if parent.depth >= DEEPEST_MODULE {
            return Err(block.at.error_of_class(Class::Fatal, "modules are nested too deeply; does one call itself?"));
        }
        let folder = clean(&format!("{}/{source}", parent.folder));
        let config = match self.configs.get(&folder) {
            Some(config) => config.clone(),
            None => Config::of_folder(self.files, &folder).map_err(|error| block.at.error(error))?.into(),
        };
        self.configs.insert(folder.clone(), Rc::clone(&config));
        for (name, argument) in
            block.body.attributes.iter().filter(|(name, _)| !CALL_ARGUMENTS.contains(&name.as_str()))
        {
            let variable = format!("var.{name}");
            config.get(&variable).ok_or_else(|| config.undeclared(&variable, &argument.at))?;
        }
        self.convert_dependencies(module, block)?;
        let children = self.instances(module, block)?.map(|key, scope| {
            let prefix = format!("{}{address}{key}.", parent.prefix);
            self.spend_steps(100 + prefix.len() + 10 * config.len(), &block.at)?;
            let caller = Some(Caller { module, block: block.clone(), scope: scope.clone() });
            let (config, folder) = (config.clone(), folder.clone());
            self.modules.push(ModuleInstance { config, folder, prefix, caller, depth: parent.depth + 1 }.into());
            Ok(self.modules.len() - 1)
        })?;
        self.calls.insert((module, address.into()), children.into());
        Ok(())
    }

    /// Evaluates only the output that is named, so that two modules can feed each other.
    pub(super) fn module_reference(
        &mut self,
        module: usize,
        address: &str,
        accessors: &[Accessor],
        scope: &Scope,
        at: &Place,
    ) -> Result<Value> {
        let config = self.modules[module].config.clone();
        let block = config.get(address).ok_or_else(|| config.undeclared(address, at))?;
        if let Some(children) = self.module_instances(module, address, block)? {
            let is_repeated = children.repetition != Repetition::Single;
            let (key, rest) = match accessors {
                [Accessor::Index(key), rest @ ..] if is_repeated => (Some(self.evaluate(key, scope)?), rest),
                [Accessor::LegacyIndex(index), rest @ ..] if is_repeated => (Some((*index).into()), rest),
                _ => (None, accessors),
            };
            let found = children.each.binary_search_by(|(own, _)| match (own, &key) {
                (Some(own), Some(key)) => own.order(key),
                _ => own.is_some().cmp(&key.is_some()),
            });
            if let (Ok(position), [Accessor::Attribute(name), rest @ ..]) = (found, rest) {
                let (child, output) = (children.each[position].1, format!("output.{name}"));
                if self.modules[child].config.get(&output).is_none() {
                    return Err(at.error(format!("{address} has no output {name}")));
                }
                let value = self.declared_value(child, &output, at)?;
                return self.traverse(value, rest, scope, at);
            }
        }
        let whole = self.declared_value(module, address, at)?;
        self.traverse(whole, accessors, scope, at)
    }

    pub(super) fn all_outputs(&mut self, module: usize, address: &str, block: &Block) -> Result<Value> {
        let Some(children) = self.module_instances(module, address, block)? else {
            let address = format!("{}{address}", self.modules[module].prefix);
            return Ok(self.unknown(address, "comes from a module that is not local", &block.at));
        };
        let outputs = children.map(|_, child| {
            let config = self.modules[*child].config.clone();
            let output = |(address, it): (&str, &Block)| {
                Ok((it.labels[0].clone(), self.declared_value(*child, address, &it.at)?))
            };
            config.all("output").map(output).collect::<Result<Entries>>().map(Value::object)
        })?;
        Ok(outputs.into_value())
    }
}
