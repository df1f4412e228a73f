//! Writes one subject, whether it can be read back or not, and in check mode whether the server can try it or not.

use anyhow::{Result, bail, ensure};
use cluster::{Address, Release, Write};
use manifest::Object;
use plan::{dropped, ownership, typed};
use serde_json::{Value, json};

use super::step;
use super::subject::Subject;
use crate::engine::Engine;
use crate::intent::Intent;
use crate::write::{Attempt, Guard, Planned, Repeat, Seen, Written, create_nameless, write_guarded, write_once};

/// Carries out `intent` on the subject, beginning from the object as it was `seen`.
pub async fn put(engine: &Engine, intent: &Intent, subject: &Subject<'_>, seen: Seen) -> Result<Written> {
    if subject.is_simulated {
        return Ok(match decide(intent, subject, Attempt::first(seen.live.as_ref()))? {
            Some(_) => simulate(intent, subject, seen.live),
            None => Written::Needless(seen.live),
        });
    }
    if subject.desired.name().is_empty() {
        return put_nameless(engine, intent, subject).await;
    }
    let address = subject.address()?;
    let plan = async |attempt: Attempt<'_>| decide(intent, subject, attempt);
    let mut written = write_guarded(engine, &address, seen, Repeat::Harmless, plan).await?;
    if let Written::Done { after: Some(after), .. } = &mut written {
        hand_over_fields(engine, intent, &address, after).await;
        warn_of_dropped_fields(engine, intent, &subject.desired, after).await;
    }
    Ok(written)
}

/// What a write to `live` would do, but for the server's defaults.
pub fn simulate(intent: &Intent, subject: &Subject, live: Option<Value>) -> Written {
    let after = match intent.update() {
        Some(update) => Some(plan::predict(&subject.desired, live.as_ref(), update)),
        // A dry run answers a deletion with the object too.
        None => live.clone(),
    };
    Written::Done { before: live, after }
}

fn decide(intent: &Intent, subject: &Subject, attempt: Attempt) -> Result<Option<Planned>> {
    if let Some(live) = attempt.live {
        if subject.is_excluded_by_selector(live) {
            return Ok(None);
        }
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
    }
    let planned = step::decide(intent, &subject.desired, attempt);
    Ok(if subject.is_chosen_by_labels() { planned.map(Planned::only_as_read) } else { planned })
}

/// Without a name nothing can be read, so there is no object to guard.
async fn put_nameless(engine: &Engine, intent: &Intent, subject: &Subject<'_>) -> Result<Written> {
    let Some(planned) = decide(intent, subject, Attempt::first(None))? else { return Ok(Written::Needless(None)) };
    let Write::Create(object) = planned.write else {
        bail!("{}: a server-side apply needs a name", subject.desired.id())
    };
    Ok(match create_nameless(engine, &subject.collection()?, &object).await {
        Ok(answer) => Written::Done { before: None, after: Some(answer) },
        Err(error) => Written::Refused { live: None, error },
    })
}

/// After a server-side apply, takes the applied fields away from the plain writes that set them earlier.
async fn hand_over_fields(engine: &Engine, intent: &Intent, address: &Address, applied: &mut Value) {
    // A write of the status cannot change who owns what.
    if engine.task.check_mode || matches!(intent, Intent::Status { .. }) {
        return;
    }
    let Some(entries) = intent.applier().and_then(|manager| ownership::handed_over(applied, manager)) else { return };
    let planned = Planned::new(Write::MergePatch(json!({"metadata": {"managedFields": entries}})), Guard::Version);
    // If another writer is faster, the next apply hands them over.
    if let Ok(answer) = write_once(engine, address, planned, Some(applied)).await {
        *applied = answer;
    }
}

/// An old server drops a field that it does not know, such as one from a later release, without a word.
async fn warn_of_dropped_fields(engine: &Engine, intent: &Intent, desired: &Value, stored: &Value) {
    if !matches!(intent, Intent::Present { .. } | Intent::Created(_) | Intent::Patched(_)) {
        return;
    }
    let paths = dropped::fields(desired, stored);
    if !paths.is_empty()
        && let Some(release) = engine.cluster.release_before(Release::FIELD_WARNINGS).await
    {
        for path in paths {
            engine.warnings.add(desired.id(), &format!("{path}: unknown field in {release}"));
        }
    }
}
