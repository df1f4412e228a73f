//! From one instance of a resource to the object that the provider would send.

use std::collections::BTreeSet;

use manifest::schema::Type;
use manifest::validate::{self, Rules};
use manifest::{Object, secret};
use serde_json::Value as Json;

use super::arguments::{META_ARGUMENTS, refuse_blocks};
use super::blocks::BlockWalker;
use super::evaluator::Evaluator;
use super::scope::Scope;
use crate::error::{Location, Result};
use crate::mapping::kinds::ResourceKind;
use crate::mapping::read_back::as_stored;
use crate::mapping::{fields, scalars};
use crate::syntax::Block;
use crate::value::{Entries, Origin, Value};

const MANIFEST_ARGUMENTS: &[&str] = &["manifest", "wait", "wait_for", "field_manager", "computed_fields", "object"];

/// Adds the object of a resource such as `kubernetes_deployment`, and returns what a reference to it gives.
pub(super) fn typed(
    evaluator: &mut Evaluator,
    kind: ResourceKind,
    address: &str,
    block: &Block,
    scope: &Scope,
) -> Result<Value> {
    let at = &block.at;
    let schema = Type::of_kind(kind.api_version, kind.name).ok_or_else(|| at.error("the kind has no schema"))?;
    let mut record = BlockWalker { evaluator, kind, is_in_stored_block: false }.root(block, scope, schema, address)?;
    let mut object = Json::from(std::mem::take(&mut record.fields));
    object["apiVersion"] = kind.api_version.into();
    object["kind"] = kind.name.into();
    secret::fold_string_data(&mut object);
    // `metadata` is a list of one block, or an object in the one resource type that has nested attributes.
    let metadata = record.attributes.get("metadata").map(|metadata| metadata.get("0").unwrap_or(metadata));
    if let Some(unknown) = Value::unknown_among(["name", "namespace"].iter().filter_map(|name| metadata?.get(name))) {
        record.attributes.insert("id".into(), unknown);
        return Ok(record.into_value());
    }
    if object.name().is_empty() {
        let name = evaluator.value_after_apply(format!("{address}.metadata[0].name"), Origin::GeneratedName, at);
        if name.is_unknown() && object.meta("generateName").is_empty() {
            return Err(at.error(format!("{address} needs a metadata block with a name")));
        }
        // Without the name, each run would make one more object, where Terraform makes one in all.
        if evaluator.require_known(&name, at)?.is_none() {
            let name = name.string().unwrap_or_default();
            if name.is_empty() {
                return Err(at.error(format!("{address}: its name is empty")));
            }
            object.set_meta("name", &*name);
            record.info.sensitive.insert("id".into());
        }
    }
    if !object.name().is_empty() {
        let id =
            if kind.is_namespaced { format!("{}/{}", object.namespace(), object.name()) } else { object.name().into() };
        record.attributes.insert("id".into(), id.into());
        if record.attributes.get("metadata").is_some_and(|metadata| metadata.summary().has_sensitive) {
            record.info.sensitive.insert("id".into());
        }
    }
    // Where a value is missing, the object is incomplete, and the conversion will fail anyway.
    if evaluator.missing.is_empty() {
        check_schema(&object, schema, address, at)?;
        evaluator.add_object(address, object, at)?;
    }
    Ok(record.into_value())
}

/// Adds the object of a `kubernetes_manifest`, and returns what a reference to the resource gives.
pub(super) fn manifest(evaluator: &mut Evaluator, address: &str, block: &Block, scope: &Scope) -> Result<Value> {
    check_manifest_arguments(address, block)?;
    let expression =
        block.body.attribute("manifest").ok_or_else(|| block.at.error(format!("{address} needs a manifest")))?;
    let value = evaluator.evaluate(expression, scope)?;
    let at = &expression.at;
    let value = evaluator.manifest_with_ignore_changes(value, address, at);
    let value = evaluator.with_impure_from_state(value, &format!("{address}.manifest"), at);
    if let Some(unknown) = evaluator.require_known(&value, at)? {
        let attributes = Entries::from([("manifest".into(), value), ("object".into(), unknown)]);
        return Ok(Value::bare_block(address.into(), attributes, BTreeSet::new()));
    }
    refuse_blocks(&value, "manifest", "use its attributes", at)?;
    let failed = |cause| at.error_in(address, cause);
    let entries = value.entries().map_err(failed)?;
    let text = |name: &str| entries.get(name).and_then(|value| value.string().ok()).unwrap_or_default();
    let schema = Type::of_kind(&text("apiVersion"), &text("kind"));
    let mut object = scalars::verbatim(&value, schema, "manifest").map_err(failed)?;
    // A custom resource has no schema here, but its metadata has.
    let metadata_type = fields::metadata_type();
    if let (Some(metadata), Some(expected)) = (entries.get("metadata"), metadata_type) {
        object["metadata"] = scalars::verbatim(metadata, metadata_type, "manifest.metadata").map_err(failed)?;
        check_schema(&object["metadata"], expected, &format!("{address}: metadata"), at)?;
    }
    if [object.api_version(), object.kind(), object.name()].contains(&"") {
        return Err(failed("the manifest needs apiVersion, kind and metadata.name".into()));
    }
    if let Some(schema) = schema {
        check_schema(&object, schema, address, at)?;
    }
    let mut sensitive = BTreeSet::new();
    if evaluator.is_sensitive || secret::is_secret(&object) {
        sensitive.extend(["manifest".into(), "object".into()]);
    }
    let stored = as_stored(&object, format!("{address}.object"));
    evaluator.add_object(address, object, &block.at)?;
    Ok(Value::bare_block(
        address.into(),
        Entries::from([("manifest".into(), value), ("object".into(), stored)]),
        sensitive,
    ))
}

/// Fails if the `kubernetes_manifest` has an attribute or a block that the provider does not know.
fn check_manifest_arguments(address: &str, resource: &Block) -> Result<()> {
    let attributes = resource.body.attributes.iter().map(|(name, expression)| (name.as_str(), &expression.at));
    let blocks = resource.body.blocks.iter().map(|block| (block.name.as_str(), &block.at));
    for (name, at) in attributes.chain(blocks) {
        if name != "dynamic" && !META_ARGUMENTS.contains(&name) && !MANIFEST_ARGUMENTS.contains(&name) {
            return Err(at.error(format!("{address} has no attribute or block {name}")));
        }
    }
    Ok(())
}

/// Fails at the first unknown or missing field. Every scalar has its field's type by now, so no message quotes a value.
fn check_schema(object: &Json, schema: Type, subject: &str, at: &Location) -> Result<()> {
    let faults = validate::faults(object, schema, Rules { unknown_fields: true, missing_fields: true });
    if let Some(fault) = faults.first() {
        return Err(at.error(format!("{subject}: {fault}")));
    }
    Ok(())
}
