//! Read, plan, write, wait: the one way that an object is changed.

mod converge;
mod delete;
mod forecast;
mod reads;
mod write;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, bail};
use cluster::{Cluster, Resource};
use manifest::field_path::HiddenFields;
use manifest::selector::Selector;
use manifest::{Object, coerce, secret};
use plan::Update;
use raw_module::Task;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use self::forecast::Forecast;
use self::reads::Reads;
use crate::batch::{Pace, Work};
use crate::options::delete::DeleteOptions;
use crate::options::update::ServerSideApply;
use crate::outcome::{Method, Outcome, Outcomes};
use crate::schemas::Schemas;
use crate::targets::{self, Kind, Target};
use crate::wait::{Wait, Waiter};

/// What is to become of each target.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum State {
    #[default]
    Present,
    Patched,
    Absent,
}

/// All that a task asks for, beside its targets.
#[derive(Default)]
pub struct Intent {
    pub state: State,
    pub update: Update,
    pub server_side: Option<ServerSideApply>,
    pub delete: DeleteOptions,
    /// Targets that it does not match are passed over.
    pub selector: Selector,
    pub hidden: HiddenFields,
    pub wait: Option<Wait>,
    pub pace: Pace,
}

/// Puts each definition in the form that the server stores, so that it compares with the live object.
pub async fn normalize(cluster: &Cluster, targets: &mut [Target]) {
    let schemas = Schemas::fetch(cluster, targets, coerce::has_quoted_integer).await;
    for Target { desired, .. } in targets {
        if let Some(known) = schemas.type_of(desired) {
            coerce::integers(desired, known);
        }
        desired.remove_at(&["metadata", "creationTimestamp"]);
    }
}

/// Brings every target to the state that `intent` asks for.
pub async fn run(cluster: &Cluster, task: &Task, intent: &Intent, mut targets: Vec<Target>) -> Result<Outcomes> {
    for target in &mut targets {
        secret::fold_string_data(&mut target.desired);
        secret::values(&target.desired).iter().for_each(|value| task.conceal(value));
    }
    let selection = targets.iter().any(|target| target.listed.is_some());
    let reconciler = Reconciler {
        cluster,
        task,
        intent,
        targets: &targets,
        reads: Reads::new(cluster, &targets, intent.pace.parallel == 1),
        forecast: Forecast::default(),
        to_await: RefCell::default(),
    };
    if !intent.pace.continue_on_error {
        reconciler.refuse_hopeless().await?;
    }
    reconciler
        .reads
        .read_ahead((0..targets.len()).filter(|&index| !reconciler.is_filtered(&targets[index].desired)))
        .await;
    let mut outcomes = intent.pace.run(&targets, selection, &reconciler).await;
    outcomes.each.iter_mut().for_each(|outcome| intent.hidden.hide(&mut outcome.result));
    if intent.pace.continue_on_error {
        outcomes.tolerate_failures(task);
    }
    Ok(outcomes)
}

struct Reconciler<'a> {
    cluster: &'a Cluster,
    task: &'a Task,
    intent: &'a Intent,
    targets: &'a [Target],
    reads: Reads<'a>,
    forecast: Forecast,
    to_await: RefCell<HashMap<usize, Awaited>>,
}

/// A written target's kind, and for a deletion the object that is to go.
type Awaited = (Rc<Resource>, Option<Value>);

/// A target whose kind is settled.
struct Subject {
    index: usize,
    resource: Rc<Resource>,
    desired: Value,
    /// False in check mode for a kind that this task would only define.
    served: bool,
}

impl Reconciler<'_> {
    /// Fails before the first write if a later object is sure to fail.
    async fn refuse_hopeless(&self) -> Result<()> {
        for (index, target) in self.targets.iter().enumerate().filter(|(_, target)| !self.is_filtered(&target.desired))
        {
            let earlier = || self.targets[..index].iter().map(|earlier| &earlier.desired);
            let in_time = match &target.kind {
                _ if self.intent.state == State::Absent => true,
                Kind::Served(_) => true,
                Kind::Promised(resource) => {
                    let defines = |other: &Value| {
                        targets::is_definition(other) && other["spec"]["names"]["kind"] == resource.kind
                    };
                    self.intent.pace.parallel > 1 || earlier().any(defines)
                }
                // An extension server, or an operator that has been waited for, may bring the kind.
                Kind::Unknown => {
                    let may_bring = |other: &Value| {
                        other.kind() == "APIService"
                            || (self.intent.wait.is_some() && matches!(other.group(), "apps" | "batch"))
                    };
                    target.desired.group().contains('.') && earlier().any(may_bring)
                }
            };
            if !in_time {
                return Err(targets::unknown_kind(self.cluster, &target.desired).await);
            }
            if let Some(resource) = target.kind.resource() {
                self.check_name(resource, &target.desired)?;
            }
        }
        Ok(())
    }

    fn check_name(&self, resource: &Resource, desired: &Value) -> Result<()> {
        if let Err(error) = resource.path(desired.namespace(), desired.name()) {
            bail!("{}: {error}", desired.id());
        }
        if self.intent.state == State::Present && desired.id().name.is_empty() && reads::is_stored(resource) {
            bail!("{}: Failed to create object: name or generateName is required", desired.id());
        }
        Ok(())
    }

    /// A definition is judged by its own labels, as kubectl does. A deletion by name alone has none, so the live ones count.
    fn is_filtered(&self, desired: &Value) -> bool {
        let judged_live = self.intent.state == State::Absent && desired["metadata"]["labels"].is_null();
        !judged_live && !self.intent.selector.matches(desired)
    }

    /// `None` for a kind that the cluster lacks.
    async fn subject(&self, index: usize) -> Result<Option<Subject>> {
        let Target { kind, desired, .. } = &self.targets[index];
        let (api_version, name) = (desired.api_version(), desired.kind());
        let (resource, served) = match kind {
            Kind::Served(resource) => (Some(resource.clone()), true),
            _ if self.intent.state == State::Absent => (None, false),
            Kind::Promised(resource) if self.task.check_mode => (Some(resource.clone()), false),
            Kind::Promised(_) => {
                let deadline = Instant::now() + self.cluster.policy().timeout;
                while self.cluster.resolve_in(api_version, name).await?.is_none() && Instant::now() < deadline {
                    sleep(Duration::from_millis(50)).await;
                }
                (self.cluster.resolve_in(api_version, name).await?, true)
            }
            Kind::Unknown => (self.cluster.resolve_in(api_version, name).await?, true),
        };
        Ok(resource.map(|resource| {
            let mut desired = desired.clone();
            targets::settle(&mut desired, &resource, self.cluster);
            Subject { index, resource, desired, served }
        }))
    }

    async fn reconcile(&self, index: usize) -> Result<Outcome> {
        let desired = &self.targets[index].desired;
        if self.is_filtered(desired) {
            return Ok(filtered(desired));
        }
        match self.subject(index).await? {
            Some(subject) => {
                self.check_name(&subject.resource, &subject.desired)?;
                self.converge(subject).await
            }
            None if self.intent.state == State::Absent => {
                Ok(Outcome { method: Some(Method::Delete), ..Outcome::unchanged(None) })
            }
            None => Err(targets::unknown_kind(self.cluster, desired).await),
        }
    }
}

fn filtered(desired: &Value) -> Outcome {
    Outcome {
        msg: Some(format!("{} filtered by label_selectors.", targets::legacy_name(desired))),
        ..Outcome::unchanged(None)
    }
}

impl Work for Reconciler<'_> {
    fn removes(&self) -> bool {
        self.intent.state == State::Absent
    }

    async fn write(&self, index: usize) -> Outcome {
        self.reconcile(index).await.unwrap_or_else(|error| Outcome::failed(self.task, &error))
    }

    async fn wait(&self, index: usize, outcome: &mut Outcome, began: Instant) {
        let Some(wait) = self.intent.wait.as_ref().filter(|_| outcome.method.is_some()) else { return };
        outcome.duration = Some(0);
        let Some((resource, doomed)) = self.to_await.borrow_mut().remove(&index) else { return };
        let waiter = Waiter { cluster: self.cluster, task: self.task, wait, began };
        let desired = &self.targets[index].desired;
        let timed_out = format!("\"{}\" \"{}\": Timed out waiting on resource", desired.kind(), desired.id().name);
        let version = outcome.result.resource_version().to_owned();
        match doomed {
            Some(object) => {
                outcome.failure = waiter.until_gone(&resource, &object, &timed_out).await;
                outcome.duration = Some(waiter.seconds());
            }
            None => waiter.until_ready(&resource, outcome, &timed_out, |object| wait.goal.verdict(object)).await,
        }
        if outcome.result.resource_version() != version || self.removes() {
            self.reads.outdate();
        }
    }
}
