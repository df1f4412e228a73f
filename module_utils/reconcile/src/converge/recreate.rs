//! Deletes and creates an object whose change the server refuses as immutable.

use anyhow::{Context, Error, Result, bail};
use cluster::{DeleteParams, Run};
use manifest::Object;
use plan::ready::Goal;
use plan::{Step, Update, removal};
use serde_json::Value;
use tokio::time::Instant;

use super::put::put;
use super::refusal;
use super::subject::Subject;
use crate::engine::Engine;
use crate::intent::{DataLoss, Instructions};
use crate::outcome::{Change, Outcome};
use crate::wait::{Wait, Waiter};
use crate::write::deletion::{Removal, delete_exactly};
use crate::write::{Seen, Written};

/// The seconds that the old object may take to go, in a task that sets no wait.
const DEFAULT_TIMEOUT: u32 = 120;

/// Fails where `action` would delete data that the task has not given up.
pub fn refuse_data_loss(live: &Value, action: &str, data_loss: DataLoss) -> Result<()> {
    if let (Some(loss), DataLoss::Refused) = (removal::data_at_risk(live), data_loss) {
        bail!("{}: {action} would delete it, and with it {loss}; set allow_data_loss: true to go ahead", live.id());
    }
    Ok(())
}

/// Puts a new object in the place of `live`. An error means that `live` is still there.
pub async fn recreate(
    engine: &Engine,
    instructions: &Instructions,
    update: &Update,
    mut subject: Subject<'_>,
    live: Value,
) -> Result<Outcome> {
    let id = live.id();
    carry_data_over(&mut subject.desired, &live, update);
    let trial = try_creating(engine, &subject, &live, update).await;
    let trial = trial.with_context(|| format!("{id}: it is not recreated, since the new object is invalid"))?;
    if engine.task.check_mode {
        return Ok(Outcome::Recreated(Change { before: live, after: trial }));
    }
    // Without a policy, a Job's Pods would stay.
    match delete_exactly(engine, &subject.address()?, &live, Removal::Delete, &DeleteParams::background()).await? {
        Written::Done { .. } | Written::Needless(_) => {}
        Written::Refused { error, .. } | Written::Unsure(error) => {
            return Err(Error::new(error).context(format!("{id}: Failed to delete object")));
        }
    }
    Ok(match create_once_gone(engine, instructions, &subject, &live).await {
        Ok(after) => Outcome::Recreated(Change { before: live, after }),
        Err(error) => Outcome::NotRecreated(error),
    })
}

/// A patch of one key is a valid ConfigMap or Secret by itself, so without this the other keys would be lost.
fn carry_data_over(desired: &mut Value, live: &Value, update: &Update) {
    if matches!(update, Update::Patch(_)) && (live.is("", "ConfigMap") || live.is("", "Secret")) {
        let merged = plan::predict(desired, Some(live), update);
        for field in ["data", "binaryData", "type", "immutable"] {
            if !merged[field].is_null() {
                desired[field] = merged[field].clone();
            }
        }
    }
}

/// The new object, once a dry run has accepted it.
async fn try_creating(engine: &Engine, subject: &Subject<'_>, live: &Value, update: &Update) -> Result<Value> {
    let (Step::Create(new) | Step::ServerSideApply(new, _)) = plan::step(&subject.desired, None, update) else {
        return Ok(subject.desired.clone());
    };
    let trial = removal::without_held_addresses(new.clone(), live);
    match engine.cluster.create(&subject.collection()?, &trial, Run::Dry).await {
        // The name is the last thing that the server checks.
        Err(error) if !error.is_already_exists() => Err(error.into()),
        Err(_) | Ok(_) => Ok(new),
    }
}

async fn create_once_gone(
    engine: &Engine,
    instructions: &Instructions,
    subject: &Subject<'_>,
    old: &Value,
) -> Result<Value> {
    let default_wait = Wait::new(Goal::default(), DEFAULT_TIMEOUT, 1);
    let wait = instructions.wait.as_ref().unwrap_or(&default_wait);
    let timed_out = "It is being deleted; run the task again to create it";
    let waiter = Waiter { engine, wait, began: Instant::now(), timed_out };
    if let Some(error) = waiter.until_gone(&subject.resource, old).await.error {
        return Err(error);
    }
    let intent = &instructions.intent;
    let (existed, error) = match put(engine, intent, subject, Seen::fresh(None)).await? {
        Written::Done { after: object, .. } | Written::Needless(object) => return Ok(object.unwrap_or_default()),
        Written::Refused { live, error } => (live.is_some(), error),
        Written::Unsure(error) => (false, error),
    };
    Err(refusal::explain(intent, &subject.desired, existed, error).context("The old object is deleted"))
}
