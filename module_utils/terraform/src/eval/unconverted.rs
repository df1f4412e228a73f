//! Data sources, and the resources that are not converted. The configuration says which instances they have.

use std::collections::BTreeSet;

use super::budget::STEPS_PER_INSTANCE;
use super::evaluator::Evaluator;
use super::scope::{ExpandedBlock, ModuleId, Scope};
use crate::error::Result;
use crate::syntax::{Block, accessor};
use crate::types::ValueType;
use crate::value::{Entries, Origin, Value};

impl Evaluator<'_> {
    /// What a reference gives to the data source or the unconverted resource at the absolute `address`.
    pub(super) fn unconverted(
        &mut self,
        module: ModuleId,
        address: String,
        block: &Block,
        origin: Origin,
    ) -> Result<Value> {
        // An object that waits for this comes after all that this waits for.
        self.speculate(|this| this.convert_dependencies(module, block))?;
        let instances =
            if self.supplied.has(&address) { None } else { self.speculate(|this| this.instances(module, block))? };
        // Where the configuration cannot tell the instances, the resource is asked for as a whole.
        let Some(instances) = instances.filter(|instances| instances.unknown.is_none()) else {
            return Ok(self.value_after_apply(address, origin, &block.at));
        };
        let instances = instances.map(|key, scope| {
            self.budget.spend(STEPS_PER_INSTANCE + address.len(), &block.at)?;
            self.unconverted_instance(format!("{address}{key}"), block, scope, origin)
        })?;
        Ok(instances.into_value())
    }

    fn unconverted_instance(&mut self, address: String, block: &Block, scope: &Scope, origin: Origin) -> Result<Value> {
        let is_supplied = self.supplied.has(&address);
        if !is_supplied && let Some(documents) = self.kubectl_data_source(&address, block, scope)? {
            return Ok(documents);
        }
        if is_supplied || self.state.get(&address).is_none() {
            return Ok(self.value_after_apply(address, origin, &block.at));
        }
        // A data source may answer with other values than it was asked with.
        if block.name == "resource" {
            self.ignored.note(&address, block)?;
            self.unconverted_resources.insert(address.clone(), ExpandedBlock::new(block, scope.clone()));
        }
        // Each attribute is looked up when it is read.
        Ok(Value::bare_block(address, Entries::new(), BTreeSet::new()))
    }

    /// What the configuration of another provider's resource sets for `name`. It is unknown if the state disagrees.
    pub(super) fn configured_attribute(&mut self, address: &str, name: &str) -> Result<Option<Value>> {
        let Some(ExpandedBlock { body, scope, .. }) = self.unconverted_resources.get(address).cloned() else {
            return Ok(None);
        };
        let reference = format!("{address}{}", accessor(name));
        // `terraform_data` gives back as its `output` whatever its `input` was.
        let echoes = address.split('.').any(|part| part == "terraform_data") && matches!(name, "input" | "output");
        let argument = if echoes { "input" } else { name };
        if self.supplied.has(&reference) || self.ignored.overlaps(&format!("{address}{}", accessor(argument))) {
            return Ok(None);
        }
        let Some(expression) = body.attribute(argument) else { return Ok(None) };
        let Some(stored) = self.state.get(&reference) else { return Ok(None) };
        let Some(mut configured) = self.evaluate_if_possible(expression, &scope)? else { return Ok(None) };
        if configured.is_null() || configured.summary().has_unknown || configured.summary().has_block {
            return Ok(None);
        }
        if !echoes {
            let stored_type = ValueType::of(&stored);
            // The order and the types of a collection's members are in the provider's schema alone.
            if !stored_type.is_primitive() {
                return Ok(None);
            }
            let Ok(converted) = stored_type.convert(&configured) else { return Ok(None) };
            configured = converted;
        }
        // Either the state is out of date, or the provider spells the value otherwise, and nothing here tells which.
        if !echoes && !configured.equals(&stored) {
            return Ok(Some(Value::missing(reference, Origin::ConflictingState, &expression.at)));
        }
        self.is_sensitive = true;
        Ok(Some(configured))
    }
}
