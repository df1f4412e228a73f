//! Brings one object to its state, through conflicts and lost answers, and says truthfully what that did.

use anyhow::{Context, Result, bail, ensure};
use cluster::Policy;
use manifest::Object;
use manifest::schema::Type;
use plan::{Update, change, ownership};
use serde_json::Value;

use super::reads::Seen;
use super::recreate::is_immutable;
use super::{Reconciler, State, Subject, filtered};
use crate::outcome::{Method, Outcome};

/// After this many conflicts a patch that is right for any version stops naming one.
const GUARDED_TRIES: u32 = 3;

/// One object's way through a task.
pub(super) struct Transition {
    pub before: Option<Value>,
    /// The server's answer to the write; `None` where none was needed.
    pub answer: Option<Value>,
    /// The object as last read.
    pub live: Option<Value>,
}

impl Reconciler<'_> {
    pub(super) async fn converge(&self, mut subject: Subject) -> Result<Outcome> {
        let seen = match self.forecast.of(&subject.desired).filter(|_| !subject.desired.name().is_empty()) {
            Some(live) => {
                subject.served = false;
                Seen { live, fresh: true }
            }
            None => self.reads.take(&subject).await.with_context(|| subject.unreadable())?,
        };
        let id = subject.desired.id();
        if let Some(live) =
            seen.live.as_ref().filter(|live| self.intent.state == State::Restarted && !self.spares(&subject, live))
        {
            ensure!(
                live["spec"]["paused"] != true,
                "{id}: it is paused, so it cannot be restarted; set spec.paused to false first"
            );
        }
        let generated = self.intent.may_create() && generate_name(&mut subject.desired);
        let transition = match self.settle(&subject, seen, generated).await {
            Err(error) if self.may_recreate() && error.downcast_ref().is_some_and(is_immutable) => {
                let live = self.reads.read(&subject).await.with_context(|| subject.unreadable())?.live;
                return self.recreate(subject, live.ok_or(error)?).await;
            }
            other => other?,
        };
        match (self.intent.state, &transition.before) {
            (_, Some(live)) if self.spares(&subject, live) => Ok(filtered(&subject.desired)),
            (State::Absent, _) => Ok(self.report_deletion(&subject, transition)),
            (State::Present | State::Restarted, None) if !self.intent.may_create() => bail!("{id}: it does not exist"),
            _ => Ok(self.report_write(&subject, transition)),
        }
    }

    pub(super) async fn settle(&self, subject: &Subject, mut seen: Seen, generated: bool) -> Result<Transition> {
        // The object before a write whose answer was lost. If that write went through, the change is still ours.
        let mut before_lost: Option<Option<Value>> = None;
        let mut conflicts = 0;
        loop {
            let live = seen.live.as_ref();
            let attempt = match self.intent.state {
                _ if live.is_some_and(|live| self.spares(subject, live)) => Ok(None),
                State::Absent => self.delete(subject, live, before_lost.as_ref().and_then(Option::as_ref)).await,
                _ => self.put(subject, live, conflicts < GUARDED_TRIES).await,
            };
            let error = match attempt {
                Ok(None) if !seen.fresh => {
                    seen = self.reads.confirm(subject).await.with_context(|| subject.unreadable())?;
                    continue;
                }
                Ok(answer) => {
                    return Ok(Transition {
                        before: before_lost.unwrap_or_else(|| seen.live.clone()),
                        answer,
                        live: seen.live,
                    });
                }
                Err(error) => error,
            };
            if error.may_have_applied {
                before_lost.get_or_insert_with(|| seen.live.clone());
            }
            let raced = self.lost_a_race(subject, &error, live.is_some());
            // A failed create is looked into whatever its cause: the server validates before it checks for a twin.
            let doubtful = error.may_have_applied || (!generated && (raced || !seen.fresh || live.is_none()));
            let tries_left = !seen.fresh || conflicts < self.cluster.policy().conflicts() + u32::from(!raced);
            if raced && tries_left {
                Policy::conflict_backoff(conflicts).await;
            }
            let again = if doubtful && tries_left { self.reads.read(subject).await.ok() } else { None };
            match again.filter(|again| raced || again.live != seen.live) {
                Some(again) => seen = again,
                None => return Err(self.refusal(subject, error, live.is_some())),
            }
            conflicts += 1;
        }
    }

    /// Whether the object changed under us, against a precondition that we, and not the user, had set.
    fn lost_a_race(&self, subject: &Subject, error: &cluster::Error, existed: bool) -> bool {
        let pinned = match self.intent.state {
            State::Absent => self.intent.delete.preconditions.is_some(),
            _ => existed && !subject.desired.resource_version().is_empty(),
        };
        let over_fields = error.causes.iter().any(|cause| cause.reason == "FieldManagerConflict");
        (error.is_conflict() && !pinned && !over_fields) || (error.is_not_found() && existed)
    }

    fn refusal(&self, subject: &Subject, error: cluster::Error, existed: bool) -> anyhow::Error {
        let verb = match self.method(existed) {
            Method::Create | Method::Recreate => "create",
            Method::Update => "patch",
            Method::Apply => "apply",
            Method::Replace => "replace",
            Method::Delete => "delete",
        };
        let undeclared = error
            .message
            .split(": ")
            .find(|part| part.starts_with('.'))
            .filter(|_| error.message.contains("not declared in schema"));
        let way_out = if error.causes.iter().any(|cause| cause.reason == "FieldManagerConflict") {
            "; set force_conflicts to take these fields".into()
        } else if is_immutable(&error) && self.intent.state == State::Present && !self.intent.status_only {
            format!("; set recreate: true to replace the {}", subject.resource.kind)
        } else if let Some((path, root)) = undeclared.zip(Type::of(&subject.desired)) {
            manifest::validate::hint_for(path, root)
        } else if error.may_have_applied && error.status.is_none() {
            "; the write may have been carried out all the same".into()
        } else {
            String::new()
        };
        anyhow::Error::new(error.with_suffix(&way_out))
            .context(format!("{}: Failed to {verb} object", subject.desired.id()))
    }

    fn method(&self, existed: bool) -> Method {
        match self.intent.update {
            _ if self.intent.state == State::Absent => Method::Delete,
            _ if self.intent.state == State::Created => Method::Create,
            Update::Apply | Update::ServerSideApply => Method::Apply,
            _ if !existed => Method::Create,
            Update::Replace => Method::Replace,
            Update::Patch(_) => Method::Update,
        }
    }

    pub(super) fn report_write(&self, subject: &Subject, Transition { before, answer, live }: Transition) -> Outcome {
        let Some(after) = answer.or(live) else {
            let (kind, name) = (subject.desired.kind(), subject.desired.name());
            self.task.warn(format!(
                "resource 'kind={kind},name={name}' was not found but will not be created as 'state' parameter has been set to 'patched'"
            ));
            return Outcome::unchanged(None);
        };
        let changed = before.as_ref().is_none_or(|before| self.altered(before, &after));
        let mut outcome = Outcome { changed, method: Some(self.method(before.is_some())), ..Outcome::unchanged(None) };
        outcome.show_diff(self.task, before.as_ref(), Some(&after), &self.intent.hidden);
        if !self.task.check_mode {
            self.to_await.borrow_mut().insert(subject.index, (subject.resource.clone(), None));
            if before.as_ref().map(Object::resource_version) != Some(after.resource_version()) {
                self.reads.outdate();
            }
        } else if before.as_ref() != Some(&after) {
            self.forecast.record(after.id(), Some(after.clone()));
        }
        Outcome { result: after, ..outcome }
    }

    fn altered(&self, before: &Value, after: &Value) -> bool {
        if before == after {
            return false;
        }
        if change::differs(before, after, &Default::default()) {
            return self.intent.hidden.is_empty() || change::differs(before, after, &self.intent.hidden);
        }
        // A server-side apply that only claims fields has still changed who owns them.
        let claims = |object: &Value, manager: &str| {
            let mut shown = object.clone();
            self.intent.hidden.hide(&mut shown);
            ownership::applied_by(&shown, manager).clone()
        };
        self.intent
            .server_side
            .as_ref()
            .is_some_and(|options| claims(before, &options.field_manager) != claims(after, &options.field_manager))
    }
}

/// Names an object that has only `generateName`, by the server's own scheme. A create whose answer is lost
/// can then be looked up and sent again, with no risk of a duplicate.
fn generate_name(desired: &mut Value) -> bool {
    const LETTERS: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
    const LONGEST_PREFIX: usize = 58;
    let wanted = desired.name().is_empty() && !desired.meta("generateName").is_empty();
    if wanted {
        let random = (0..5).map(|_| char::from(LETTERS[fastrand::usize(..LETTERS.len())]));
        desired.set_meta(
            "name",
            desired.meta("generateName").chars().take(LONGEST_PREFIX).chain(random).collect::<String>(),
        );
    }
    wanted
}
