//! An object that is to exist, and is being deleted. Whatever is written to it would go with it.

use std::time::Duration;

use anyhow::Result;
use manifest::Object;
use plan::ready::Goal;
use serde_json::Value;
use tokio::time::Instant;

use super::subject::Subject;
use super::{reads, trial};
use crate::engine::Engine;
use crate::instructions::Instructions;
use crate::intent::Intent;
use crate::wait::{Wait, Waiter};
use crate::write::Seen;

/// The pause between polls, in a task that sets no wait and for an account that may not watch.
const POLL: Duration = Duration::from_secs(1);

/// Whether the subject's object must be gone before the task can have it. One from which the task takes a finalizer is
/// written to as it is.
pub async fn blocks_creation(engine: &Engine, intent: &Intent, subject: &mut Subject<'_>, seen: &Seen) -> Result<bool> {
    let Some(live) = seen.live.as_ref().filter(|live| live.is_terminating()) else { return Ok(false) };
    // Only the server knows what its own apply does.
    let answer = trial::answer(engine, intent, subject, &mut seen.live.clone()).await?;
    subject.removes_finalizer =
        matches!(answer, Some(Ok(reply)) if reply.body.finalizers().len() < live.finalizers().len());
    Ok(!subject.removes_finalizer)
}

/// Waits until the object that was `seen` is gone, and returns what has its name then. Check mode takes it to be gone.
pub async fn wait_for_deletion(
    engine: &Engine,
    instructions: &Instructions,
    subject: &mut Subject<'_>,
    seen: Seen,
) -> Result<Seen> {
    if engine.task.check_mode {
        subject.is_simulated = true;
        return Ok(Seen::fresh(None));
    }
    until_gone(engine, instructions, subject, &seen.live.unwrap_or_default()).await?;
    reads::read(&engine.cluster, subject).await
}

/// Waits until `old` no longer has the subject's name.
pub async fn until_gone(
    engine: &Engine,
    instructions: &Instructions,
    subject: &Subject<'_>,
    old: &Value,
) -> Result<()> {
    let own_wait = Wait { goal: Goal::default(), timeout: instructions.deletion_timeout, poll: POLL };
    let wait = instructions.wait.as_ref().unwrap_or(&own_wait);
    let timed_out = "It is being deleted; run the task again to create it";
    let waiter = Waiter { engine, wait, began: Instant::now(), timed_out };
    match waiter.until_gone(&subject.resource, old).await.error {
        Some(error) => Err(error),
        None => Ok(()),
    }
}
