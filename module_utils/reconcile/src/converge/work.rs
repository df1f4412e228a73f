//! Converging as the [`Work`] of a batch: each target's write, and the wait that follows it.

use anyhow::anyhow;
use manifest::Object;
use tokio::time::Instant;

use super::converger::Converger;
use super::unreadable;
use crate::batch::Work;
use crate::outcome::{Outcome, Report, Skip, Waited};
use crate::wait::Waiter;

impl Work for Converger<'_> {
    fn deletes(&self) -> bool {
        self.instructions.intent.deletes()
    }

    async fn write(&self, index: usize) -> Report {
        let outcome = self.converge(index).await;
        if let Ok(outcome) = &outcome {
            self.new_kinds.note(outcome);
        }
        self.engine.report(&self.targets[index].desired.id(), outcome)
    }

    async fn wait(&self, index: usize, outcome: &Outcome, began: Instant) -> Option<Waited> {
        let wait = self.instructions.wait.as_ref()?;
        let target = &self.targets[index];
        let id = target.desired.id();
        let check_mode = self.engine.task.check_mode;
        let timed_out = &format!("\"{}\" \"{}\": Timed out waiting on resource", id.kind, id.name);
        let waiter = Waiter { engine: self.engine, wait, began, timed_out };
        let object = match outcome {
            Outcome::Absent | Outcome::Skipped(Skip::UnknownKind) => return Some(Waited::default()),
            // In check mode an earlier task may only have predicted the object.
            Outcome::Skipped(Skip::Missing(_)) if self.instructions.awaits_an_object() && !check_mode => {
                return Some(waiter.failed(anyhow!("{id}: it does not exist, so there is nothing to wait for")));
            }
            other => other.object()?,
        };
        if self.deletes() && (check_mode || unreadable::is_gone(outcome)) {
            return Some(Waited::default());
        }
        // The write has looked the kind up, so this takes no request.
        let resource = match self.resource_of(target).await {
            Ok(resource) => resource?,
            Err(error) => return Some(waiter.failed(error)),
        };
        if self.deletes() {
            let waited = waiter.until_gone(&resource, object).await;
            // What the object owned has gone with it.
            self.reads.invalidate();
            return Some(waited);
        }
        let waited = waiter.until_goal(&resource, object, outcome).await;
        // While the task waited, the cluster has moved on.
        if waited.latest.as_ref().is_some_and(|latest| latest.resource_version() != object.resource_version()) {
            self.reads.invalidate();
        }
        Some(waited)
    }
}
