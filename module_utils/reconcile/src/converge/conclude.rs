//! Turns the end of a write into an [`Outcome`]. Some refusals are not the end: the object is then recreated, asked for
//! in another way, or in check mode predicted.

use anyhow::{Result, bail};
use manifest::Object;
use plan::change::is_altered;
use serde_json::Value;

use super::converger::Converger;
use super::dry_run::check_prediction;
use super::put::simulate;
use super::recreate::{recreate, refuse_data_loss};
use super::subject::Subject;
use super::{project, reads, refusal, unreadable};
use crate::instructions::Instructions;
use crate::intent::{IfMissing, Intent, OnImmutable};
use crate::outcome::{Change, Outcome, Skip};
use crate::rejection::Rejection;
use crate::write::Written;

impl Converger<'_> {
    /// What the task has done to the subject, whose write ended as `written`.
    pub async fn conclude(&self, subject: Subject<'_>, mut written: Written) -> Result<Outcome> {
        let intent = &self.instructions.intent;
        let mut is_predicted = subject.is_simulated;
        if let Written::Refused { live, error } = &mut written
            && !intent.deletes()
            && self.dry_run.explains(&self.engine.cluster, error, &subject)
        {
            written = simulate(intent, &subject, live.take());
            is_predicted = true;
        }
        if let Written::Done { before, after: Some(after) } = &written
            && is_predicted
            && !intent.deletes()
        {
            self.dry_run.check_service_account(&self.engine.cluster, after)?;
            check_prediction(self.engine, &subject, after, before.is_none()).await?;
        }
        let (before, after) = match written {
            Written::NotNeeded(Some(live)) if subject.is_excluded_by_selector(&live) => {
                return Ok(Outcome::Skipped(Skip::Filtered(subject.desired.id())));
            }
            Written::NotNeeded(Some(live)) if !intent.deletes() => return Ok(Outcome::Unchanged(live)),
            Written::NotNeeded(live) => (live.clone(), live),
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
            && Rejection::of(&error) == Rejection::ImmutableField
            && let Some(live) = reads::read(&self.engine.cluster, &subject).await?.live
        {
            refuse_data_loss(&live, "recreate", *data_loss)?;
            let outcome = recreate(self.engine, self.instructions, update, subject, live).await?;
            match &outcome {
                Outcome::Recreated(Change { before, after }) => self.note_write(Some(before), after),
                // The old object may be gone all the same.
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
                | Intent::Absent(_) => bail!("{id}: it does not exist"),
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
        if subject.desired.name().is_empty() {
            let warning = "nothing is deleted, since its objects have generated names; choose them by label_selectors";
            self.engine.warn_about(subject.desired.id(), warning);
        }
        if !subject.resource.is_stored() {
            let warning = "nothing is deleted, since the server stores no object of this kind";
            self.engine.warn_about(subject.desired.id(), warning);
        }
        let Some(before) = before else { return Outcome::Absent };
        if self.engine.task.check_mode {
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
}
