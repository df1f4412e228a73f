//! Deletes and creates an object whose change the server refuses as immutable.

use anyhow::{Context, Error, Result, bail};
use cluster::{DeleteParams, Run};
use manifest::{Object, secret};
use plan::ready::Goal;
use plan::{Step, Update, removal, successor};
use serde_json::Value;
use tokio::time::Instant;

use super::put::put;
use super::refusal;
use super::subject::Subject;
use crate::engine::Engine;
use crate::intent::{DataLoss, Instructions};
use crate::outcome::{Change, Outcome};
use crate::wait::{Wait, Waiter};
use crate::write::deletion::{self, Removal};
use crate::write::{Attempt, Planned, Repeat, Seen, Written, write_guarded};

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
    let (id, definition) = (live.id(), subject.desired.take());
    let refused = || format!("{id}: it is not recreated");
    subject.desired = successor::of(&definition, &live, update).with_context(refused)?;
    let trial = try_creating(engine, &subject, &live, update).await;
    let trial = trial.with_context(|| format!("{}, since the new object is invalid", refused()))?;

    let plan = async |attempt: Attempt<'_>| {
        if attempt.live.is_none_or(|found| found.uid() != live.uid()) {
            return Ok(None);
        }
        // Without a policy, a Job's Pods would stay. With the version, what another writer adds meanwhile is not lost.
        Ok(deletion::plan(attempt, Removal::Delete, &DeleteParams::background()).map(Planned::only_as_read))
    };
    let address = subject.address()?;
    let deleted = write_guarded(engine, &address, Seen::fresh(Some(live.clone())), Repeat::Harmless, plan);
    let old = match deleted.await? {
        Written::Done { before, .. } => before.unwrap_or(live),
        Written::Needless(_) => live,
        Written::Refused { error, .. } | Written::Unsure(error) => {
            let is_in_doubt = error.may_have_applied && !engine.task.check_mode;
            let error = Error::new(error).context(format!("{id}: Failed to delete object"));
            return if is_in_doubt { Ok(not_recreated(live, error)) } else { Err(error) };
        }
    };
    if engine.task.check_mode {
        return Ok(Outcome::Recreated(Change { before: old, after: trial }));
    }
    subject.desired = successor::of(&definition, &old, update).unwrap_or(subject.desired);
    Ok(match create_once_gone(engine, instructions, &subject, &old).await {
        Ok(after) => Outcome::Recreated(Change { before: old, after }),
        Err(error) => not_recreated(old, error),
    })
}

fn not_recreated(old: Value, error: Error) -> Outcome {
    let mut message = "The old object is deleted, and result holds its last copy".to_owned();
    // Ansible does not show a Secret's values, so a task without `register` would lose them.
    if secret::is_secret(&old) {
        message += &match host::file::keep_privately("deleted-secret-", &old.to_string()) {
            Ok(path) => format!(", as does the file {}", path.display()),
            Err(error) => format!(", for register alone, since no file could be written ({error})"),
        };
    }
    Outcome::NotRecreated { old, error: error.context(message) }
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
    Err(refusal::explain(engine, intent, &subject.desired, existed, error))
}
