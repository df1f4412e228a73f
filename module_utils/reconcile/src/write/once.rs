//! Sends a write once, and reports what the server has to say about it.

use cluster::{Address, Collection, Reply, Resource, Result, Run};
use manifest::{Object, ObjectId};
use serde_json::Value;

use super::planned::Planned;
use crate::engine::Engine;

/// The server's answer to a write that was planned for `live`. Only a trial, or a write whose failure does not matter,
/// calls this directly.
pub async fn write_once(
    engine: &Engine,
    address: &Address,
    mut planned: Planned,
    live: Option<&Value>,
    run: Run,
) -> Result<Value> {
    loop {
        let Planned { write, guard, subresource, fallback } = planned;
        let destination = subresource.map_or_else(|| address.clone(), |subresource| address.subresource(subresource));
        match (engine.cluster.write(&destination, write, &guard.preconditions(live), run).await, fallback) {
            (Ok(reply), _) => {
                return Ok(report_warnings(engine, address.collection().resource(), address.id(), reply).await);
            }
            (Err(error), Some(fallback)) if (fallback.is_called_for)(&error) => planned = *fallback.planned,
            (Err(error), _) => return Err(error),
        }
    }
}

/// Creates an object that has no name to read it by, such as a review.
pub async fn create_nameless(engine: &Engine, collection: &Collection, object: &Value, run: Run) -> Result<Value> {
    let reply = engine.cluster.create(collection, object, run).await?;
    Ok(report_warnings(engine, collection.resource(), object.id(), reply).await)
}

/// Names the object in each of the server's warnings, and for an unknown field the one that was probably meant.
async fn report_warnings(engine: &Engine, resource: &Resource, id: ObjectId, reply: Reply<Value>) -> Value {
    for warning in reply.warnings {
        let Some(quoted) = warning.strip_prefix("unknown field ") else {
            engine.task.warn(format!("{id}: {warning}"));
            continue;
        };
        let path = quoted.trim_matches('"');
        let schema = engine.schemas.fetch(&engine.cluster, resource).await;
        let hint = schema.map(|schema| manifest::validate::hint_for(path, schema.root()));
        engine.task.warn(format!("{id}: {path}: unknown field{}", hint.unwrap_or_default()));
    }
    reply.body
}
