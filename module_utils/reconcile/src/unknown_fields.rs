//! Keeps a definition's fields from being dropped by a server that does not know them.
//!
//! The server refuses such a write itself, at the object's turn. This finds the field before the task's first write.
//! The built-in schemas cost no request, so they raise the suspicion. The cluster's own schema has the last word.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use cluster::{FieldValidation, Resource, ServerVersion};
use futures::{StreamExt, stream};
use manifest::schema::Type;
use manifest::{Object, recent_fields, unknown_fields};
use serde_json::Value;

use crate::engine::Engine;
use crate::intent::Intent;
use crate::select::Target;

const SCHEMAS_AT_ONCE: usize = 8;
const MOST_SHOWN: usize = 5;

/// When the cluster is asked for a schema.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SchemaFetch {
    /// Only to confirm what a cached schema has found. That will do where the server's own refusal would come before
    /// any write.
    ToConfirm,
    /// For each kind, unless the built-in schema will do.
    Always,
}

/// Fails if one of `targets` has a field that its cluster would drop.
pub(crate) async fn check(engine: &Engine, intent: &Intent, targets: &[&Target], fetch: SchemaFetch) -> Result<()> {
    if engine.field_validation == FieldValidation::Warn || targets.is_empty() {
        return Ok(());
    }
    if fetch == SchemaFetch::Always {
        let custom = targets.iter().filter(|target| Type::of(&target.desired).is_none());
        fetch_schemas(engine, custom.copied()).await;
    }

    let mut found = Vec::new();
    for Target { kind, desired, .. } in targets {
        let Some(resource) = kind.resource() else { continue };
        let faults = if fetch == SchemaFetch::Always && may_be_too_recent(engine, desired).await {
            by_cluster(engine, resource, desired).await
        } else {
            faults(engine, resource, desired).await
        };
        found.extend(faults.into_iter().map(|fault| format!("{}: {fault}", desired.id())));
    }
    ensure!(found.is_empty(), "{}", refusal(intent, &found));
    Ok(())
}

/// Fails if the cluster's own schema lacks a field of `object`.
pub(crate) async fn check_one(engine: &Engine, intent: &Intent, resource: &Resource, object: &Value) -> Result<()> {
    let found = by_cluster(engine, resource, object).await;
    ensure!(found.is_empty(), "{}: {}", object.id(), refusal(intent, &found));
    Ok(())
}

/// The unknown fields of `object`, if the cached schema finds any and the cluster agrees.
pub(crate) async fn faults(engine: &Engine, resource: &Resource, object: &Value) -> Vec<String> {
    let Some(cached) = engine.schemas.cached(&resource.api_version, &resource.kind) else { return Vec::new() };
    if unknown_fields::faults(object, cached.root()).is_empty() {
        return Vec::new();
    }
    by_cluster(engine, resource, object).await
}

/// The unknown fields of `object` by the cluster's own schema; none if that cannot be had.
async fn by_cluster(engine: &Engine, resource: &Resource, object: &Value) -> Vec<String> {
    let schema = engine.schemas.of_cluster(&engine.cluster, resource).await;
    let Some(schema) = schema else { return Vec::new() };
    unknown_fields::faults(object, schema.root())
}

/// Takes out of `object` the unknown fields that are null. They ask for nothing, and the server would refuse them.
pub(crate) async fn remove_nulls(engine: &Engine, resource: &Resource, object: &mut Value) {
    if !has_null(object) {
        return;
    }
    // The cluster's schema costs a request, which a cached one that knows each such field spares.
    let cached = engine.schemas.cached(&resource.api_version, &resource.kind);
    let is_suspect = cached.is_none_or(|cached| unknown_fields::has_nulls(object, cached.root()));
    if is_suspect && let Some(schema) = engine.schemas.of_cluster(&engine.cluster, resource).await {
        unknown_fields::remove_nulls(object, schema.root());
    }
}

/// The message that refuses unknown fields: the first few of `faults`, and what to do about them.
pub(crate) fn refusal(intent: &Intent, faults: &[String]) -> String {
    let mut message = text::list::first_few(faults, MOST_SHOWN, "; ");
    // A server-side apply is refused in any case.
    if intent.applier().is_none() {
        message += "; correct it, or give k8s the option validate: {fail_on_error: false} to have the server drop it";
    }
    message
}

/// Whether `object` has a field that the built-in schemas know, and its server may not.
async fn may_be_too_recent(engine: &Engine, object: &Value) -> bool {
    Type::of(object).is_some_and(|builtin| recent_fields::are_in(object, builtin))
        && engine.cluster.server_version_before(ServerVersion::BUILT_IN).await.is_some()
}

async fn fetch_schemas(engine: &Engine, targets: impl Iterator<Item = &Target>) {
    let resources = targets.filter_map(|target| target.kind.resource());
    let distinct: HashMap<_, _> =
        resources.map(|resource| ((&resource.api_version, &resource.kind), resource)).collect();
    let fetches =
        stream::iter(distinct.into_values()).map(|resource| engine.schemas.of_cluster(&engine.cluster, resource));
    fetches.buffer_unordered(SCHEMAS_AT_ONCE).count().await;
}

fn has_null(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(members) => members.iter().any(has_null),
        Value::Object(entries) => entries.values().any(has_null),
        _ => false,
    }
}
