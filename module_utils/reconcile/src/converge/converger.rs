//! Takes each target through its turn: find its kind, read it, write it, say what that did, and wait.

use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, bail};
use cluster::Resource;
use manifest::Object;
use plan::change::is_altered;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::dry_run::DryRunState;
use super::put::{put, simulate};
use super::reads::{self, Reads};
use super::recreate::{recreate, refuse_data_loss};
use super::refusal::{self, is_immutable};
use super::subject::{Subject, check_fit, is_filtered_out};
use crate::batch::{self, Work};
use crate::engine::Engine;
use crate::intent::{IfMissing, Instructions, Intent, OnImmutable};
use crate::outcome::{Change, Outcome, Reports, Skip, Waited};
use crate::select::{Kind, Target, unknown_kind};
use crate::wait::Waiter;
use crate::write::{Seen, Written};

/// How often the server is asked whether it serves a kind that the task has just defined.
const BETWEEN_LOOKUPS: Duration = Duration::from_millis(50);

/// Converges `targets`, with no check beforehand.
pub async fn execute(engine: &Engine, instructions: &Instructions, targets: &[Target]) -> Reports {
    let reads = Reads::new(&engine.cluster, targets, instructions.batch.parallel == 1);
    let wanted = (0..targets.len()).filter(|&index| !is_filtered_out(instructions, &targets[index].desired));
    reads.read_ahead(wanted.collect()).await;
    let converger = Converger { engine, instructions, targets, reads, dry_run: DryRunState::default() };
    batch::run(instructions.batch, targets, &converger, &engine.task).await
}

struct Converger<'a> {
    engine: &'a Engine,
    instructions: &'a Instructions,
    targets: &'a [Target],
    reads: Reads<'a>,
    dry_run: DryRunState,
}

impl Converger<'_> {
    async fn converge(&self, index: usize) -> Result<Outcome> {
        let (Engine { cluster, task, .. }, intent) = (self.engine, &self.instructions.intent);
        let target = &self.targets[index];
        if is_filtered_out(self.instructions, &target.desired) {
            return Ok(Outcome::Skipped(Skip::Filtered(target.desired.id())));
        }
        let resource = match self.resource_of(target).await? {
            Some(resource) => resource,
            None if intent.deletes() => return Ok(Outcome::Skipped(Skip::UnknownKind)),
            None => return Err(unknown_kind(cluster, &target.desired).await),
        };
        let mut subject = Subject::new(cluster, self.instructions, resource, &target.desired);
        check_fit(intent, &subject.resource, &subject.desired)?;

        let predicted = self.dry_run.of(&subject.desired);
        subject.is_simulated =
            predicted.is_some() || (task.check_mode && matches!(target.kind, Kind::DefinedByTask(_)));
        let seen = match predicted {
            Some(live) => Seen::fresh(live),
            None => self.reads.take(index, &subject).await?,
        };
        if intent.creates() {
            subject.generate_name();
        }
        let was_fresh = seen.is_fresh;
        let mut written = put(self.engine, intent, &subject, seen).await?;
        // A write is guarded by its version, but nothing guards the finding that none is needed.
        if !was_fresh && matches!(written, Written::Needless(_)) {
            written = put(self.engine, intent, &subject, self.reads.confirm(index, &subject).await?).await?;
        }
        self.conclude(subject, written).await
    }

    /// The target's kind as the cluster has it by now; `None` if it does not.
    async fn resource_of(&self, target: &Target) -> Result<Option<Rc<Resource>>> {
        let cluster = &self.engine.cluster;
        let look_up = async || cluster.resolve_in(target.desired.api_version(), target.desired.kind()).await;
        match &target.kind {
            Kind::Served(resource) => Ok(Some(resource.clone())),
            Kind::DefinedByTask(_) | Kind::Unknown if self.instructions.intent.deletes() => Ok(None),
            Kind::DefinedByTask(resource) if self.engine.task.check_mode => Ok(Some(resource.clone())),
            Kind::DefinedByTask(_) => {
                // The server takes a moment to serve a kind after its CRD is stored.
                let deadline = Instant::now() + cluster.policy().timeout;
                while look_up().await?.is_none() && Instant::now() < deadline {
                    sleep(BETWEEN_LOOKUPS).await;
                }
                Ok(look_up().await?)
            }
            Kind::Unknown => Ok(look_up().await?),
        }
    }

    async fn conclude(&self, subject: Subject<'_>, mut written: Written) -> Result<Outcome> {
        let intent = &self.instructions.intent;
        if let Written::Refused { live, error } = &mut written
            && !intent.deletes()
            && self.dry_run.explains(error, &subject.resource)
        {
            written = simulate(intent, &subject, live.take());
        }
        let (before, after) = match written {
            Written::Needless(Some(live)) if subject.is_excluded_by_selector(&live) => {
                return Ok(Outcome::Skipped(Skip::Filtered(subject.desired.id())));
            }
            Written::Needless(Some(live)) if !intent.deletes() => return Ok(Outcome::Unchanged(live)),
            Written::Needless(live) => (live.clone(), live),
            Written::Done { before, after } => (before, after),
            Written::Refused { live, error } => return self.recreate_or_fail(subject, live.is_some(), error).await,
            Written::Unsure(error) => return Ok(Outcome::Unsure(error.into())),
        };
        if intent.deletes() {
            Ok(self.after_deletion(&subject, before, after))
        } else {
            self.after_write(&subject, before, after)
        }
    }

    async fn recreate_or_fail(&self, subject: Subject<'_>, existed: bool, error: cluster::Error) -> Result<Outcome> {
        let intent = &self.instructions.intent;
        if let Intent::Present { update, on_immutable: OnImmutable::Recreate(data_loss) } = intent
            && is_immutable(&error)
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
        Err(refusal::explain(intent, &subject.desired, existed, error))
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
            task.warn(format!(
                "{}: nothing is deleted without a name, label_selectors or delete_all.",
                subject.desired.id()
            ));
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
        was_changed: bool,
    ) -> Waited {
        let goal = &waiter.wait.goal;
        let with_status =
            if goal.usable && was_changed { waiter.until_first_status(resource, object).await } else { None };
        let mut waited =
            waiter.until_ready(resource, with_status.as_ref().unwrap_or(object), &|live| goal.verdict(live)).await;
        waited.latest = waited.latest.or(with_status);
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

    async fn write(&self, index: usize) -> Outcome {
        self.converge(index).await.unwrap_or_else(Outcome::Failed)
    }

    async fn wait(&self, index: usize, outcome: &Outcome, began: Instant) -> Option<Waited> {
        let wait = self.instructions.wait.as_ref()?;
        let object = match outcome {
            Outcome::Unchanged(object) | Outcome::Created(object) | Outcome::Scaled { object, .. } => object,
            Outcome::Updated(change) | Outcome::Recreated(change) => &change.after,
            Outcome::Deleted { before: object, .. } | Outcome::Terminating(object) => object,
            Outcome::Absent | Outcome::Skipped(Skip::UnknownKind) => return Some(Waited::default()),
            Outcome::Skipped(_) | Outcome::NotRecreated(_) | Outcome::Unsure(_) | Outcome::Failed(_) => return None,
        };
        if self.engine.task.check_mode {
            return Some(Waited::default());
        }
        let target = &self.targets[index];
        // The write has looked the kind up, so this takes no request.
        let resource = match self.resource_of(target).await {
            Ok(resource) => resource?,
            Err(error) => return Some(Waited { error: Some(error), ..Waited::default() }),
        };
        let id = target.desired.id();
        let timed_out = &format!("\"{}\" \"{}\": Timed out waiting on resource", id.kind, id.name);
        let waiter = Waiter { engine: self.engine, wait, began, timed_out };
        if !self.deletes() {
            return Some(self.until_ready(waiter, &resource, object, outcome.is_change()).await);
        }
        let waited = waiter.until_gone(&resource, object).await;
        // What the object owned has gone with it.
        self.reads.invalidate();
        Some(waited)
    }
}
