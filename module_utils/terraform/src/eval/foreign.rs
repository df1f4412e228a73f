//! Data sources, and the resources that are not converted. The configuration says which instances they have.

use std::collections::BTreeSet;

use super::evaluator::Evaluator;
use super::occurrences::Occurrence;
use super::scope::Scope;
use crate::error::Result;
use crate::syntax::{Block, accessor};
use crate::types::ValueType;
use crate::value::{Entries, Need, Origin, Value};

impl Evaluator<'_> {
    pub(super) fn foreign(&mut self, module: usize, address: String, block: &Block, origin: Origin) -> Result<Value> {
        // An object that waits for this comes after all that this waits for.
        self.attempt(|this| this.convert_dependencies(module, block))?;
        let instances =
            if self.supplied.has(&address) { None } else { self.attempt(|this| this.instances(module, block))? };
        let Some(instances) = instances.filter(|instances| instances.unknown.is_none()) else {
            return Ok(self.applied(address, origin, &block.at));
        };
        let instances = instances.map(|key, scope| {
            self.spend_steps(10 + address.len(), &block.at)?;
            self.foreign_instance(format!("{address}{key}"), block, scope, origin)
        })?;
        Ok(instances.into_value())
    }

    fn foreign_instance(&mut self, address: String, block: &Block, scope: &Scope, origin: Origin) -> Result<Value> {
        let is_supplied = self.supplied.has(&address);
        if !is_supplied && let Some(documents) = self.kubectl_data_source(&address, block, scope)? {
            return Ok(documents);
        }
        if is_supplied || self.state.get(&address).is_none() {
            return Ok(self.applied(address, origin, &block.at));
        }
        // A data source may answer with other values than it was asked with.
        if block.name == "resource" {
            self.ignored.note(&address, block)?;
            let configured = Occurrence { at: block.at.clone(), body: block.body.clone(), scope: scope.clone() };
            self.foreign.insert(address.clone(), configured);
        }
        // Each attribute is looked up when it is read.
        Ok(Value::bare_block(address, Entries::new(), BTreeSet::new()))
    }

    /// What the configuration of another provider's resource sets for `name`. It is unknown if the state disagrees.
    pub(super) fn configured_attribute(&mut self, address: &str, name: &str) -> Result<Option<Value>> {
        let Some(Occurrence { body, scope, .. }) = self.foreign.get(address).cloned() else { return Ok(None) };
        let reference = format!("{address}{}", accessor(name));
        // This one resource gives back whatever it was given.
        let echoes = address.split('.').any(|part| part == "terraform_data") && matches!(name, "input" | "output");
        let argument = if echoes { "input" } else { name };
        if self.supplied.has(&reference) || self.ignored.touches(&format!("{address}{}", accessor(argument))) {
            return Ok(None);
        }
        let Some(expression) = body.attribute(argument) else { return Ok(None) };
        let Some(stored) = self.state.get(&reference) else { return Ok(None) };
        let configured = self.attempt(|this| this.evaluate(expression, &scope))?;
        let configured = configured.filter(|it| !it.is_null() && !it.summary().has_unknown && !it.summary().has_block);
        // The order and the types of a collection's members are in the provider's schema alone.
        let configured = match ValueType::of(&stored) {
            _ if echoes => configured,
            of if of.is_primitive() => configured.and_then(|it| of.convert(&it).ok()),
            _ => None,
        };
        let Some(configured) = configured else { return Ok(None) };
        // Either the state is out of date, or the provider spells the value otherwise, and nothing here tells which.
        if !echoes && !configured.equals(&stored) {
            return Ok(Some(Value::needing(Need { reference, origin: Origin::Disputed, at: expression.at.clone() })));
        }
        self.is_sensitive = true;
        Ok(Some(configured))
    }
}
