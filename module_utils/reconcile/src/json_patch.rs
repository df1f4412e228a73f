//! Applies a JSON patch to an object: whole or not at all, and never twice.

use anyhow::{Context, Error, Result, bail};
use cluster::{Address, Write};
use manifest::field_path::HiddenFields;
use manifest::{Object, secret};
use plan::change::is_altered;
use serde::Deserialize;
use serde_json::Value;
use task::Task;
use tokio::time::Instant;

use crate::engine::{Engine, unreadable};
use crate::outcome::{Change, Outcome, Report};
use crate::preview::{self, Existing};
use crate::wait::{Wait, Waiter};
use crate::write::{Attempt, Guard, Idempotency, Planned, Seen, Written, write_guarded};

/// The API server takes no larger request.
const LARGEST_OBJECT: usize = 3 << 20;

/// Patches the object at `address`, and waits for it. A change to `hidden` fields alone does not count as one.
pub async fn run(
    engine: &Engine,
    address: &Address,
    operations: &[Value],
    hidden: &HiddenFields,
    wait: Option<&Wait>,
) -> Report {
    let resource = address.collection().resource();
    if resource.is("", "Secret") {
        for operation in operations {
            conceal(&engine.task, &operation["value"]);
        }
    }
    let mut report = engine.report(&address.id(), patch(engine, address, operations, hidden).await);
    if let (Some(wait), Some(object)) = (wait, report.outcome.object()) {
        let waiter = Waiter { engine, wait, began: Instant::now(), timed_out: "Resource update timed out" };
        let waited = waiter.until_goal(resource, object, &report.outcome).await;
        // Check mode does not wait, so it has no duration to report.
        if !engine.task.check_mode || waited.error.is_some() {
            report.waited = Some(waited);
        }
    }
    report
}

async fn patch(engine: &Engine, address: &Address, operations: &[Value], hidden: &HiddenFields) -> Result<Outcome> {
    let id = address.id();
    let live = match preview::read_existing(engine, address).await.with_context(|| unreadable(&id))? {
        Existing::Live(live) => live,
        Existing::Foreseen(object) => return predict(engine, object, operations, hidden),
    };
    let plan = async |attempt: Attempt<'_>| match attempt.live {
        Some(live) if !leaves_as_it_is(live, operations) => {
            Ok(Some(Planned::new(Write::JsonPatch(operations.into()), Guard::Version)))
        }
        Some(_) | None => Ok(None),
    };
    match write_guarded(engine, address, Seen::fresh(Some(live)), Idempotency::NonIdempotent, plan).await? {
        Written::Done { before: Some(before), after: Some(after) } => {
            let is_change = is_altered(&before, &after, hidden, None);
            Ok(if is_change { Outcome::Updated(Change { before, after }) } else { Outcome::Unchanged(after) })
        }
        Written::NotNeeded(Some(live)) => Ok(Outcome::Unchanged(live)),
        Written::Done { .. } | Written::NotNeeded(None) => {
            bail!("{id}: Failed to patch existing object: it was deleted meanwhile")
        }
        Written::Refused { live, error } => {
            let is_invalid = error.is(400) || error.is(422);
            let fault = if is_invalid { patched(live.unwrap_or_default(), operations).err() } else { None };
            Err(Error::new(error)
                .context(format!("{id}: Failed to patch existing object{}", fault.unwrap_or_default())))
        }
        Written::Unsure(error) => {
            let doubt = "an answer was lost, so the patch may have been applied; check the object before a new run";
            Err(Error::new(error).context(format!("{id}: {doubt}")))
        }
    }
}

/// The outcome for an object that only an earlier task in check mode would have written.
fn predict(engine: &Engine, before: Value, operations: &[Value], hidden: &HiddenFields) -> Result<Outcome> {
    let id = before.id();
    match patched(before.clone(), operations) {
        Ok(after) if is_altered(&before, &after, hidden, None) => Ok(Outcome::Updated(Change { before, after })),
        Ok(after) => Ok(Outcome::Unchanged(after)),
        // Only an object that has been through a dry run has a uid, and with it the server's defaults.
        Err(fault) if !before.uid().is_empty() && !secret::is_secret(&before) => {
            bail!("{id}: Failed to patch existing object{fault}")
        }
        Err(fault) => {
            let doubt = "the patch does not fit what an earlier task would write, unless the server adds to that";
            engine.warn_about(id, &format!("{doubt}{fault}"));
            Ok(Outcome::Updated(Change { after: before.clone(), before }))
        }
    }
}

/// Whether the patch is sure to fit `object` and to change nothing, so that it need not be sent.
fn leaves_as_it_is(object: &Value, operations: &[Value]) -> bool {
    patched(object.clone(), operations).is_ok_and(|patched| patched == *object)
}

/// `object` after the patch, or else the first operation that does not fit it, which the server does not name.
fn patched(mut object: Value, operations: &[Value]) -> Result<Value, String> {
    for (given, number) in operations.iter().zip(1..) {
        let fault = |fault: String| format!(": operation {number} on {}: {fault}", given["path"]);
        let operation = json_patch::PatchOperation::deserialize(given).map_err(|error| fault(error.to_string()))?;
        json_patch::patch(&mut object, &[operation]).map_err(|error| fault(error.kind.to_string()))?;
        // Each copy may double the object.
        if given["op"] == "copy" && object.to_string().len() > LARGEST_OBJECT {
            return Err(fault(format!("the object would be larger than {} MB", LARGEST_OBJECT >> 20)));
        }
    }
    Ok(object)
}

/// Keeps the texts in an operation's `value` out of every message.
fn conceal(task: &Task, value: &Value) {
    match value {
        Value::String(text) => task.conceal(text),
        Value::Object(entries) => {
            for value in entries.values() {
                conceal(task, value);
            }
        }
        _ => {}
    }
}
