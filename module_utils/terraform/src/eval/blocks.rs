//! Walks a typed resource's blocks beside the API's schema.

use std::collections::{BTreeMap, BTreeSet};

use manifest::schema::{Shape, Type};
use serde_json::{Map, json};
use text::suggest::did_you_mean;

use super::evaluator::Evaluator;
use super::expressions::Typing;
use super::ignored_blocks::Group;
use super::occurrences::Occurrence;
use super::scope::Scope;
use crate::error::{Place, Result};
use crate::mapping::fields::{self, Destination};
use crate::mapping::kinds::ResourceKind;
use crate::mapping::record::Record;
use crate::mapping::{defaults, reshape, sets};
use crate::syntax::{Block, Body, Expression, Node, json};
use crate::types::ValueType;
use crate::value::{BlockInfo, Entries, Need, Origin, Value};

/// What every resource may have, and no object does.
pub(super) const META_ARGUMENTS: &[&str] =
    &["count", "for_each", "depends_on", "provider", "lifecycle", "provisioner", "connection", "timeouts"];

pub(super) struct BlockWalker<'a, 'b> {
    pub evaluator: &'a mut Evaluator<'b>,
    pub kind: ResourceKind,
    /// Whether the block at hand comes from the state, in the place of one that is ignored.
    pub is_in_stored_block: bool,
}

impl BlockWalker<'_, '_> {
    pub fn root(&mut self, block: &Block, scope: &Scope, holder: Type<'static>, address: &str) -> Result<Record> {
        let occurrence = Occurrence { at: block.at.clone(), body: block.body.clone(), scope: scope.clone() };
        self.record(&occurrence, "", holder, address.into())
    }

    /// `holder` is the API type that the block fills, and `parent` names the one above it: empty at the top.
    pub(super) fn record(
        &mut self,
        block: &Occurrence,
        parent: &str,
        holder: Type<'static>,
        address: String,
    ) -> Result<Record> {
        self.evaluator.spend_steps(20, &block.at)?;
        let info = BlockInfo { address, schema: Some(holder), sensitive: BTreeSet::new() };
        let mut record = Record { fields: Map::new(), attributes: Entries::new(), info, holder };
        let nested = self.attributes(&mut record, block, parent)?;
        let mut groups = BTreeMap::<&str, (&Place, Vec<Occurrence>)>::new();
        for inner in nested.iter().filter(|inner| describes_object(parent, &inner.name)) {
            let name = match (inner.name.as_str(), inner.labels.as_slice()) {
                ("dynamic", [name]) => name.as_str(),
                (name, []) if name != "dynamic" => name,
                (name, _) => return Err(inner.at.error(format!("the {name} block has the wrong number of labels"))),
            };
            if describes_object(parent, name) {
                let occurrences = self.evaluator.occurrences(inner, name, &block.scope)?;
                groups.entry(name).or_insert((&inner.at, Vec::new())).1.extend(occurrences);
            }
        }
        for (name, (at, occurrences)) in groups {
            self.blocks(&mut record, parent, name, at, &occurrences)?;
        }
        self.keep_from_state(&mut record, parent, &block.at)?;
        self.fill_defaults(&mut record, parent, &block.at)?;
        if self.is_in_stored_block
            && let Some(field) = fields::ambiguous_zero(holder.name())
        {
            record.fields.retain(|name, value| name != field || *value != 0);
        }
        for field in reshape::reshape(self.kind, holder.name(), &mut record.fields) {
            self.warn_dropped(&record, &fields::snake_case(field), &block.at);
        }
        Ok(record)
    }

    /// Stores the attributes of `block`. Returns its nested blocks, with those that are written as attributes.
    fn attributes(&mut self, record: &mut Record, block: &Occurrence, parent: &str) -> Result<Vec<Block>> {
        let mut nested = block.body.blocks.clone();
        for (name, expression) in block.body.attributes.iter().filter(|(name, _)| describes_object(parent, name)) {
            if block.body.is_json && name == "dynamic" {
                json::collect_blocks(name, &[], 1, expression, &mut nested)?;
                continue;
            }
            let at = &expression.at;
            let mut destination = match self.destination(record, parent, name, at) {
                // A state lists all that the provider has, also what the API has no field for.
                Err(_)
                    if self.is_in_stored_block && matches!(&*expression.node, Node::Literal(it) if it.is_blank()) =>
                {
                    continue;
                }
                found => found?,
            };
            if record.holder.name() == "Secret" && !self.sends_secret_data(name, block)? {
                destination = Destination::Dropped;
            }
            if nested_type(destination, record.holder).is_none() {
                self.attribute(record, parent, name, destination, expression, &block.scope)?;
            } else if self.writes_blocks_as_attributes() || self.is_in_stored_block {
                let value = self.evaluator.evaluate(expression, &block.scope)?;
                self.evaluator.demand(&value, at)?;
                nested.extend(blocks_of_value(name, &value, at)?);
            } else if block.body.is_json {
                json::collect_blocks(name, &[], 0, expression, &mut nested)?;
            } else {
                return Err(at.error(format!("{}.{name} is a block, not an attribute", record.info.address)));
            }
        }
        Ok(nested)
    }

    /// A write-only attribute is sent only with a revision, and then in the place of `data`.
    fn sends_secret_data(&mut self, name: &str, block: &Occurrence) -> Result<bool> {
        match name {
            "data_wo" | "binary_data_wo" => self.has_revision(name, block),
            "data" => Ok(!self.has_revision("binary_data_wo", block)?),
            _ => Ok(true),
        }
    }

    fn has_revision(&mut self, name: &str, block: &Occurrence) -> Result<bool> {
        let Some(expression) = block.body.attribute(&format!("{name}_revision")) else { return Ok(false) };
        let revision = self.evaluator.track_sensitivity(|it| it.evaluate(expression, &block.scope))?.0;
        // One that only an apply gives is there to be sent.
        Ok(revision.is_unknown() || revision.integer().is_ok_and(|number| number >= 1))
    }

    /// This one type is written `spec = {}` where the others have `spec {}`.
    fn writes_blocks_as_attributes(&self) -> bool {
        self.kind.name == "ValidatingAdmissionPolicy"
    }

    pub(super) fn destination(&mut self, record: &Record, parent: &str, name: &str, at: &Place) -> Result<Destination> {
        let (holder, resource) = (record.holder, self.kind.resource);
        let cached = self.evaluator.field_cache.entry((resource, holder.name(), name.into()));
        let found = *cached.or_insert_with(|| fields::resolve(resource, holder, name));
        // The API has these fields, but a configuration cannot set them.
        let is_reserved = parent.is_empty() && matches!(name, "status" | "kind" | "api_version");
        if !is_reserved && let Some(destination) = found {
            return Ok(destination);
        }
        let known: Vec<_> = holder.fields().into_keys().map(fields::snake_case).collect();
        let hint = did_you_mean(name, known.iter().map(String::as_str));
        Err(at.error(format!("{} has no attribute or block {name}{hint}", record.info.address)))
    }

    fn warn_dropped(&mut self, record: &Record, name: &str, at: &Place) {
        let resource = self.kind.resource;
        let holder = record.holder.name();
        self.warn(at, format!("kubernetes_{resource} does not send this {name} ({holder}), so it is left out"));
    }

    /// A warning is about what the configuration says, and a state says much that nobody wrote.
    fn warn(&mut self, at: &Place, warning: impl std::fmt::Display) {
        if !self.is_in_stored_block {
            self.evaluator.warn(at, warning);
        }
    }

    fn attribute(
        &mut self,
        record: &mut Record,
        parent: &str,
        name: &str,
        destination: Destination,
        expression: &Expression,
        scope: &Scope,
    ) -> Result<()> {
        if matches!(destination, Destination::ProviderOnly) {
            return Ok(());
        }
        let (at, holder) = (&expression.at, record.holder.name());
        let Self { kind, is_in_stored_block, .. } = *self;
        let (value, is_sensitive) = self.evaluator.track_sensitivity(|evaluator| {
            evaluator.is_sensitive = is_in_stored_block;
            let configured = evaluator.evaluate_as(Typing::Converted, expression, scope)?;
            let mut walker = BlockWalker { evaluator, kind, is_in_stored_block };
            let value = walker.attribute_unless_ignored(record, parent, name, configured, at);
            Ok(evaluator.recall_volatile(value, &format!("{}.{name}", record.info.address), at))
        })?;
        self.evaluator.is_sensitive |= is_sensitive;
        if is_sensitive || (holder == "Secret" && name.contains("data")) {
            record.info.sensitive.insert(name.into());
        }
        if value.is_null() {
            return Ok(());
        }
        if matches!(destination, Destination::Dropped) {
            self.warn_dropped(record, name, at);
            record.attributes.insert(name.into(), value);
            return Ok(());
        }
        if self.evaluator.demand(&value, at)?.is_some() {
            record.attributes.insert(name.into(), value);
            return Ok(());
        }
        refuse_blocks(&value, name, "use one of its attributes", at)?;
        if let Some(remark) = fields::remark(holder, name, &value) {
            self.warn(at, remark);
        }
        record
            .store(self.kind, name, destination, &value, false)
            .map_err(|cause| at.error(format!("{}.{name}: {cause}", record.info.address)))
    }

    /// Stores all the nested blocks called `name`.
    fn blocks(
        &mut self,
        record: &mut Record,
        parent: &str,
        name: &str,
        at: &Place,
        blocks: &[Occurrence],
    ) -> Result<()> {
        let (destination, holder) = (self.destination(record, parent, name, at)?, record.holder);
        let address = format!("{}.{name}", record.info.address);
        if matches!(destination, Destination::Dropped) {
            if !blocks.is_empty() {
                self.warn_dropped(record, name, at);
            }
            return Ok(());
        }
        let inner = nested_type(destination, holder)
            .ok_or_else(|| at.error(format!("{address} is an attribute, not a block")))?;
        let is_list = matches!(destination, Destination::Field(_, of) if of.shape() == Shape::List);
        let is_indexed = is_list || !self.writes_blocks_as_attributes();
        let group = Group { address: &address, holder: inner, parent: holder.name(), is_indexed };
        let Some(records) = self.nested_records(&group, blocks)? else {
            let unknown = Value::needing(Need { reference: address, origin: Origin::Ignored, at: at.clone() });
            record.attributes.insert(name.into(), self.evaluator.unknown_from(&[unknown], at)?);
            return Ok(());
        };
        let (mut jsons, mut values) = (Vec::new(), Vec::new());
        for (json, value) in records.into_iter().map(Record::into_parts) {
            jsons.extend(Some(json).filter(|it| *it != json!({}) || !defaults::is_dropped_if_blank(inner.name())));
            values.push(value);
        }
        let referenced = if self.writes_blocks_as_attributes() && !is_list {
            values.pop().unwrap_or_else(|| Value::null(ValueType::Unknown))
        } else {
            Value::list(ValueType::Unknown, values)
        };
        record.attributes.insert(name.into(), referenced);
        // `reshape` gives each projection an entry of its own.
        let keeps_all = is_list || holder.name() == "VolumeProjection";
        if jsons.len() > 1 && !keeps_all {
            let at = blocks.get(1).map_or(at, |second| &second.at);
            if !fields::may_repeat(name) || (parent.is_empty() && self.kind.name != "PersistentVolume") {
                return Err(at.error(format!("{address} may be given only once")));
            }
            self.warn(at, format!("the provider sends only the first {name} block"));
        }
        if jsons.is_empty() {
            return Ok(());
        }
        match destination {
            Destination::Field(field, _) if keeps_all => {
                if let Some(input) = sets::hash_input(self.kind.name, holder.name(), field) {
                    sets::sort_by_checksum(&mut jsons, input);
                }
                record.fields.insert(field.into(), jsons.into());
            }
            Destination::Field(field, _) => drop(record.fields.insert(field.into(), jsons.swap_remove(0))),
            _ => record.fields.extend(jsons[0].as_object().cloned().unwrap_or_default()),
        }
        Ok(())
    }
}

/// Whether `name` says something about the object. At the top of a resource, some names only steer Terraform.
fn describes_object(parent: &str, name: &str) -> bool {
    !parent.is_empty() || !(META_ARGUMENTS.contains(&name) || name == "id")
}

/// A whole block cannot be sent, since an apply adds attributes to it.
pub(super) fn refuse_blocks(value: &Value, name: &str, advice: &str, at: &Place) -> Result<()> {
    if let Some(block) = value.first_block() {
        return Err(at.error(format!("{name}: {} is a whole block; {advice}", block.address)));
    }
    Ok(())
}

/// The API type that a nested block fills; none where `destination` takes an attribute.
fn nested_type(destination: Destination, holder: Type<'static>) -> Option<Type<'static>> {
    match destination {
        Destination::Field(_, of) => fields::record_of(of),
        Destination::Inline => Some(holder),
        _ => None,
    }
}

/// Reads an object as a block, and a list of them as several.
pub(super) fn blocks_of_value(name: &str, value: &Value, at: &Place) -> Result<Vec<Block>> {
    let objects = match value {
        Value::Null(_) | Value::Unknown(_) => &[],
        Value::Sequence(sequence) => sequence.items.as_slice(),
        single => std::slice::from_ref(single),
    };
    let mut blocks = Vec::new();
    for object in objects.iter().filter(|object| !object.is_unknown()) {
        let mut body = Body::default();
        // A state has null for a block in which nothing is set, such as `pod_selector {}`.
        if !object.is_null() {
            let entries = object.entries().map_err(|cause| at.error(format!("{name}: {cause}")))?;
            let literal = |value: &Value| Expression::new(at, Node::Literal(value.clone()));
            body.attributes = entries.iter().map(|(key, value)| (key.clone(), literal(value))).collect();
        }
        blocks.push(Block { at: at.clone(), name: name.into(), labels: Vec::new(), body: body.into() });
    }
    Ok(blocks)
}
