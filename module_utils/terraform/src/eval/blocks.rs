//! Walks a typed resource's blocks beside the API's schema.

use std::collections::{BTreeMap, BTreeSet};

use manifest::schema::{Shape, Type};
use serde_json::{Map, json};
use text::suggest::did_you_mean;

use super::arguments::{META_ARGUMENTS, refuse_blocks};
use super::evaluator::Evaluator;
use super::expressions::Typing;
use super::scope::{ExpandedBlock, Scope};
use crate::error::{Location, Result};
use crate::mapping::fields::{self, Destination};
use crate::mapping::kinds::ResourceKind;
use crate::mapping::record::Record;
use crate::mapping::{defaults, reshape, sets};
use crate::syntax::{Block, Body, Expression, Node, json};
use crate::types::ValueType;
use crate::value::{BlockInfo, Entries, Origin, Value};

/// Converting a block costs about as much as this many expressions.
const STEPS_PER_BLOCK: usize = 20;

/// The nested blocks of one name.
pub(super) struct Group<'a> {
    pub address: &'a str,
    /// The API type that each block fills.
    pub api_type: Type<'static>,
    /// The name of the API type above that.
    pub parent: &'a str,
    /// Whether the address of each block ends in its index.
    pub is_indexed: bool,
}

impl Group<'_> {
    pub fn address_of(&self, index: usize) -> String {
        if self.is_indexed { format!("{}[{index}]", self.address) } else { self.address.into() }
    }
}

/// Converts the blocks of one instance of a typed resource.
pub(super) struct BlockWalker<'a, 'b> {
    pub evaluator: &'a mut Evaluator<'b>,
    pub kind: ResourceKind,
    /// Whether the block at hand comes from the state, in the place of one that is ignored.
    pub is_in_stored_block: bool,
}

impl BlockWalker<'_, '_> {
    pub fn root(&mut self, block: &Block, scope: &Scope, api_type: Type<'static>, address: &str) -> Result<Record> {
        self.record(&ExpandedBlock::new(block, scope.clone()), "", api_type, address.into())
    }

    /// Converts `block`, which fills `api_type`. `parent` names the API type above that, and is empty at the top of a
    /// resource.
    pub(super) fn record(
        &mut self,
        block: &ExpandedBlock,
        parent: &str,
        api_type: Type<'static>,
        address: String,
    ) -> Result<Record> {
        self.evaluator.budget.spend(STEPS_PER_BLOCK, &block.at)?;
        let info = BlockInfo { address, schema: Some(api_type), sensitive: BTreeSet::new() };
        let mut record = Record { fields: Map::new(), attributes: Entries::new(), info, api_type };
        let nested = self.attributes(&mut record, block, parent)?;
        let mut groups = BTreeMap::<&str, (&Location, Vec<ExpandedBlock>)>::new();
        for inner in nested.iter().filter(|inner| describes_object(parent, &inner.name)) {
            let name = match (inner.name.as_str(), inner.labels.as_slice()) {
                ("dynamic", [name]) => name.as_str(),
                (name, []) if name != "dynamic" => name,
                (name, _) => return Err(inner.at.error(format!("the {name} block has the wrong number of labels"))),
            };
            if describes_object(parent, name) {
                let expanded_blocks = self.evaluator.expand_block(inner, name, &block.scope)?;
                let (_, group) = groups.entry(name).or_insert((&inner.at, Vec::new()));
                group.extend(expanded_blocks);
            }
        }
        for (name, (at, expanded_blocks)) in groups {
            self.blocks(&mut record, parent, name, at, &expanded_blocks)?;
        }
        self.keep_from_state(&mut record, parent, &block.at)?;
        self.fill_defaults(&mut record, parent, &block.at)?;
        // The state's zero may stand for a field that was never set, and sending it would replace the server's
        // default.
        if self.is_in_stored_block
            && let Some(field) = fields::ambiguous_zero(api_type.name())
        {
            record.fields.retain(|name, value| name != field || *value != 0);
        }
        for field in reshape::reshape(self.kind, api_type.name(), &mut record.fields) {
            self.warn_dropped(&record, &fields::snake_case(field), &block.at);
        }
        Ok(record)
    }

    /// Stores the attributes of `block`. Returns its nested blocks, with those that are written as attributes.
    fn attributes(&mut self, record: &mut Record, block: &ExpandedBlock, parent: &str) -> Result<Vec<Block>> {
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
                    if self.is_in_stored_block
                        && matches!(&*expression.node, Node::Literal(value) if value.is_blank()) =>
                {
                    continue;
                }
                found => found?,
            };
            if record.api_type.name() == "Secret" && !self.sends_secret_data(name, block)? {
                destination = Destination::Dropped;
            }
            if nested_type(destination, record.api_type).is_none() {
                self.attribute(record, parent, name, destination, expression, &block.scope)?;
            } else if self.writes_blocks_as_attributes() || self.is_in_stored_block {
                let value = self.evaluator.evaluate(expression, &block.scope)?;
                self.evaluator.require_known(&value, at)?;
                nested.extend(blocks_of_value(name, &value, at)?);
            } else if block.body.is_json {
                json::collect_blocks(name, &[], 0, expression, &mut nested)?;
            } else {
                return Err(at.error(format!("{}.{name} is a block, not an attribute", record.info.address)));
            }
        }
        Ok(nested)
    }

    /// Whether the provider sends a Secret's attribute `name`. A write-only one is sent only with a revision, and then
    /// in the place of `data`.
    fn sends_secret_data(&mut self, name: &str, block: &ExpandedBlock) -> Result<bool> {
        match name {
            "data_wo" | "binary_data_wo" => self.has_revision(name, block),
            "data" => Ok(!self.has_revision("binary_data_wo", block)?),
            _ => Ok(true),
        }
    }

    fn has_revision(&mut self, name: &str, block: &ExpandedBlock) -> Result<bool> {
        let Some(expression) = block.body.attribute(&format!("{name}_revision")) else { return Ok(false) };
        let revision = self.evaluator.evaluate_unmarked(expression, &block.scope)?;
        // A revision that only an apply gives was written so that the attribute is sent.
        Ok(revision.is_unknown() || revision.integer().is_ok_and(|number| number >= 1))
    }

    /// Whether this is the one resource type that is written `spec = {}` where the others have `spec {}`.
    fn writes_blocks_as_attributes(&self) -> bool {
        self.kind.name == "ValidatingAdmissionPolicy"
    }

    /// Where the attribute or block `name` of `record` goes. Fails with a suggestion if there is no such member.
    pub(super) fn destination(
        &mut self,
        record: &Record,
        parent: &str,
        name: &str,
        at: &Location,
    ) -> Result<Destination> {
        let api_type = record.api_type;
        let resource = self.kind.resource;
        let cached = self.evaluator.field_cache.entry((resource, api_type.name(), name.into()));
        let found = *cached.or_insert_with(|| fields::resolve(resource, api_type, name));
        // The API has these fields, but a configuration cannot set them.
        let is_reserved = parent.is_empty() && matches!(name, "status" | "kind" | "api_version");
        if !is_reserved && let Some(destination) = found {
            return Ok(destination);
        }
        let known: Vec<_> = api_type.fields().into_keys().map(fields::snake_case).collect();
        let hint = did_you_mean(name, known.iter().map(String::as_str));
        Err(at.error(format!("{} has no attribute or block {name}{hint}", record.info.address)))
    }

    fn warn_dropped(&mut self, record: &Record, name: &str, at: &Location) {
        let resource = self.kind.resource;
        let api_type = record.api_type.name();
        self.warn(at, &format!("kubernetes_{resource} does not send this {name} ({api_type}), so it is left out"));
    }

    /// Warns of something that the configuration says. A block from the state says much that nobody wrote, and gets no
    /// warning.
    fn warn(&mut self, at: &Location, warning: &str) {
        if !self.is_in_stored_block {
            self.evaluator.warnings.add(at, warning);
        }
    }

    /// Evaluates the attribute `name`, and stores it in `record`.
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
        let at = &expression.at;
        let api_type = record.api_type.name();
        let Self { kind, is_in_stored_block, .. } = *self;
        let (value, is_sensitive) = self.evaluator.track_sensitivity(|evaluator| {
            evaluator.is_sensitive = is_in_stored_block;
            let configured = evaluator.evaluate_as(Typing::Converted, expression, scope)?;
            let mut walker = BlockWalker { evaluator, kind, is_in_stored_block };
            let value = walker.attribute_with_ignore_changes(record, parent, name, configured, at);
            Ok(evaluator.with_impure_from_state(value, &format!("{}.{name}", record.info.address), at))
        })?;
        self.evaluator.is_sensitive |= is_sensitive;
        // A reference to a Secret's data is sensitive even where the configuration spells that data out.
        if is_sensitive || (api_type == "Secret" && name.contains("data")) {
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
        // The conversion will fail, but a reference to this attribute may still lead to other missing values.
        if self.evaluator.require_known(&value, at)?.is_some() {
            record.attributes.insert(name.into(), value);
            return Ok(());
        }
        refuse_blocks(&value, name, "use one of its attributes", at)?;
        if let Some(warning) = fields::warning_for(api_type, name, &value) {
            self.warn(at, warning);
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
        at: &Location,
        blocks: &[ExpandedBlock],
    ) -> Result<()> {
        let destination = self.destination(record, parent, name, at)?;
        let api_type = record.api_type;
        let address = format!("{}.{name}", record.info.address);
        if matches!(destination, Destination::Dropped) {
            if !blocks.is_empty() {
                self.warn_dropped(record, name, at);
            }
            return Ok(());
        }
        let inner = nested_type(destination, api_type)
            .ok_or_else(|| at.error(format!("{address} is an attribute, not a block")))?;
        let is_list = matches!(destination, Destination::Field(_, of) if of.shape() == Shape::List);
        let is_indexed = is_list || !self.writes_blocks_as_attributes();
        let group = Group { address: &address, api_type: inner, parent: api_type.name(), is_indexed };
        let Some(records) = self.nested_records(&group, blocks)? else {
            let unknown = Value::missing(address, Origin::Ignored, at);
            record.attributes.insert(name.into(), self.evaluator.unknown_from(&[unknown], at)?);
            return Ok(());
        };
        let mut jsons = Vec::new();
        let mut values = Vec::new();
        for (json, value) in records.into_iter().map(Record::into_parts) {
            let is_dropped = json == json!({}) && defaults::is_dropped_if_blank(inner.name());
            if !is_dropped {
                jsons.push(json);
            }
            values.push(value);
        }
        let referenced = if self.writes_blocks_as_attributes() && !is_list {
            values.pop().unwrap_or_else(|| Value::null(ValueType::Unknown))
        } else {
            Value::list(ValueType::Unknown, values)
        };
        record.attributes.insert(name.into(), referenced);
        // `reshape` gives each projection an entry of its own.
        let keeps_all = is_list || api_type.name() == "VolumeProjection";
        if jsons.len() > 1 && !keeps_all {
            let at = blocks.get(1).map_or(at, |second| &second.at);
            if !fields::may_repeat(name) || (parent.is_empty() && self.kind.name != "PersistentVolume") {
                return Err(at.error(format!("{address} may be given only once")));
            }
            self.warn(at, &format!("the provider sends only the first {name} block"));
        }
        if jsons.is_empty() {
            return Ok(());
        }
        match destination {
            Destination::Field(field, _) if keeps_all => {
                if let Some(input) = sets::hash_input(self.kind.name, api_type.name(), field) {
                    sets::sort_by_checksum(&mut jsons, input);
                }
                record.fields.insert(field.into(), jsons.into());
            }
            Destination::Field(field, _) => {
                record.fields.insert(field.into(), jsons.swap_remove(0));
            }
            // The members of an inline block belong to its parent.
            _ => record.fields.extend(jsons[0].as_object().cloned().unwrap_or_default()),
        }
        Ok(())
    }
}

/// Whether `name` says something about the object. At the top of a resource, some names only steer Terraform.
fn describes_object(parent: &str, name: &str) -> bool {
    !parent.is_empty() || !(META_ARGUMENTS.contains(&name) || name == "id")
}

/// The API type that a nested block fills; none where `destination` takes an attribute.
fn nested_type(destination: Destination, api_type: Type<'static>) -> Option<Type<'static>> {
    match destination {
        Destination::Field(_, of) => fields::record_of(of),
        Destination::Inline => Some(api_type),
        _ => None,
    }
}

/// Reads an object as a block, and a list of them as several.
pub(super) fn blocks_of_value(name: &str, value: &Value, at: &Location) -> Result<Vec<Block>> {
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
            let entries = object.entries().map_err(|cause| at.error_in(name, cause))?;
            let literal = |value: &Value| Expression::new(at, Node::Literal(value.clone()));
            body.attributes = entries.iter().map(|(key, value)| (key.clone(), literal(value))).collect();
        }
        blocks.push(Block { at: at.clone(), name: name.into(), labels: Vec::new(), body: body.into() });
    }
    Ok(blocks)
}
