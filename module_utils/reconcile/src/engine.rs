//! What every part of the engine works with.

use std::cell::RefCell;
use std::collections::HashSet;

use anyhow::Result;
use cluster::{Cluster, DryRun, FieldValidation, Policy, Settings};
use manifest::{Object, ObjectId, secret};
use serde_json::Value;
use task::Task;

use crate::access::Access;
use crate::outcome::{Outcome, Report};
use crate::preview;
use crate::schemas::Schemas;

/// One task's connection to its cluster, and what the task has learnt of that cluster.
pub struct Engine {
    /// The API client, for reads. Writes go through the engine.
    pub cluster: Cluster,
    /// The `fieldValidation` of each write. It is `Strict`, which refuses an unknown field, unless a task relaxes it.
    pub field_validation: FieldValidation,
    pub(crate) task: Task,
    pub(crate) access: Access,
    pub(crate) schemas: Schemas,
    /// The objects that a write may have changed although it failed.
    unsure: RefCell<HashSet<ObjectId>>,
    /// Whether a conflict is followed by a pause. Only tests do without.
    backs_off: bool,
}

impl Engine {
    /// Signs in. In check mode every write of this engine is a dry run.
    pub async fn connect(settings: &Settings, policy: Policy, access: Access, task: &Task) -> Result<Self> {
        Ok(Self::new(Cluster::connect(settings, policy, task).await?, access, task))
    }

    fn new(cluster: Cluster, access: Access, task: &Task) -> Self {
        Self {
            cluster,
            field_validation: FieldValidation::Strict,
            task: task.clone(),
            access,
            schemas: Schemas::default(),
            unsure: RefCell::default(),
            backs_off: true,
        }
    }

    /// An engine on a scripted server. It makes no pause after a conflict, and with no `retries` none at all.
    #[cfg(test)]
    pub(crate) async fn on_fake(server: &fake_cluster::FakeServer, task: &Task, retries: u32) -> Self {
        Self { backs_off: false, ..Self::new(server.connect(task, retries).await, Access::Delete, task) }
    }

    /// Pauses after a conflict, so that writers who compete for an object draw apart.
    pub(crate) async fn back_off(&self, earlier_conflicts: u32) {
        if self.backs_off {
            Policy::conflict_backoff(earlier_conflicts).await;
        }
    }

    /// Keeps the values of `object` out of every message, if it is a Secret.
    pub(crate) fn conceal(&self, object: &Value) {
        for value in secret::values(object) {
            self.task.conceal(&value);
        }
    }

    /// Gives a warning that names the object `id`. It also goes into that object's entry of the result.
    pub(crate) fn warn_about(&self, id: ObjectId, warning: &str) {
        let warning = format!("{id}: {warning}");
        self.task.warn(warning.clone());
        self.cluster.warnings.note(id, warning);
    }

    /// Notes that the object `id` may have been changed, although its write is reported as a failure.
    pub(crate) fn note_unsure(&self, id: ObjectId) {
        // A dry run has changed nothing, whatever became of it.
        if !self.task.check_mode {
            self.unsure.borrow_mut().insert(id);
            self.task.note_unsure_write();
        }
    }

    /// What became of the object `id`, with the warnings that were about it.
    pub(crate) fn report(&self, id: &ObjectId, outcome: Result<Outcome>) -> Report {
        let outcome = match outcome {
            Ok(outcome) => outcome,
            Err(error) if self.unsure.borrow_mut().remove(id) => Outcome::Unsure(error),
            Err(error) => Outcome::Failed(error),
        };
        preview::remember(&self.cluster, &outcome);
        // An object may have got its name, or its kind's namespace, only at its turn.
        let warnings = match outcome.object() {
            Some(object) => self.cluster.warnings.take(&object.id()),
            None => self.cluster.warnings.take(id),
        };
        Report { warnings, ..outcome.into() }
    }

    /// The `dryRun` of each write.
    pub(crate) fn dry_run(&self) -> DryRun {
        if self.task.check_mode { DryRun::All } else { DryRun::None }
    }
}

/// What an error begins with when an object cannot be read. Playbooks match on it.
pub fn unreadable(subject: impl std::fmt::Display) -> String {
    format!("{subject}: Failed to retrieve requested object")
}
