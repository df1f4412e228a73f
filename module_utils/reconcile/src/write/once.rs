//! Sends a write once, and reports what the server has to say about it.

use cluster::{Address, Collection, DryRun, FieldValidation, Reply, Resource, Result};
use manifest::{Object, ObjectId};
use serde_json::Value;

use super::planned::Planned;
use crate::engine::Engine;
use crate::rejection::dropped_field;

/// The server's answer to a write that was planned for `live`. Only a write with no version to go by, or one whose
/// failure does not matter, calls this directly.
pub async fn write_once(engine: &Engine, address: &Address, planned: Planned, live: Option<&Value>) -> Result<Value> {
    let answer = attempt_write(engine, address, planned, live).await;
    if answer.as_ref().is_err_and(|error| error.may_have_applied) {
        engine.note_unsure(address.id());
    }
    answer
}

/// [`write_once`] for a caller that finds out itself what became of a write whose answer was lost.
pub(super) async fn attempt_write(
    engine: &Engine,
    address: &Address,
    planned: Planned,
    live: Option<&Value>,
) -> Result<Value> {
    let answer = send(engine, address, planned, live, engine.dry_run(), engine.field_validation).await;
    report_warnings(engine, address.collection().resource(), address.id(), answer).await
}

/// What the server would answer to a write. Nothing is stored, and no warning is reported. An unknown field is among
/// the warnings of the answer.
pub async fn try_out(
    engine: &Engine,
    address: &Address,
    planned: Planned,
    live: Option<&Value>,
) -> Result<Reply<Value>> {
    send(engine, address, planned, live, DryRun::All, FieldValidation::Warn).await
}

/// Creates an object that has no name to read it by, such as a review.
pub async fn create_nameless(engine: &Engine, collection: &Collection, object: &Value) -> Result<Value> {
    let answer = engine.cluster.create(collection, object, engine.dry_run(), engine.field_validation).await;
    report_warnings(engine, collection.resource(), object.id(), answer).await
}

/// Sends `planned`, and then each fallback that a refusal calls for.
async fn send(
    engine: &Engine,
    address: &Address,
    mut planned: Planned,
    live: Option<&Value>,
    dry_run: DryRun,
    validation: FieldValidation,
) -> Result<Reply<Value>> {
    loop {
        let Planned { write, guard, subresource, fallback } = planned;
        let destination = match subresource {
            Some(subresource) => address.subresource(subresource),
            None => address.clone(),
        };
        let answer = engine.cluster.write(&destination, write, &guard.preconditions(live), dry_run, validation).await;
        match (answer, fallback) {
            (Err(error), Some(fallback)) if (fallback.is_called_for)(&error) => planned = *fallback.planned,
            (answer, _) => return answer,
        }
    }
}

/// Names the object in each of the server's warnings, and for an unknown field the one that was probably meant.
async fn report_warnings(
    engine: &Engine,
    resource: &Resource,
    id: ObjectId,
    answer: Result<Reply<Value>>,
) -> Result<Value> {
    let warnings = match &answer {
        Ok(reply) => &reply.warnings,
        Err(error) => &error.warnings,
    };
    for warning in warnings {
        let Some(path) = dropped_field(warning) else {
            engine.warn_about(id.clone(), warning);
            continue;
        };
        let schema = engine.schemas.fetch(&engine.cluster, resource).await;
        let hint = schema.map(|schema| manifest::validate::hint_for(path, schema.root()));
        engine.warn_about(id.clone(), &format!("{path}: unknown field{}", hint.unwrap_or_default()));
    }
    answer.map(|reply| reply.body)
}
