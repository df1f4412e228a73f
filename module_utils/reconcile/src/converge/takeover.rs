//! The second write of a server-side apply, which takes the object over from the playbook's earlier ways of writing it.

use anyhow::{Context, Result};
use cluster::Write;
use manifest::Object;
use plan::takeover::{self, Takeover};
use serde_json::Value;

use super::subject::Subject;
use crate::engine::Engine;
use crate::intent::Intent;
use crate::schemas::Schema;
use crate::write::{Attempt, Guard, Planned, update_existing};

/// Makes the applier the only owner of its fields in `applied`, and removes what a client-side apply has left there.
/// `before` is the object as the apply found it. Returns the object afterwards.
pub async fn complete(
    engine: &Engine,
    intent: &Intent,
    subject: &Subject<'_>,
    before: &Value,
    applied: Value,
) -> Result<Value> {
    let Some(manager) = intent.applier() else { return Ok(applied) };
    let takeover = match intent {
        Intent::Present { .. } => Takeover::of(&subject.desired, before),
        // A patch is not meant as the whole object.
        Intent::Patched(_) => None,
        // A write of the status cannot change who owns what.
        Intent::Status { .. } | Intent::Created(_) | Intent::Restarted | Intent::Absent(_) => return Ok(applied),
    };
    let schema = if takeover.is_some() { engine.schemas.fetch(&engine.cluster, &subject.resource).await } else { None };
    let completed =
        |live: &Value| takeover.as_ref()?.completed(&subject.desired, live, schema.as_ref().map(Schema::root));
    // The dry run of the apply is not stored, so no second one can build on it.
    if engine.task.check_mode || applied.is_terminating() {
        return Ok(completed(&applied).unwrap_or(applied));
    }

    let plan = async |live: &Value, _: Attempt<'_>| {
        let patch = takeover::patch(live, completed(live).as_ref(), manager);
        Ok(patch.map(|patch| Planned::new(Write::MergePatch(patch), Guard::Version)))
    };
    let id = subject.desired.id();
    let change = update_existing(engine, &subject.address()?, applied, plan).await;
    // The apply is stored, so a failure here counts as a change.
    if change.is_err() {
        engine.note_unsure(id.clone());
    }
    let failed = || format!("{id}: it is applied, but the fields of earlier writes could not be taken over");
    Ok(change.with_context(failed)?.after)
}
