//! Returns workloads to earlier revisions.

use std::cell::Cell;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use cluster::{Address, Resource, Write};
use manifest::Object;
use plan::revision::Revision;
use serde_json::Value;
use tokio::time::Instant;

use crate::engine::Engine;
use crate::outcome::{Change, Outcome, Report};
use crate::wait::{Wait, Waiter};
use crate::write::{Attempt, Guard, Planned, update_existing};

/// The revision to roll back to.
#[derive(Clone, Copy)]
pub enum ToRevision {
    /// The revision before the current one.
    Previous,
    /// The revision of this number.
    Number(u64),
}

/// What became of one workload.
pub struct RolledBack {
    /// The patch, if one was sent.
    pub patch: Option<Value>,
    /// What the rollback did, and the wait after it.
    pub report: Report,
}

/// Rolls back `workloads`, as they were just read, up to the first failure, and then waits for them. An error means
/// that nothing was written.
pub async fn run(
    engine: &Engine,
    resource: &Rc<Resource>,
    workloads: Vec<Value>,
    to_revision: ToRevision,
    wait: Option<&Wait>,
) -> Result<Vec<RolledBack>> {
    // Chosen once: choosing again after a lost answer would roll forward.
    let mut chosen = Vec::new();
    for workload in workloads {
        let revision = choose(engine, &workload, to_revision).await.with_context(|| workload.id())?;
        chosen.push((revision, workload));
    }
    let mut each = Vec::new();
    for (revision, workload) in chosen {
        let id = workload.id();
        let patch = Cell::new(None);
        let outcome = match revision {
            Some(revision) => write(engine, resource, workload, &revision, &patch).await.with_context(|| id.clone()),
            None => Ok(Outcome::Unchanged(workload)),
        };
        let has_failed = outcome.is_err();
        each.push(RolledBack { patch: patch.into_inner(), report: engine.report(&id, outcome) });
        if has_failed {
            return Ok(each);
        }
    }
    if let Some(wait) = wait {
        let waiter = Waiter { engine, wait, began: Instant::now(), timed_out: "Timed out waiting on the rollback" };
        for RolledBack { report, .. } in &mut each {
            let Some(workload) = report.outcome.object() else { continue };
            report.waited = Some(waiter.until_goal(resource, workload, &report.outcome).await);
            if report.error().is_some() {
                break;
            }
        }
    }
    Ok(each)
}

/// The revision that `back` means; `None` if the workload is at it already, or has no history.
async fn choose(engine: &Engine, workload: &Value, to_revision: ToRevision) -> Result<Option<Revision>> {
    let history = history(engine, workload).await?;
    if let ToRevision::Number(number) = to_revision {
        let revision = Revision::numbered(workload, history, number)?;
        return Ok(if revision.is_live_in(workload) { None } else { Some(revision) });
    }
    let previous = Revision::previous(workload, history);
    if previous.is_none() {
        engine.task.warn(format!("No rollout history found for resource {}/{}", workload.kind(), workload.name()));
    }
    Ok(previous)
}

/// Patches `workload` to `revision`. After a conflict the patch is made anew, and `sent` has the last one.
async fn write(
    engine: &Engine,
    resource: &Rc<Resource>,
    workload: Value,
    revision: &Revision,
    sent: &Cell<Option<Value>>,
) -> Result<Outcome> {
    let address = Address::of(resource, &workload)?;
    let template_to_undo = template(&workload).clone();
    let plan = async |live: &Value, attempt: Attempt<'_>| {
        if *template(live) != template_to_undo {
            let is_own_write = attempt.follows_lost_answer() && revision.is_live_in(live);
            ensure!(is_own_write, "another writer has changed its Pod template meanwhile");
            return Ok(None);
        }
        let patch = revision.patch(live);
        sent.set(Some(patch.clone()));
        let write = match patch {
            Value::Array(operations) => Write::JsonPatch(operations),
            patch => Write::StrategicPatch(patch),
        };
        Ok(Some(Planned::new(write, Guard::Version)))
    };
    let change = update_existing(engine, &address, workload, plan).await.context("Failed to roll back")?;
    Ok(if is_change(&change) { Outcome::Updated(change) } else { Outcome::Unchanged(change.after) })
}

/// Whether anything that a revision holds differs.
fn is_change(Change { before, after }: &Change) -> bool {
    template(before) != template(after) || before["metadata"]["annotations"] != after["metadata"]["annotations"]
}

/// The revisions that the selector of `workload` finds, among which are its own.
async fn history(engine: &Engine, workload: &Value) -> Result<Vec<Value>> {
    let query = pods::history_query(workload)?
        .with_context(|| format!("Cannot perform rollback on resource of kind {}", workload.kind()))?;
    engine.cluster.read(&query).await.context("Failed to read its rollout history")
}

fn template(workload: &Value) -> &Value {
    &workload["spec"]["template"]
}
