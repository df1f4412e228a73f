//! What a reference to a module call gives.

use super::evaluator::Evaluator;
use super::instances::Repetition;
use super::scope::{ModuleId, Scope};
use crate::error::{Location, Result};
use crate::syntax::{Accessor, Block};
use crate::value::{Origin, Value};

impl Evaluator<'_> {
    /// The value of a reference to the module call at `address`. Only the output that it names is evaluated, so that
    /// two modules can feed each other.
    pub(super) fn module_reference(
        &mut self,
        module: ModuleId,
        address: &str,
        accessors: &[Accessor],
        scope: &Scope,
        at: &Location,
    ) -> Result<Value> {
        let config = self.modules.config(module);
        let block = config.require(address, at)?;
        let is_supplied = self.supplied.has(&self.modules.absolute_address(module, address));
        let children = if is_supplied { None } else { self.module_instances(module, address, block)? };
        if let Some(children) = children.filter(|children| children.unknown.is_none()) {
            let is_repeated = children.repetition != Repetition::Single;
            let (key, rest) = match accessors {
                [Accessor::Index(key), rest @ ..] if is_repeated => (Some(self.evaluate(key, scope)?), rest),
                [Accessor::LegacyIndex(index), rest @ ..] if is_repeated => (Some((*index).into()), rest),
                _ => (None, accessors),
            };
            // The instances are in key order, and a call without `count` or `for_each` has one with no key.
            let found = children.each.binary_search_by(|(own, _)| match (own, &key) {
                (Some(own), Some(key)) => own.order(key),
                _ => own.is_some().cmp(&key.is_some()),
            });
            if let (Ok(position), [Accessor::Attribute(name), rest @ ..]) = (found, rest) {
                let (_, child) = children.each[position];
                let value = self.output(child, name, at)?;
                return self.traverse(value, rest, scope, at);
            }
        }
        // Any other reference, such as a splat, needs every output of every instance.
        let whole = self.declared_value(module, address, at)?;
        self.traverse(whole, accessors, scope, at)
    }

    pub(super) fn all_outputs(&mut self, module: ModuleId, address: &str, block: &Block) -> Result<Value> {
        let whole_address = self.modules.absolute_address(module, address);
        let children =
            if self.supplied.has(&whole_address) { None } else { self.module_instances(module, address, block)? };
        let Some(children) = children else {
            return Ok(self.value_after_apply(whole_address, Origin::SkippedModule, &block.at));
        };
        if let Some(unknown) = &children.unknown {
            return Ok(unknown.clone());
        }
        let outputs = children.map(|_, child| {
            let config = self.modules.config(*child);
            let mut outputs = Vec::new();
            for (_, output) in config.all("output") {
                let name = &output.labels[0];
                outputs.push((name.clone(), self.output(*child, name, &output.at)?));
            }
            Ok(Value::object(outputs))
        })?;
        Ok(outputs.into_value())
    }

    fn output(&mut self, module: ModuleId, name: &str, at: &Location) -> Result<Value> {
        let prefix = self.modules[module].prefix.clone();
        let address = format!("output.{name}");
        let reference = format!("{prefix}{name}");
        if self.supplied.has(&reference) {
            return Ok(self.value_after_apply(reference, Origin::Apply, at));
        }
        if self.modules.config(module).get(&address).is_none() {
            return Err(at.error(format!("{} has no output {name}", prefix.trim_end_matches('.'))));
        }
        let value = self.declared_value(module, &address, at)?;
        Ok(self.with_supplied(&reference, value))
    }
}
