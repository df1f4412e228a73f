//! The guarded write. It is the only loop that writes to an object more than once.
//!
//! A request is already sent again after a passing fault, by `cluster`. What is left for this loop is to decide anew:
//! after a conflict, because another writer was faster, and after a lost answer, because the write may be stored.

use anyhow::{Context, Result};
use cluster::{Address, Policy};
use manifest::Object;
use serde_json::Value;

use super::once::attempt_write;
use super::planned::{Guard, Planned};
use crate::engine::Engine;
use crate::outcome::Change;

/// An object as it was read.
pub struct Seen {
    /// The object; `None` if it did not exist.
    pub live: Option<Value>,
    /// False once the task has written or waited since: an earlier document may have altered this object.
    pub is_fresh: bool,
}

impl Seen {
    /// An object that was read just now.
    pub fn fresh(live: Option<Value>) -> Self {
        Self { live, is_fresh: true }
    }
}

/// What a plan knows when it decides on a write.
#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    /// The object as last read; `None` if it does not exist.
    pub live: Option<&'a Value>,
    /// How many attempts have failed before this one.
    pub failures: u32,
    /// The object as it was before an earlier write whose answer was lost.
    before_lost_answer: Option<&'a Option<Value>>,
}

impl<'a> Attempt<'a> {
    /// The attempt that no other has come before.
    pub fn first(live: Option<&'a Value>) -> Self {
        Self { live, failures: 0, before_lost_answer: None }
    }

    /// Whether what differs in `live` may be the work of an earlier attempt.
    pub fn follows_lost_answer(self) -> bool {
        self.before_lost_answer.is_some()
    }

    /// Whether `live` is another object than that to which the write with the lost answer went, and has taken its name.
    pub fn finds_successor(self) -> bool {
        match (self.before_lost_answer, self.live) {
            (Some(Some(earlier)), Some(live)) => earlier.uid() != live.uid(),
            _ => false,
        }
    }
}

/// Whether a write may be planned again when an earlier one may be stored.
#[derive(Clone, Copy, PartialEq)]
pub enum Idempotency {
    /// The plan sees from the object whether anything is left to do, so it may be asked again.
    Idempotent,
    /// The plan would do the same once more, as a JSON patch that appends does.
    NonIdempotent,
}

/// How a guarded write ended.
pub enum Written {
    /// There was nothing to write to the object, or its absence, as last read.
    NotNeeded(Option<Value>),
    /// A write was stored.
    Done {
        /// The object that the write was made to; `None` for a creation.
        before: Option<Value>,
        /// The server's answer. Where that was lost, the object as it was found afterwards.
        after: Option<Value>,
    },
    /// The write to `live` failed for good.
    Refused { live: Option<Value>, error: cluster::Error },
    /// With [`Idempotency::NonIdempotent`]: an answer was lost, and the object is not known to be as it was.
    Unsure(cluster::Error),
}

/// Carries out what `plan` decides for the object as `seen`, or as it is found after a failure. `plan` gives `None`
/// where there is nothing to write. Its own errors are the only ones that this returns as errors.
///
/// A failure after which a write may be stored all the same is noted with the engine, and so counts as a change.
pub async fn write_guarded(
    engine: &Engine,
    address: &Address,
    seen: Seen,
    idempotency: Idempotency,
    plan: impl AsyncFnMut(Attempt<'_>) -> Result<Option<Planned>>,
) -> Result<Written> {
    let mut may_be_stored = false;
    let written = write_until_settled(engine, address, seen, idempotency, plan, &mut may_be_stored).await;
    if !may_be_stored || matches!(written, Ok(Written::Done { .. })) {
        return written;
    }
    engine.note_unsure(address.id());
    Ok(match written? {
        Written::Refused { live, error } if !engine.task.check_mode => {
            Written::Refused { live, error: error.with_suffix("; the write may have been carried out all the same") }
        }
        other => other,
    })
}

async fn write_until_settled(
    engine: &Engine,
    address: &Address,
    mut seen: Seen,
    idempotency: Idempotency,
    mut plan: impl AsyncFnMut(Attempt<'_>) -> Result<Option<Planned>>,
    may_be_stored: &mut bool,
) -> Result<Written> {
    let mut before_lost_answer: Option<Option<Value>> = None;
    // Set when no attempt is left. The object is still looked at once more, since it may need none.
    let mut last_error = None;
    let mut failures = 0;
    loop {
        let attempt = Attempt { live: seen.live.as_ref(), failures, before_lost_answer: before_lost_answer.as_ref() };
        let Some(planned) = plan(attempt).await? else {
            return Ok(match before_lost_answer {
                // What the plan no longer finds to do, the write without an answer has done.
                Some(before) => Written::Done { before, after: seen.live },
                None => Written::NotNeeded(seen.live),
            });
        };
        if let Some(error) = last_error {
            return Ok(Written::Refused { live: seen.live, error });
        }
        // The server may quote the object when it refuses the write.
        if let Some(live) = &seen.live {
            engine.conceal(live);
        }
        let has_given_guard = matches!(planned.guard, Guard::Given(_));
        let error = match attempt_write(engine, address, planned, seen.live.as_ref()).await {
            Ok(answer) => {
                return Ok(Written::Done { before: before_lost_answer.unwrap_or(seen.live), after: Some(answer) });
            }
            Err(error) => error,
        };

        let lost_race = lost_race(&error, has_given_guard, seen.live.is_some());
        // A failed create is looked into whatever its cause: the server validates before it checks the name.
        // It also looks for conflicts with field managers before it checks the version.
        let may_hide_race = seen.live.is_none() || error.cause("FieldManagerConflict").is_some();
        let is_uncertain = lost_race || may_hide_race || error.may_have_applied || !seen.is_fresh;
        if !is_uncertain {
            return Ok(Written::Refused { live: seen.live, error });
        }
        // A write that went by an old read has not had its first real attempt yet.
        let has_attempts_left = has_attempts_left(engine.cluster.policy(), failures, lost_race) || !seen.is_fresh;
        if lost_race && has_attempts_left {
            engine.back_off(failures).await;
        }
        let found = read_again(engine, address, &error).await;
        if error.may_have_applied {
            let is_as_before = found.as_ref() == Some(&seen.live);
            *may_be_stored |= !is_as_before || may_be_under_way(&error);
            if idempotency == Idempotency::NonIdempotent && !is_as_before {
                return Ok(Written::Unsure(error));
            }
            // The first such object stays, since the change that is reported begins there.
            before_lost_answer.get_or_insert_with(|| seen.live.clone());
        }
        match found {
            Some(live) if lost_race || live != seen.live => seen = Seen::fresh(live),
            // With the same object, or none to be read, another attempt would end as this one did.
            _ => return Ok(Written::Refused { live: seen.live, error }),
        }
        if !has_attempts_left {
            last_error = Some(error);
        }
        failures += 1;
    }
}

/// [`write_guarded`] for an object that must exist, and a write that can be repeated. `plan` is also given the object.
/// Where there was nothing to write, both sides of the change are the same.
pub async fn update_existing(
    engine: &Engine,
    address: &Address,
    live: Value,
    mut plan: impl AsyncFnMut(&Value, Attempt<'_>) -> Result<Option<Planned>>,
) -> Result<Change> {
    const GONE: &str = "it was deleted meanwhile";
    let plan = async |attempt: Attempt<'_>| plan(attempt.live.context(GONE)?, attempt).await;
    let (before, after) =
        match write_guarded(engine, address, Seen::fresh(Some(live)), Idempotency::Idempotent, plan).await? {
            Written::NotNeeded(live) => (live.clone(), live),
            Written::Done { before, after } => (before, after),
            Written::Refused { error, .. } | Written::Unsure(error) => return Err(error.into()),
        };
    Ok(Change { before: before.context(GONE)?, after: after.context(GONE)? })
}

/// Whether another writer has changed or deleted the object since it was read. A conflict with a field manager, or
/// with a precondition that the task gave, is no such race: a new read would not mend it.
fn lost_race(error: &cluster::Error, has_given_guard: bool, existed: bool) -> bool {
    let is_over_version = error.is_conflict() && error.cause("FieldManagerConflict").is_none();
    (is_over_version && !has_given_guard) || (error.is_not_found() && existed)
}

/// Whether the write may be planned once more. An object that turns out to differ from what was read gets one attempt
/// even where no retries are allowed.
fn has_attempts_left(policy: Policy, failures: u32, lost_race: bool) -> bool {
    if lost_race { failures < policy.conflicts() } else { failures <= policy.conflicts() }
}

/// The object after a write that ended with `error`; `None` if nothing can be learnt of it.
async fn read_again(engine: &Engine, address: &Address, error: &cluster::Error) -> Option<Option<Value>> {
    match engine.cluster.get(address).await {
        Ok(live) => Some(live),
        // An account may be allowed to evict a Pod and not to read it.
        Err(_) if error.is_not_found() => Some(None),
        Err(_) => None,
    }
}

/// Whether the server may still be at work on a write that ended with `error`. A gateway, or the server's own deadline,
/// may have answered for it.
fn may_be_under_way(error: &cluster::Error) -> bool {
    error.status.is_none() || error.is(502) || error.is(504)
}
