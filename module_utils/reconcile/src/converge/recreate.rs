//! Deletes and creates an object whose change the server refuses as immutable.

use std::io;
use std::path::PathBuf;

use anyhow::{Context, Error, Result, bail};
use cluster::{DeleteParams, DryRun};
use manifest::Object;
use plan::{Step, Update, removal, successor};
use serde_json::Value;

use super::put::put;
use super::subject::Subject;
use super::{refusal, terminating};
use crate::engine::Engine;
use crate::instructions::Instructions;
use crate::intent::{DataLoss, Intent};
use crate::outcome::{Change, Outcome};
use crate::write::deletion::{self, Removal};
use crate::write::{Attempt, Idempotency, Planned, Seen, Written, write_guarded};

/// Why an object that is only to be created is not.
pub const NAME_TAKEN: &str = "Failed to create object: another run has just taken its name";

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
    let definition = subject.desired.take();
    let refused = || format!("{id}: it is not recreated");
    let successor_of = |old: &Value| successor::of(&instructions.ignored.as_in(old, &definition, None), old, update);
    subject.desired = successor_of(&live).with_context(refused)?;
    // The successor has others' keys too, which must not be recorded as the task's.
    let creation = if let Update::Keys(_) = update { Update::default() } else { update.clone() };
    let trial = try_creating(engine, &subject, &live, &creation).await;
    let trial = trial.with_context(|| format!("{}, since the new object is invalid", refused()))?;

    let mut copy = LastCopy { is_needed: !engine.task.check_mode, file: None };
    let plan = async |attempt: Attempt<'_>| {
        // An object that has taken the name meanwhile is not the one whose update was refused.
        let Some(found) = attempt.live.filter(|found| found.uid() == live.uid()) else { return Ok(None) };
        copy.save(found);
        // With the version, what another writer adds meanwhile is not lost.
        Ok(deletion::plan(attempt, Removal::Delete, &DeleteParams::default()).map(Planned::at_read_version))
    };
    let address = subject.address()?;
    let deleted = write_guarded(engine, &address, Seen::fresh(Some(live.clone())), Idempotency::Idempotent, plan);
    let old = match deleted.await? {
        Written::Done { before, .. } => before.unwrap_or(live),
        Written::NotNeeded(_) => live,
        Written::Refused { error, .. } | Written::Unsure(error) => {
            let is_uncertain = error.may_have_applied && !engine.task.check_mode;
            let error = Error::new(error).context(format!("{id}: Failed to delete object"));
            return if is_uncertain { Ok(not_recreated(live, copy, error)) } else { Err(error) };
        }
    };
    if engine.task.check_mode {
        return Ok(Outcome::Recreated(Change { before: old, after: trial }));
    }
    // Made anew, since the object that was deleted may be a later version than `live`.
    subject.desired = successor_of(&old).unwrap_or(subject.desired);
    let intent = match instructions.intent {
        Intent::Created(_) => Intent::Created(creation),
        _ => Intent::present(creation),
    };
    Ok(match create_once_gone(engine, instructions, &intent, &subject, &old).await {
        Ok(after) => Outcome::Recreated(Change { before: old, after }),
        Err(error) => not_recreated(old, copy, error),
    })
}

fn not_recreated(old: Value, mut copy: LastCopy, error: Error) -> Outcome {
    let mut message = "The old object is deleted, and result holds its last copy".to_owned();
    // Taken out, so that the file outlives `copy`.
    match copy.file.take() {
        Some(Ok(path)) => message += &format!(", as does the file {}", path.display()),
        Some(Err(error)) => message += &format!(", for register alone, since no file could be written ({error})"),
        None => {}
    }
    Outcome::NotRecreated { old, error: error.context(message) }
}

/// A private file with the old object, from just before its deletion until the new one exists. A task that is killed in
/// between has no result, and one that fails may have a result that nobody registers and Ansible does not show.
struct LastCopy {
    is_needed: bool,
    file: Option<io::Result<PathBuf>>,
}

impl LastCopy {
    fn save(&mut self, old: &Value) {
        self.discard();
        if self.is_needed {
            let prefix = format!("deleted-{}-", old.kind().to_lowercase());
            self.file = Some(host::file::keep_privately(&prefix, &old.to_string()));
        }
    }

    fn discard(&mut self) {
        if let Some(Ok(path)) = self.file.take() {
            let _ = std::fs::remove_file(path);
        }
    }
}

impl Drop for LastCopy {
    fn drop(&mut self) {
        self.discard();
    }
}

/// The new object, once a dry run has accepted it.
async fn try_creating(engine: &Engine, subject: &Subject<'_>, live: &Value, update: &Update) -> Result<Value> {
    let (Step::Create(new) | Step::ServerSideApply(new, _)) = plan::step(subject.planned_from(), None, update) else {
        return Ok(subject.desired.clone());
    };
    let trial = removal::without_allocated_addresses(new.clone(), live);
    match engine.cluster.create(&subject.collection()?, &trial, DryRun::All, engine.field_validation).await {
        // The name is the last thing that the server checks.
        Err(error) if !error.is_already_exists() => Err(error.into()),
        Err(_) | Ok(_) => Ok(new),
    }
}

async fn create_once_gone(
    engine: &Engine,
    instructions: &Instructions,
    intent: &Intent,
    subject: &Subject<'_>,
    old: &Value,
) -> Result<Value> {
    terminating::until_gone(engine, instructions, subject, old).await?;
    let (existed, error) = match put(engine, intent, subject, Seen::fresh(None)).await? {
        Written::NotNeeded(_) if matches!(intent, Intent::Created(_)) => bail!("{}: {NAME_TAKEN}", old.id()),
        Written::Done { after: object, .. } | Written::NotNeeded(object) => return Ok(object.unwrap_or_default()),
        Written::Refused { live, error } => (live.is_some(), error),
        Written::Unsure(error) => (false, error),
    };
    Err(refusal::explain(engine, intent, &subject.desired, existed, error))
}
