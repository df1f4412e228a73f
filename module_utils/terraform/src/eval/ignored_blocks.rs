//! What `ignore_changes` does to the attributes and the blocks of a typed resource.

use manifest::schema::Type;

use super::blocks::{BlockWalker, blocks_of_value};
use super::occurrences::Occurrence;
use super::scope::Scope;
use crate::error::{Place, Result};
use crate::mapping::record::Record;
use crate::value::Value;

/// The nested blocks of one name.
pub(super) struct Group<'a> {
    pub address: &'a str,
    /// The API type that each fills.
    pub holder: Type<'static>,
    /// The name of the API type above it.
    pub parent: &'a str,
    /// Whether the address of each ends in its index.
    pub is_indexed: bool,
}

impl Group<'_> {
    fn address_of(&self, index: usize) -> String {
        if self.is_indexed { format!("{}[{index}]", self.address) } else { self.address.into() }
    }
}

impl BlockWalker<'_, '_> {
    /// Whether `reference` is ignored, in a block that the configuration wrote.
    pub(super) fn is_ignored(&self, reference: &str) -> bool {
        !self.is_in_stored_block && self.evaluator.ignored.covers(reference)
    }

    /// The value to send for the attribute `name`. `parent` is the API type above `record`.
    pub(super) fn attribute_unless_ignored(
        &mut self,
        record: &Record,
        parent: &str,
        name: &str,
        configured: Value,
        at: &Place,
    ) -> Value {
        let reference = format!("{}.{name}", record.info.address);
        if self.is_in_stored_block || !self.evaluator.ignored.touches(&reference) {
            return configured;
        }
        let stored = self.evaluator.stored(&reference, at);
        if self.is_identity(record, parent, name) {
            return self.evaluator.unless_renamed(configured, stored, &reference, at);
        }
        self.evaluator.unless_ignored(configured, stored, &reference, at)
    }

    /// The value to send for an ignored attribute that has only the provider's default. None leaves it to the cluster.
    pub(super) fn ignored_default(
        &mut self,
        record: &Record,
        parent: &str,
        name: &str,
        default: Value,
        at: &Place,
    ) -> Option<Value> {
        let value = self.attribute_unless_ignored(record, parent, name, default.clone(), at);
        if value.is_unknown() || value.is_null() {
            return self.is_identity(record, parent, name).then_some(default);
        }
        Some(value)
    }

    fn is_identity(&self, record: &Record, parent: &str, name: &str) -> bool {
        self.is_own_metadata(record.holder, parent) && matches!(name, "name" | "namespace" | "generate_name")
    }

    /// Whether `holder` is the metadata of the object, and not that of a template in it.
    pub(super) fn is_own_metadata(&self, holder: Type, parent: &str) -> bool {
        holder.name() == "ObjectMeta" && parent == self.kind.name
    }

    /// The records of the blocks that are `written` at `address`, or of the state's in the place of ignored ones. Those
    /// are taken whole, since others may have added to them or changed their order. None if they are missing.
    pub(super) fn nested_records(&mut self, group: &Group, written: &[Occurrence]) -> Result<Option<Vec<Record>>> {
        // The object's own metadata is not taken whole, since its name is no placeholder.
        let is_own_metadata = self.is_own_metadata(group.holder, group.parent);
        if !is_own_metadata && !written.is_empty() && self.is_ignored(group.address) {
            return self.stored_records(group, group.address, 0, written);
        }
        let mut records = Vec::new();
        let mut is_complete = true;
        for (index, block) in written.iter().enumerate() {
            let address = group.address_of(index);
            if is_own_metadata {
                records.push(self.record(block, group.parent, group.holder, address)?);
            } else if !self.is_ignored(&address) {
                self.evaluator.note_if_displaced(&address, block)?;
                records.push(self.record(block, group.parent, group.holder, address)?);
            } else if let Some(stored) = self.stored_records(group, &address, index, std::slice::from_ref(block))? {
                records.extend(stored);
            } else {
                is_complete = false;
            }
        }
        Ok(is_complete.then_some(records))
    }

    /// The records of what `values` or the state has at `reference`, which begins at `first_index` in its group.
    fn stored_records(
        &mut self,
        group: &Group,
        reference: &str,
        first_index: usize,
        written: &[Occurrence],
    ) -> Result<Option<Vec<Record>>> {
        // The object still comes after those that the written blocks refer to.
        for block in written {
            self.evaluator.attempt(|this| this.quietly(|this| this.arguments(&block.body, &block.scope)))?;
        }
        let at = &written[0].at;
        let stored = self.evaluator.stored(reference, at);
        let value = self.evaluator.supplied_or(stored, reference.into(), at);
        if self.evaluator.demand(&value, at)?.is_some() {
            return Ok(None);
        }
        let mut walker = BlockWalker { evaluator: self.evaluator, kind: self.kind, is_in_stored_block: true };
        let mut records = Vec::new();
        for (index, block) in (first_index..).zip(blocks_of_value(reference, &value, at)?) {
            let block = Occurrence { at: block.at, body: block.body, scope: Scope::default() };
            records.push(walker.record(&block, group.parent, group.holder, group.address_of(index))?);
        }
        Ok(Some(records))
    }
}
