//! Writes one subject, whether it can be read back or not, and in check mode whether the server can try it or not.

use anyhow::{Context, Result, bail, ensure};
use cluster::Write;
use manifest::Object;
use plan::typed;
use serde_json::Value;

use super::subject::Subject;
use super::{fields, step, takeover};
use crate::engine::Engine;
use crate::intent::Intent;
use crate::write::{Attempt, Idempotency, Planned, Seen, Written, create_nameless, write_guarded};

/// Carries out `intent` on the subject, beginning from the object as it was `seen`.
pub async fn put(engine: &Engine, intent: &Intent, subject: &Subject<'_>, seen: Seen) -> Result<Written> {
    if subject.is_simulated {
        return Ok(match decide(intent, subject, Attempt::first(seen.live.as_ref()))? {
            Some(_) => simulate(intent, subject, seen.live),
            None => Written::NotNeeded(seen.live),
        });
    }
    if subject.desired.name().is_empty() {
        return put_nameless(engine, intent, subject).await;
    }
    let address = subject.address()?;
    let plan = async |attempt: Attempt<'_>| decide(intent, subject, attempt);
    let mut written = write_guarded(engine, &address, seen, Idempotency::Idempotent, plan).await?;
    if let Written::Done { before, after: Some(after) } = &mut written {
        if let Some(before) = before {
            *after = takeover::complete(engine, intent, subject, before, after.take()).await?;
        }
        fields::check_stored(engine, intent, &subject.ignored.left_out_of(&subject.desired), after).await?;
    }
    Ok(written)
}

/// What a write to `live` would do, but for the server's defaults.
pub fn simulate(intent: &Intent, subject: &Subject, live: Option<Value>) -> Written {
    let after = match intent.update() {
        Some(update) => Some(plan::predict(subject.planned_from(), live.as_ref(), update)),
        // A dry run answers a deletion with the object too.
        None => live.clone(),
    };
    Written::Done { before: live, after }
}

/// The write that `intent` calls for, if the object as it was read may be written at all.
fn decide(intent: &Intent, subject: &Subject, attempt: Attempt) -> Result<Option<Planned>> {
    if let Some(live) = attempt.live {
        if subject.is_excluded_by_selector(live) {
            return Ok(None);
        }
        // After a lost answer, the object of a generated name is the task's own.
        ensure!(
            !subject.has_generated_name || attempt.follows_lost_answer(),
            "{}: Failed to create object: the generated name is taken; run the task again",
            subject.desired.id()
        );
        ensure!(
            !matches!(intent, Intent::Restarted) || !typed::is_paused(live),
            "{}: it is paused, so it cannot be restarted; set spec.paused to false first",
            subject.desired.id()
        );
        ensure!(
            !intent.creates() || !live.is_terminating() || subject.removes_finalizer,
            "{}: its deletion has just begun, so it would not stay; run the task again to create it",
            subject.desired.id()
        );
    }
    let planned = step::decide(intent, subject.planned_from(), attempt);
    if let (Some(_), Some(update)) = (&planned, intent.update()) {
        plan::check(&subject.desired, attempt.live, update).with_context(|| subject.desired.id())?;
    }
    Ok(if subject.is_chosen_by_labels() { planned.map(Planned::at_read_version) } else { planned })
}

/// Creates an object that has no name, such as a TokenReview. It cannot be read, so there is nothing to guard.
async fn put_nameless(engine: &Engine, intent: &Intent, subject: &Subject<'_>) -> Result<Written> {
    let Some(planned) = decide(intent, subject, Attempt::first(None))? else { return Ok(Written::NotNeeded(None)) };
    let Write::Create(object) = planned.write else {
        bail!("{}: a server-side apply needs a name", subject.desired.id())
    };
    Ok(match create_nameless(engine, &subject.collection()?, &object).await {
        Ok(answer) => Written::Done { before: None, after: Some(answer) },
        Err(error) => Written::Refused { live: None, error },
    })
}
