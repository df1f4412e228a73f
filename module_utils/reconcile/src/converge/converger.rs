//! Takes each target through its turn: find its kind, read it, and write it.

use std::rc::Rc;

use anyhow::Result;
use cluster::Resource;
use manifest::{Object, secret};

use super::dry_run::DryRunState;
use super::new_kinds::{NewKinds, await_schema};
use super::put::put;
use super::reads::Reads;
use super::subject::{Subject, check_name, check_supported, is_filtered_out};
use super::{fields, project, terminating, unreadable};
use crate::engine::Engine;
use crate::instructions::Instructions;
use crate::intent::Intent;
use crate::outcome::{Outcome, Skip};
use crate::preview;
use crate::rejection::Rejection;
use crate::select::{Kind, Target, confirm_absent, unknown_kind};
use crate::write::{Seen, Written};

/// The targets of a task, and what each one's turn leaves for the later ones to go by.
pub struct Converger<'a> {
    pub engine: &'a Engine,
    pub instructions: &'a Instructions,
    pub targets: &'a [Target],
    pub reads: Reads<'a>,
    pub dry_run: DryRunState,
    pub new_kinds: NewKinds,
}

impl Converger<'_> {
    /// Brings the target at `index` to what the intent asks.
    pub async fn converge(&self, index: usize) -> Result<Outcome> {
        let engine = self.engine;
        let intent = &self.instructions.intent;
        let target = &self.targets[index];
        // The preflight has made these checks too, unless the task continues on errors.
        check_name(self.instructions, target, self.targets.len() == 1)?;
        if is_filtered_out(self.instructions, target) {
            return Ok(Outcome::Skipped(Skip::Filtered(target.desired.id())));
        }
        let Some(resource) = self.resource_of(target).await? else { return self.without_kind(target).await };
        let mut subject = Subject::new(&engine.cluster, self.instructions, resource, target);
        check_supported(intent, &subject.resource, &subject.desired)?;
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
        // RBAC may allow a deletion or a creation and forbid the read.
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
        if engine.task.is_previewing() && self.dry_run.of(&subject.desired).is_none() {
            self.go_by_earlier_tasks(&mut subject, &mut seen).await;
        }
        if intent.creates() {
            if terminating::blocks_creation(engine, intent, &mut subject, &seen).await? {
                seen = terminating::wait_for_deletion(engine, self.instructions, &mut subject, seen).await?;
                self.reads.invalidate();
            }
            subject.generate_name();
        }
        match self.new_kinds.changed_at(&subject.resource) {
            // The CRD was written as a dry run, so the server would judge by the old schema.
            Some(_) if engine.task.check_mode => subject.is_simulated = true,
            Some(changed_at) => await_schema(engine, intent, &subject, seen.live.as_ref(), changed_at).await?,
            None => {}
        }
        let written = self.write_subject(index, &subject, seen).await?;
        self.conclude(subject, written).await
    }

    /// In check mode, puts the subject's object and its schema as earlier tasks would have left them.
    async fn go_by_earlier_tasks(&self, subject: &mut Subject<'_>, seen: &mut Seen) {
        let engine = self.engine;
        let intent = &self.instructions.intent;
        let needs_object = !intent.creates() && !intent.deletes();
        if let Some(mut object) = preview::recall(engine, &subject.desired.id(), seen.live.as_ref(), needs_object) {
            // A Secret's value that the task gives once more must compare as the same.
            if let (Some(object), Some(update)) = (&mut object, intent.update()) {
                secret::unseal(object, &plan::predict(&subject.desired, None, update));
            }
            *seen = Seen::fresh(object);
            subject.is_simulated = true;
        }
        if !intent.deletes() && self.dry_run.has_foreseen_schema(&engine.cluster, &subject.resource).await {
            engine.schemas.fetch(&engine.cluster, &subject.resource).await;
            subject.is_simulated = true;
        }
    }

    /// The kind of `target` as the cluster has it by now; `None` if it does not.
    pub async fn resource_of(&self, target: &Target) -> Result<Option<Rc<Resource>>> {
        let found = self.new_kinds.resource_of(self.engine, &self.instructions.intent, target).await;
        found.map_err(|error| error.context(target.desired.id()))
    }

    /// Writes the subject, and once more where the first result rests on an old read or an old schema.
    async fn write_subject(&self, index: usize, subject: &Subject<'_>, seen: Seen) -> Result<Written> {
        let engine = self.engine;
        let intent = &self.instructions.intent;
        fields::check_applied(engine, intent, subject, seen.live.as_ref()).await?;
        // A second read would not find a simulated object.
        let was_fresh = seen.is_fresh || subject.is_simulated;
        let mut written = put(engine, intent, subject, seen).await?;
        // A write is guarded by its version, but nothing guards the finding that none is needed.
        if !was_fresh && matches!(written, Written::NotNeeded(_)) {
            let confirmed = self.reads.confirm(index, subject).await?;
            written = put(engine, intent, subject, confirmed).await?;
        }
        if let Written::Refused { live, error } = &written
            && Rejection::of(error) == Rejection::UnknownField
        {
            fields::after_refusal(engine, intent, subject, live.as_ref()).await?;
            written = put(engine, intent, subject, Seen::fresh(live.clone())).await?;
        }
        Ok(written)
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
}
