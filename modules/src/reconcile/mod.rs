//! Read, plan, write, wait: the one way that an object is changed.

mod converge;
mod delete;
mod forecast;
mod preflight;
mod reads;
mod recreate;
mod write;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use cluster::{Cluster, Resource};
use manifest::field_path::HiddenFields;
use manifest::selector::Selector;
use manifest::{Object, coerce, secret};
use plan::Update;
use raw_module::Task;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use self::forecast::Forecast;
use self::reads::Reads;
pub use self::recreate::refuse_data_loss;
use crate::batch::{Pace, Work};
use crate::options::delete::DeleteOptions;
use crate::options::update::ServerSideApply;
use crate::outcome::{Method, Outcome, Outcomes};
use crate::schemas::Schemas;
use crate::targets::{self, Kind, Target};
use crate::wait::{Wait, Waiter};

/// What is to become of each target.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum State {
    #[default]
    Present,
    Created,
    Patched,
    Restarted,
    Absent,
}

/// All that a task asks for, beside its targets.
#[derive(Default)]
pub struct Intent {
    pub state: State,
    pub update: Update,
    pub server_side: Option<ServerSideApply>,
    /// Whether the `status` alone is written, through its subresource.
    pub status_only: bool,
    pub recreate: bool,
    pub allow_data_loss: bool,
    pub delete: DeleteOptions,
    /// Targets that it does not match are passed over.
    pub selector: Selector,
    pub hidden: HiddenFields,
    pub wait: Option<Wait>,
    pub pace: Pace,
}

impl Intent {
    fn may_create(&self) -> bool {
        matches!(self.state, State::Present | State::Created) && !self.status_only
    }
}

/// Puts each definition in the form that the server stores, so that it compares with the live object.
pub async fn normalize(cluster: &Cluster, targets: &mut [Target]) {
    let schemas = Schemas::fetch(cluster, targets, coerce::has_quoted_integer).await;
    for Target { desired, .. } in targets {
        if let Some(known) = schemas.type_of(desired) {
            coerce::integers(desired, known);
        }
        desired.remove_at(&["metadata", "creationTimestamp"]);
        secret::fold_string_data(desired);
    }
}

/// Brings every target to the state that `intent` asks for.
pub async fn run(cluster: &Cluster, task: &Task, intent: &Intent, targets: &[Target]) -> Result<Outcomes> {
    check(cluster, task, intent, targets).await?;
    Ok(carry_out(cluster, task, intent, targets).await)
}

/// The first half of [`run`]: fails where that can be foreseen, and writes nothing.
pub async fn check(cluster: &Cluster, task: &Task, intent: &Intent, targets: &[Target]) -> Result<()> {
    Reconciler::new(cluster, task, intent, targets).preflight().await
}

/// The second half of [`run`].
pub async fn carry_out(cluster: &Cluster, task: &Task, intent: &Intent, targets: &[Target]) -> Outcomes {
    let reconciler = Reconciler::new(cluster, task, intent, targets);
    reconciler
        .reads
        .read_ahead((0..targets.len()).filter(|&index| !reconciler.is_filtered(&targets[index].desired)))
        .await;
    let selection = targets.iter().any(|target| target.listed.is_some());
    let mut outcomes = intent.pace.run(targets, selection, &reconciler).await;
    outcomes.each.iter_mut().for_each(|outcome| intent.hidden.hide(&mut outcome.result));
    if intent.pace.continue_on_error {
        outcomes.tolerate_failures(task);
    }
    outcomes
}

struct Reconciler<'a> {
    cluster: &'a Cluster,
    task: &'a Task,
    intent: &'a Intent,
    targets: &'a [Target],
    reads: Reads<'a>,
    forecast: Forecast,
    to_await: RefCell<HashMap<usize, Awaited>>,
    begun: Cell<usize>,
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

impl Subject {
    fn unreadable(&self) -> String {
        format!("{}: Failed to retrieve requested object", self.desired.id())
    }
}

impl<'a> Reconciler<'a> {
    fn new(cluster: &'a Cluster, task: &'a Task, intent: &'a Intent, targets: &'a [Target]) -> Self {
        let reads = Reads::new(cluster, targets, intent.pace.parallel == 1);
        Self {
            cluster,
            task,
            intent,
            targets,
            reads,
            forecast: Forecast::default(),
            to_await: RefCell::default(),
            begun: Cell::new(0),
        }
    }

    /// A definition is judged by its own labels, as kubectl does.
    fn is_filtered(&self, desired: &Value) -> bool {
        !self.is_judged_live(desired) && !self.intent.selector.matches(desired)
    }

    /// A deletion or a restart by name alone has no labels, so the live ones count.
    fn is_judged_live(&self, desired: &Value) -> bool {
        matches!(self.intent.state, State::Absent | State::Restarted) && desired["metadata"]["labels"].is_null()
    }

    fn spares(&self, subject: &Subject, live: &Value) -> bool {
        self.is_judged_live(&self.targets[subject.index].desired) && !self.intent.selector.matches(live)
    }

    /// The part of a definition that the task writes.
    fn narrowed(&self, desired: &Value) -> Value {
        let mut part = json!({"metadata": {"name": desired.name(), "namespace": desired.namespace()}});
        if self.intent.state == State::Restarted {
            // With fractions of a second, so that two restarts in a row are two.
            let annotations = json!({"kubectl.kubernetes.io/restartedAt": format!("{:.3}", jiff::Timestamp::now())});
            part["spec"] = json!({"template": {"metadata": {"annotations": annotations}}});
        } else if self.intent.status_only {
            part["status"] = desired["status"].clone();
            if !desired.resource_version().is_empty() {
                part.set_meta("resourceVersion", desired.resource_version());
            }
        } else {
            return desired.clone();
        }
        part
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
            let mut desired = self.narrowed(desired);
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
                self.check_fit(&subject.resource, desired)?;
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
        self.begun.set(self.begun.get() + 1);
        self.task.progress(|| {
            format!("object {} of {}: {}", self.begun.get(), self.targets.len(), self.targets[index].desired.id())
        });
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
            None => {
                if wait.goal.usable && outcome.changed {
                    waiter.until_first_status(&resource, &mut outcome.result).await;
                }
                waiter.until_ready(&resource, outcome, &timed_out, |object| wait.goal.verdict(object)).await;
            }
        }
        if outcome.result.resource_version() != version || self.removes() {
            self.reads.outdate();
        }
    }
}
