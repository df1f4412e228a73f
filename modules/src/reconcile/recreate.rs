//! Deletes and creates an object whose change the server refuses as immutable.

use anyhow::{Context, Result, anyhow};
use cluster::Request;
use manifest::Object;
use plan::ownership::FIELD_MANAGER;
use plan::ready::Goal;
use plan::{Step, Update, removal};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::converge::Transition;
use super::{Reconciler, State, Subject};
use crate::outcome::{Method, Outcome, failure};
use crate::targets::Kind;
use crate::wait::{Wait, Waiter};

/// How long the old object may take to go, in a task that sets no `wait`.
const DEFAULT_TIMEOUT: u32 = 120;

/// Whether the server refused a write because a field can never change.
pub(super) fn is_immutable(error: &cluster::Error) -> bool {
    error.is(422) && error.causes.iter().any(|cause| removal::is_immutable(&cause.field, &cause.message))
}

/// Fails where `action` would delete data that the task has not given up.
pub fn refuse_data_loss(live: &Value, action: &str, allowed: bool) -> Result<()> {
    match removal::data_at_risk(live).filter(|_| !allowed) {
        Some(loss) => Err(anyhow!(
            "{}: {action} would delete it, and with it {loss}; set allow_data_loss: true to go ahead",
            live.id()
        )),
        None => Ok(()),
    }
}

impl Reconciler<'_> {
    pub(super) fn may_recreate(&self) -> bool {
        self.intent.recreate && self.intent.state == State::Present && !self.intent.status_only
    }

    /// Tries out the updates of all that holds data, so that the task fails before its first write.
    pub(super) async fn foresee_data_loss(&self) -> Result<()> {
        for (index, target) in
            self.targets.iter().enumerate().filter(|_| self.may_recreate() && !self.intent.allow_data_loss)
        {
            let desired = &target.desired;
            let at_stake = removal::data_at_risk(desired).is_some() || desired.is("apps", "StatefulSet");
            let (Kind::Served(resource), true) = (&target.kind, at_stake && !self.is_filtered(desired)) else {
                continue;
            };
            let subject = Subject { index, resource: resource.clone(), desired: desired.clone(), served: true };
            let Some(live) = self.reads.read(&subject).await.with_context(|| subject.unreadable())?.live else {
                continue;
            };
            let tried = self.cluster.rehearse(self.put(&subject, Some(&live), false)).await;
            if tried.is_err_and(|error| is_immutable(&error)) {
                refuse_data_loss(&live, "recreate", false)?;
            }
        }
        Ok(())
    }

    pub(super) async fn recreate(&self, mut subject: Subject, live: Value) -> Result<Outcome> {
        let id = live.id();
        refuse_data_loss(&live, "recreate", self.intent.allow_data_loss)?;
        self.carry_data_over(&mut subject.desired, &live);
        let trial = self
            .try_creating(&subject, &live)
            .await
            .with_context(|| format!("{id}: it is not recreated, since the new object is invalid"))?;
        let transition = |after| Transition { before: Some(live.clone()), answer: Some(after), live: None };
        let recreated = |after| Outcome {
            changed: true,
            method: Some(Method::Recreate),
            ..self.report_write(&subject, transition(after))
        };
        if self.task.check_mode {
            return Ok(recreated(trial));
        }

        let mut options = json!({"preconditions": {"uid": live.meta("uid")}, "propagationPolicy": "Background"});
        let path = subject.resource.path(&id.namespace, &id.name)?;
        match self.cluster.delete(&path, std::mem::take(options.mapping_at(&[]))).await {
            Err(error) if !error.is_not_found() && !error.is(409) => {
                return Err(error).context(format!("{id}: Failed to delete object"));
            }
            _ => self.reads.outdate(),
        }
        let half_done = |failure| Outcome {
            changed: true,
            method: Some(Method::Recreate),
            failure: Some(failure),
            ..Outcome::unchanged(None)
        };
        let default_wait = Wait::new(Goal::default(), DEFAULT_TIMEOUT, 1);
        let waiter = Waiter {
            cluster: self.cluster,
            task: self.task,
            wait: self.intent.wait.as_ref().unwrap_or(&default_wait),
            began: Instant::now(),
        };
        if let Some(failure) =
            waiter.until_gone(&subject.resource, &live, "It is being deleted; run the task again to create it").await
        {
            return Ok(half_done(failure));
        }
        let gone = super::reads::Seen { live: None, fresh: true };
        Ok(match self.settle(&subject, gone, false).await.context("The old object is deleted") {
            Ok(Transition { answer, live, .. }) => recreated(answer.or(live).unwrap_or_default()),
            Err(error) => half_done(failure(self.task, &error)),
        })
    }

    /// A patch of one key is a valid ConfigMap or Secret by itself, so without this the other keys would be lost.
    fn carry_data_over(&self, desired: &mut Value, live: &Value) {
        if matches!(self.intent.update, Update::Patch(_)) && (live.is("", "ConfigMap") || live.is("", "Secret")) {
            let merged = plan::predict(desired, Some(live), &self.intent.update);
            for field in
                ["data", "binaryData", "type", "immutable"].into_iter().filter(|field| !merged[field].is_null())
            {
                desired[field] = merged[field].clone();
            }
        }
    }

    /// The new object, once a dry run has accepted it.
    async fn try_creating(&self, subject: &Subject, live: &Value) -> cluster::Result<Value> {
        let (Step::Create(new) | Step::ServerSideApply(new)) = plan::step(&subject.desired, None, &self.intent.update)
        else {
            return Ok(subject.desired.clone());
        };
        let body = removal::without_held_addresses(new.clone(), live).to_string();
        let request = Request::post(subject.resource.path(live.namespace(), "")?).body("application/json", body);
        match self.cluster.write(request.query("dryRun", "All"), FIELD_MANAGER).await {
            // The name is the last thing that the server checks.
            Err(error) if !error.is_already_exists() => Err(error),
            _ => Ok(new),
        }
    }
}
