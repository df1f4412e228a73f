//! What `ignore_changes` does to the attributes and the blocks of a typed resource.

use manifest::schema::Type;

use super::blocks::{BlockWalker, Group, blocks_of_value};
use super::scope::{ExpandedBlock, Scope};
use crate::error::{Location, Result};
use crate::mapping::record::Record;
use crate::value::Value;

impl BlockWalker<'_, '_> {
    /// Whether `reference` is ignored, in a block that the configuration wrote.
    pub(super) fn is_ignored(&self, reference: &str) -> bool {
        !self.is_in_stored_block && self.evaluator.ignored.covers(reference)
    }

    /// The value to send for the attribute `name`. `parent` is the API type above `record`.
    pub(super) fn attribute_with_ignore_changes(
        &mut self,
        record: &Record,
        parent: &str,
        name: &str,
        configured: Value,
        at: &Location,
    ) -> Value {
        let reference = format!("{}.{name}", record.info.address);
        if self.is_in_stored_block || !self.evaluator.ignored.overlaps(&reference) {
            return configured;
        }
        let stored = self.evaluator.stored(&reference, at);
        if self.is_identity(record, parent, name) {
            return self.evaluator.name_with_ignore_changes(configured, stored, &reference, at);
        }
        self.evaluator.with_ignore_changes(configured, stored, &reference, at)
    }

    /// The value to send for an ignored attribute that has only the provider's default. None leaves it to the cluster.
    pub(super) fn ignored_default(
        &mut self,
        record: &Record,
        parent: &str,
        name: &str,
        default: Value,
        at: &Location,
    ) -> Option<Value> {
        let value = self.attribute_with_ignore_changes(record, parent, name, default.clone(), at);
        if value.is_unknown() || value.is_null() {
            // An object cannot do without its name and its namespace.
            return if self.is_identity(record, parent, name) { Some(default) } else { None };
        }
        Some(value)
    }

    /// Whether the attribute `name` says which object this is.
    fn is_identity(&self, record: &Record, parent: &str, name: &str) -> bool {
        self.is_own_metadata(record.api_type, parent) && matches!(name, "name" | "namespace" | "generate_name")
    }

    /// Whether `api_type` is the metadata of the object, and not that of a template in it.
    pub(super) fn is_own_metadata(&self, api_type: Type, parent: &str) -> bool {
        api_type.name() == "ObjectMeta" && parent == self.kind.name
    }

    /// The records of the blocks that are `written` at `address`, or of the state's in the place of ignored ones. Those
    /// are taken whole, since others may have added to them or changed their order. None if they are missing.
    pub(super) fn nested_records(&mut self, group: &Group, written: &[ExpandedBlock]) -> Result<Option<Vec<Record>>> {
        // The object's own metadata is not taken whole, since its name is no placeholder.
        let is_own_metadata = self.is_own_metadata(group.api_type, group.parent);
        if !is_own_metadata && !written.is_empty() && self.is_ignored(group.address) {
            return self.stored_records(group, group.address, 0, written);
        }
        let mut records = Vec::new();
        let mut is_complete = true;
        for (index, block) in written.iter().enumerate() {
            let address = group.address_of(index);
            if is_own_metadata {
                records.push(self.record(block, group.parent, group.api_type, address)?);
            } else if !self.is_ignored(&address) {
                self.evaluator.note_if_displaced(&address, block)?;
                records.push(self.record(block, group.parent, group.api_type, address)?);
            } else if let Some(stored) = self.stored_records(group, &address, index, std::slice::from_ref(block))? {
                records.extend(stored);
            } else {
                is_complete = false;
            }
        }
        Ok(if is_complete { Some(records) } else { None })
    }

    /// The records of what `values` or the state has at `reference`, which begins at `first_index` in its group.
    fn stored_records(
        &mut self,
        group: &Group,
        reference: &str,
        first_index: usize,
        written: &[ExpandedBlock],
    ) -> Result<Option<Vec<Record>>> {
        // The object still comes after those that the written blocks refer to.
        for block in written {
            self.evaluator.speculate(|this| this.without_warnings(|this| this.arguments(&block.body, &block.scope)))?;
        }
        let at = &written[0].at;
        let stored = self.evaluator.stored(reference, at);
        let value = self.evaluator.supplied_or(stored, reference.into(), at);
        if self.evaluator.require_known(&value, at)?.is_some() {
            return Ok(None);
        }
        let mut walker = BlockWalker { evaluator: self.evaluator, kind: self.kind, is_in_stored_block: true };
        let mut records = Vec::new();
        for (index, block) in (first_index..).zip(blocks_of_value(reference, &value, at)?) {
            let block = ExpandedBlock::new(&block, Scope::default());
            records.push(walker.record(&block, group.parent, group.api_type, group.address_of(index))?);
        }
        Ok(Some(records))
    }
}
