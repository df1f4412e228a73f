//! From one instance of a resource to the object that the provider would send.

use std::collections::BTreeSet;

use manifest::schema::Type;
use manifest::validate::{self, Rules};
use manifest::{Object, secret};
use serde_json::Value as Json;

use super::blocks::{BlockWalker, META_ARGUMENTS, refuse_blocks};
use super::evaluator::Evaluator;
use super::scope::Scope;
use crate::error::{Place, Result};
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
    let metadata = record.attributes.get("metadata").and_then(|it| it.get("0").or(Some(it)));
    if let Some(unknown) = Value::unknown_among(["name", "namespace"].iter().filter_map(|it| metadata?.get(it))) {
        record.attributes.insert("id".into(), unknown);
        return Ok(record.into_parts().1);
    }
    if object.name().is_empty() {
        let name = evaluator.applied(format!("{address}.metadata[0].name"), Origin::GeneratedName, at);
        if name.is_unknown() && object.meta("generateName").is_empty() {
            return Err(at.error(format!("{address} needs a metadata block with a name")));
        }
        // Without the name, each run would make one more object, where Terraform makes one in all.
        if evaluator.demand(&name, at)?.is_none() {
            let name = name.text().ok().filter(|name| !name.is_empty());
            object.set_meta("name", &*name.ok_or_else(|| at.error(format!("{address}: its name is empty")))?);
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
    if evaluator.missing.is_empty() {
        check_schema(&object, schema, address, at)?;
        evaluator.add_object(address, object, at)?;
    }
    Ok(record.into_parts().1)
}

/// The same for a `kubernetes_manifest`.
pub(super) fn manifest(evaluator: &mut Evaluator, address: &str, block: &Block, scope: &Scope) -> Result<Value> {
    let attributes = block.body.attributes.iter().map(|(name, it)| (name, &it.at));
    for (name, at) in attributes.chain(block.body.blocks.iter().map(|it| (&it.name, &it.at))) {
        if name != "dynamic" && ![META_ARGUMENTS, MANIFEST_ARGUMENTS].concat().contains(&name.as_str()) {
            return Err(at.error(format!("{address} has no attribute or block {name}")));
        }
    }
    let expression =
        block.body.attribute("manifest").ok_or_else(|| block.at.error(format!("{address} needs a manifest")))?;
    let (value, at) = (evaluator.evaluate(expression, scope)?, &expression.at);
    let value = evaluator.manifest_unless_ignored(value, address, at);
    let value = evaluator.recall_volatile(value, &format!("{address}.manifest"), at);
    if let Some(unknown) = evaluator.demand(&value, at)? {
        let attributes = Entries::from([("manifest".into(), value), ("object".into(), unknown)]);
        return Ok(Value::bare_block(address.into(), attributes, BTreeSet::new()));
    }
    refuse_blocks(&value, "manifest", "use its attributes", at)?;
    let failed = |cause| at.error(format!("{address}: {cause}"));
    let entries = value.entries().map_err(failed)?;
    let text = |name: &str| entries.get(name).and_then(|it| it.text().ok()).unwrap_or_default();
    let schema = Type::of_kind(&text("apiVersion"), &text("kind"));
    let mut object = scalars::verbatim(&value, schema, "manifest").map_err(failed)?;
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

/// Every scalar has its field's type by now, so no fault quotes a value.
fn check_schema(object: &Json, schema: Type, subject: &str, at: &Place) -> Result<()> {
    let faults = validate::faults(object, schema, Rules { unknown_fields: true, missing_fields: true });
    if let Some(fault) = faults.first() {
        return Err(at.error(format!("{subject}: {fault}")));
    }
    Ok(())
}
