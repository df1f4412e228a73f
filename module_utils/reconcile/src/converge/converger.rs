//! Takes each target through its turn: find its kind, read it, write it, say what that did, and wait.

use std::rc::Rc;

use anyhow::{Result, anyhow, bail};
use cluster::Resource;
use manifest::Object;
use plan::change::is_altered;
use serde_json::Value;
use tokio::time::Instant;

use super::dry_run::{DryRunState, check_prediction};
use super::new_kinds::{NewKinds, await_schema};
use super::put::{put, simulate};
use super::reads::{self, Reads};
use super::recreate::{recreate, refuse_data_loss};
use super::refusal::{self, is_immutable};
use super::subject::{Subject, check_fit, check_name, is_filtered_out};
use super::{fields, project, terminating, unreadable};
use crate::batch::{self, Work};
use crate::engine::Engine;
use crate::intent::{IfMissing, Instructions, Intent, OnImmutable};
use crate::outcome::{Change, Outcome, Report, Reports, Skip, Waited};
use crate::select::{Kind, Target, confirm_absent, unknown_kind};
use crate::unknown_fields;
use crate::wait::Waiter;
use crate::write::{Seen, Written};

/// Converges `targets`, of which `reads` has what was read ahead.
pub async fn run(engine: &Engine, instructions: &Instructions, targets: &[Target], reads: Reads<'_>) -> Reports {
    let converger = Converger {
        engine,
        instructions,
        targets,
        reads,
        dry_run: DryRunState::default(),
        new_kinds: NewKinds::default(),
    };
    batch::run(instructions.batch, targets, &converger, &engine.task).await
}

struct Converger<'a> {
    engine: &'a Engine,
    instructions: &'a Instructions,
    targets: &'a [Target],
    reads: Reads<'a>,
    dry_run: DryRunState,
    new_kinds: NewKinds,
}

impl Converger<'_> {
    async fn converge(&self, index: usize) -> Result<Outcome> {
        let (engine, intent, target) = (self.engine, &self.instructions.intent, &self.targets[index]);
        check_name(self.instructions, &target.desired, self.targets.len() == 1)?;
        if is_filtered_out(self.instructions, &target.desired) {
            return Ok(Outcome::Skipped(Skip::Filtered(target.desired.id())));
        }
        let Some(resource) = self.resource_of(target).await? else { return self.without_kind(target).await };
        let mut subject = Subject::new(&engine.cluster, self.instructions, resource, &target.desired);
        check_fit(intent, &subject.resource, &subject.desired)?;
        if project::is_request(&subject.resource) && intent.creates() {
            return project::converge_request(engine, &subject).await;
        }

        let predicted = self.dry_run.of(&subject.desired);
        subject.is_simulated =
            predicted.is_some() || (engine.task.check_mode && matches!(target.kind, Kind::DefinedByTask(_)));
        let seen = match predicted {
            Some(live) => Ok(Seen::fresh(live)),
            None => self.reads.take(index, &subject).await,
        };
        let mut seen = match (seen, intent) {
            (Ok(seen), _) => seen,
            (Err(error), _) if !unreadable::is_forbidden(&error) => return Err(error),
            (Err(_), Intent::Absent(params)) if !subject.is_chosen_by_labels() => {
                return unreadable::delete(engine, intent, &subject, params).await;
            }
            (Err(_), Intent::Created(_)) => Seen::fresh(None),
            (Err(_), Intent::Present { .. }) if project::is_project(&subject.resource) => Seen::fresh(None),
            (Err(error), _) => return Err(error),
        };
        if intent.creates() {
            if terminating::is_in_the_way(engine, intent, &mut subject, &seen).await? {
                seen = terminating::outlast(engine, self.instructions, &mut subject, seen).await?;
                self.reads.invalidate();
            }
            subject.generate_name();
        }
        match self.new_kinds.changed_at(&subject.resource) {
            Some(_) if engine.task.check_mode => subject.is_simulated = true,
            Some(changed_at) => await_schema(engine, intent, &subject, seen.live.as_ref(), changed_at).await?,
            None => {}
        }
        fields::check_applied(engine, intent, &subject, seen.live.as_ref()).await?;
        let was_fresh = seen.is_fresh;
        let mut written = put(engine, intent, &subject, seen).await?;
        // A write is guarded by its version, but nothing guards the finding that none is needed.
        if !was_fresh && matches!(written, Written::Needless(_)) {
            written = put(engine, intent, &subject, self.reads.confirm(index, &subject).await?).await?;
        }
        if let Written::Refused { live, error } = &written
            && unknown_fields::is_cause_of(error)
        {
            fields::after_refusal(engine, intent, &subject, live.as_ref()).await?;
            written = put(engine, intent, &subject, Seen::fresh(live.clone())).await?;
        }
        self.conclude(subject, written).await
    }

    async fn resource_of(&self, target: &Target) -> Result<Option<Rc<Resource>>> {
        let found = self.new_kinds.resource_of(self.engine, &self.instructions.intent, target).await;
        found.map_err(|error| error.context(target.desired.id()))
    }

    async fn without_kind(&self, Target { kind, desired, .. }: &Target) -> Result<Outcome> {
        if !self.instructions.intent.deletes() {
            return Err(unknown_kind(&self.engine.cluster, desired).await);
        }
        // A kind whose CRD the task deletes too is neither misspelt nor out of date.
        if let Kind::Unknown = kind {
            confirm_absent(self.engine, desired, self.instructions.filter.as_ref()).await?;
        }
        Ok(Outcome::Skipped(Skip::UnknownKind))
    }

    async fn conclude(&self, subject: Subject<'_>, mut written: Written) -> Result<Outcome> {
        let intent = &self.instructions.intent;
        let mut is_predicted = subject.is_simulated;
        if let Written::Refused { live, error } = &mut written
            && !intent.deletes()
            && self.dry_run.explains(error, &subject)
        {
            (written, is_predicted) = (simulate(intent, &subject, live.take()), true);
        }
        if let Written::Done { before, after: Some(after) } = &written
            && is_predicted
            && !intent.deletes()
        {
            check_prediction(self.engine, &subject, after, before.is_none()).await?;
        }
        let (before, after) = match written {
            Written::Needless(Some(live)) if subject.is_excluded_by_selector(&live) => {
                return Ok(Outcome::Skipped(Skip::Filtered(subject.desired.id())));
            }
            Written::Needless(Some(live)) if !intent.deletes() => return Ok(Outcome::Unchanged(live)),
            Written::Needless(live) => (live.clone(), live),
            Written::Done { before, after } => (before, after),
            Written::Refused { live, error } => return self.after_refusal(subject, live.is_some(), error).await,
            Written::Unsure(error) => return Ok(Outcome::Unsure(error.into())),
        };
        if intent.deletes() {
            Ok(self.after_deletion(&subject, before, after))
        } else {
            self.after_write(&subject, before, after)
        }
    }

    async fn after_refusal(&self, subject: Subject<'_>, existed: bool, error: cluster::Error) -> Result<Outcome> {
        let intent = &self.instructions.intent;
        if !existed && error.is(403) && project::is_project(&subject.resource) {
            return project::create_by_request(self.engine, intent, &subject).await;
        }
        if let Intent::Created(_) = intent
            && let Some(outcome) = unreadable::found_by_creating(&subject, &error)
        {
            return Ok(outcome);
        }
        if let Intent::Present { update, on_immutable: OnImmutable::Recreate(data_loss) } = intent
            && is_immutable(&error)
            && !unknown_fields::is_cause_of(&error)
            && let Some(live) = reads::read(&self.engine.cluster, &subject).await?.live
        {
            refuse_data_loss(&live, "recreate", *data_loss)?;
            let outcome = recreate(self.engine, self.instructions, update, subject, live).await?;
            match &outcome {
                Outcome::Recreated(Change { before, after }) => self.note_write(Some(before), after),
                _ => self.reads.invalidate(),
            }
            return Ok(outcome);
        }
        Err(refusal::explain(self.engine, intent, &subject.desired, existed, error))
    }

    fn after_write(&self, subject: &Subject, before: Option<Value>, after: Option<Value>) -> Result<Outcome> {
        let Instructions { intent, hidden, .. } = self.instructions;
        let Some(after) = after else {
            let id = subject.desired.id();
            return match intent {
                Intent::Patched(_) | Intent::Status { if_missing: IfMissing::Skip, .. } => {
                    Ok(Outcome::Skipped(Skip::Missing(id)))
                }
                Intent::Present { .. }
                | Intent::Created(_)
                | Intent::Status { .. }
                | Intent::Restarted
                | Intent::Absent(_) => {
                    bail!("{id}: it does not exist")
                }
            };
        };
        self.note_write(before.as_ref(), &after);
        Ok(match before {
            None => Outcome::Created(after),
            Some(before) if is_altered(&before, &after, hidden, intent.applier()) => {
                Outcome::Updated(Change { before, after })
            }
            Some(_) => Outcome::Unchanged(after),
        })
    }

    fn after_deletion(&self, subject: &Subject, before: Option<Value>, answer: Option<Value>) -> Outcome {
        let task = &self.engine.task;
        if subject.desired.name().is_empty() {
            let warning = "nothing is deleted, since its objects have generated names; choose them by label_selectors";
            self.engine.warn_about(subject.desired.id(), warning);
        }
        if !subject.resource.is_stored() {
            self.engine
                .warn_about(subject.desired.id(), "nothing is deleted, since the server stores no object of this kind");
        }
        let Some(before) = before else { return Outcome::Absent };
        if task.check_mode {
            self.dry_run.record(before.id(), None);
        } else {
            self.reads.invalidate();
        }
        match answer {
            // An object that was going anyway is changed only by another grace period.
            Some(answer) if before.is_terminating() && answer.grace_period() == before.grace_period() => {
                Outcome::Terminating(answer)
            }
            answer => Outcome::Deleted { before, answer },
        }
    }

    /// Keeps what the later documents go by in step with this write.
    fn note_write(&self, before: Option<&Value>, after: &Value) {
        if self.engine.task.check_mode {
            if before != Some(after) {
                self.dry_run.record(after.id(), Some(after.clone()));
            }
        } else if before.map(Object::resource_version) != Some(after.resource_version()) {
            self.reads.invalidate();
        }
    }

    async fn until_ready(
        &self,
        waiter: Waiter<'_>,
        resource: &Rc<Resource>,
        object: &Value,
        outcome: &Outcome,
    ) -> Waited {
        let waited = waiter.until_goal(resource, object, outcome).await;
        // While the task waited, the cluster has moved on.
        if waited.latest.as_ref().is_some_and(|latest| latest.resource_version() != object.resource_version()) {
            self.reads.invalidate();
        }
        waited
    }
}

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
        let (wait, target) = (self.instructions.wait.as_ref()?, &self.targets[index]);
        let (id, check_mode) = (target.desired.id(), self.engine.task.check_mode);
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
        if !self.deletes() {
            return Some(self.until_ready(waiter, &resource, object, outcome).await);
        }
        let waited = waiter.until_gone(&resource, object).await;
        // What the object owned has gone with it.
        self.reads.invalidate();
        Some(waited)
    }
}
