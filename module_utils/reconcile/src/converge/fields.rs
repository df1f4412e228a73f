//! The points of a task at which an unknown field can come to light: before the first write, at the object's turn, in
//! the server's refusal, and in what an old server has stored.

use anyhow::{Context, Result, bail};
use cluster::{FieldValidation, ServerVersion};
use manifest::Object;
use manifest::schema::Type;
use plan::{Update, dropped};
use serde_json::Value;
use tokio::time::Instant;

use super::new_kinds::await_schema;
use super::subject::{Subject, is_filtered_out};
use crate::engine::Engine;
use crate::instructions::Instructions;
use crate::intent::Intent;
use crate::select::Target;
use crate::unknown_fields::{self, SchemaFetch};

/// Fails where a definition has a field that the server would drop, or more of them than an apply can record.
///
/// `is_proven` says, by its index, whether a target's live object has all its fields already. So a task that changes
/// nothing asks for no schema.
pub async fn check_fields(
    engine: &Engine,
    instructions: &Instructions,
    targets: &[Target],
    fetch: SchemaFetch,
    is_proven: &dyn Fn(usize) -> bool,
) -> Result<()> {
    if instructions.batch.continue_on_error || !instructions.intent.writes_definitions() {
        return Ok(());
    }
    let mut unproven = Vec::new();
    for (index, target) in targets.iter().enumerate() {
        if !is_filtered_out(instructions, target) && !is_proven(index) {
            unproven.push(target);
        }
    }
    if let Some(update @ Update::Apply) = instructions.intent.update() {
        for Target { desired, .. } in &unproven {
            plan::check(desired, None, update).with_context(|| desired.id())?;
        }
    }
    unknown_fields::check(engine, &instructions.intent, &unproven, fetch).await
}

/// Checks a server-side apply of a custom kind. The server lets some pass with an unknown field, and then drops that.
pub async fn check_applied(
    engine: &Engine,
    intent: &Intent,
    subject: &Subject<'_>,
    live: Option<&Value>,
) -> Result<()> {
    let is_custom_apply = intent.applier().is_some() && Type::of(&subject.desired).is_none();
    let is_proven = || live.is_some_and(|live| dropped::has_every_field(live, &subject.desired));
    if is_custom_apply && engine.field_validation == FieldValidation::Strict && !is_proven() {
        return unknown_fields::check_one(engine, intent, &subject.resource, &subject.desired).await;
    }
    Ok(())
}

/// Names the field for which the server has refused a write. If the kind's schema has them all, an earlier task has
/// just changed that, and this returns once the server has caught up.
pub async fn after_refusal(
    engine: &Engine,
    intent: &Intent,
    subject: &Subject<'_>,
    live: Option<&Value>,
) -> Result<()> {
    unknown_fields::check_one(engine, intent, &subject.resource, &subject.desired).await?;
    await_schema(engine, intent, subject, live, Instant::now()).await
}

/// Checks that the server has `stored` each field. One from before field validation drops an unknown field without a
/// warning, and may publish no schema either, so this shows only in its answer.
pub async fn check_stored(engine: &Engine, intent: &Intent, desired: &Value, stored: &Value) -> Result<()> {
    let paths = if intent.writes_definitions() { dropped::fields(desired, stored) } else { Vec::new() };
    if paths.is_empty() {
        return Ok(());
    }
    let Some(version) = engine.cluster.server_version_before(ServerVersion::FIELD_VALIDATION).await else {
        return Ok(());
    };
    let faults: Vec<_> = paths.iter().map(|path| format!("{path}: unknown field in {version}")).collect();
    if engine.field_validation == FieldValidation::Strict {
        // The rest of the object is stored, so the failure counts as a change.
        engine.note_unsure(desired.id());
        bail!("{}: the server has dropped {}", desired.id(), unknown_fields::refusal(intent, &faults));
    }
    for fault in faults {
        engine.warn_about(desired.id(), &fault);
    }
    Ok(())
}
