//! What a reference to a module call gives.

use super::evaluator::Evaluator;
use super::instances::Repetition;
use super::scope::Scope;
use crate::error::{Place, Result};
use crate::syntax::{Accessor, Block};
use crate::value::{Entries, Origin, Value};

impl Evaluator<'_> {
    /// Evaluates only the output that is named, so that two modules can feed each other.
    pub(super) fn module_reference(
        &mut self,
        module: usize,
        address: &str,
        accessors: &[Accessor],
        scope: &Scope,
        at: &Place,
    ) -> Result<Value> {
        let config = self.config(module);
        let block = config.get(address).ok_or_else(|| config.undeclared(address, at))?;
        let is_supplied = self.supplied.has(&format!("{}{address}", self.modules[module].prefix));
        let children = if is_supplied { None } else { self.module_instances(module, address, block)? };
        if let Some(children) = children.filter(|children| children.unknown.is_none()) {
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
                let value = self.output(children.each[position].1, name, at)?;
                return self.traverse(value, rest, scope, at);
            }
        }
        let whole = self.declared_value(module, address, at)?;
        self.traverse(whole, accessors, scope, at)
    }

    pub(super) fn all_outputs(&mut self, module: usize, address: &str, block: &Block) -> Result<Value> {
        let whole_address = format!("{}{address}", self.modules[module].prefix);
        let children =
            if self.supplied.has(&whole_address) { None } else { self.module_instances(module, address, block)? };
        let Some(children) = children else { return Ok(self.applied(whole_address, Origin::SkippedModule, &block.at)) };
        if let Some(unknown) = &children.unknown {
            return Ok(unknown.clone());
        }
        let outputs = children.map(|_, child| {
            let config = self.config(*child);
            let output =
                |(_, it): (&str, &Block)| Ok((it.labels[0].clone(), self.output(*child, &it.labels[0], &it.at)?));
            config.all("output").map(output).collect::<Result<Entries>>().map(Value::object)
        })?;
        Ok(outputs.into_value())
    }

    fn output(&mut self, module: usize, name: &str, at: &Place) -> Result<Value> {
        let (prefix, address) = (self.modules[module].prefix.clone(), format!("output.{name}"));
        let reference = format!("{prefix}{name}");
        if self.supplied.has(&reference) {
            return Ok(self.applied(reference, Origin::Apply, at));
        }
        if self.config(module).get(&address).is_none() {
            return Err(at.error(format!("{} has no output {name}", prefix.trim_end_matches('.'))));
        }
        let value = self.declared_value(module, &address, at)?;
        Ok(self.unless_supplied(&reference, value))
    }
}
