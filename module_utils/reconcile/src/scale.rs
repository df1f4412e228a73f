//! Sets the number of replicas of workloads.

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use cluster::{Address, Resource, Subresource, Write};
use manifest::Object;
use manifest::selector::Selector;
use plan::{ready, typed};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::batch::{self, BatchOptions, Work};
use crate::engine::{Engine, unreadable};
use crate::outcome::{Outcome, Report, Reports, Skip, Waited};
use crate::preview::{self, Existing};
use crate::select::{Kind, Selection, Target, unknown_kind};
use crate::wait::{Wait, Waiter};
use crate::write::{Attempt, Guard, Planned, update_existing};

/// How many replicas to end with, and which objects to leave alone.
pub struct Scaling {
    /// The number of replicas to end with.
    pub replicas: i32,
    /// The number of replicas that an object must have now.
    pub current_replicas: Option<u32>,
    /// The `resourceVersion` that an object must be at now.
    pub resource_version: Option<String>,
    /// What an object's labels must match.
    pub filter: Option<Selector>,
    /// How long to wait for the replicas. The wait's goal is not used.
    pub wait: Option<Wait>,
    /// The order of the writes.
    pub batch: BatchOptions,
}

/// Scales the objects of `selection`.
pub async fn run(engine: &Engine, scaling: &Scaling, selection: Selection) -> Result<Reports> {
    let lists = selection.lists();
    let check = async |target: &Target| {
        if !scaling.batch.continue_on_error {
            scalable_kind(engine, target).await?;
        }
        let is_nameless = matches!(target.kind, Kind::Served(_)) && target.desired.name().is_empty();
        ensure!(
            lists || !is_nameless,
            "{}: give a name or label_selectors; an empty name never means all",
            target.desired.id()
        );
        Ok(())
    };
    let targets = selection.checked_targets(engine, check).await?;
    let scaler = Scaler { engine, scaling, targets: &targets };
    Ok(batch::run(scaling.batch, &targets, &scaler, &engine.task).await)
}

async fn scalable_kind<'a>(engine: &Engine, Target { kind, desired, .. }: &'a Target) -> Result<&'a Rc<Resource>> {
    let Kind::Served(resource) = kind else { return Err(unknown_kind(&engine.cluster, desired).await) };
    let kind = desired.kind();
    let name = desired.name();
    let namespace = desired.namespace();
    // The first sentence is kubernetes.core's, on which playbooks match.
    ensure!(
        resource.is("batch", "Job") || resource.has_subresource("scale"),
        "Failed to retrieve the available count for object kind={kind} name={name} namespace={namespace}. \
         A {kind} has no scale subresource."
    );
    Ok(resource)
}

/// Where a kind keeps its number of replicas.
#[derive(Clone, Copy, PartialEq)]
enum ReplicaField {
    /// A Job's `spec.parallelism`. A Job has no scale subresource.
    Parallelism,
    /// A built-in workload's `spec.replicas`. It is written through the Scale, which needs narrower RBAC permissions.
    Replicas,
    /// A custom kind's field may be anywhere, so it is read and written through the Scale.
    ScaleOnly,
}

impl ReplicaField {
    fn of(resource: &Resource) -> Self {
        match resource.group() {
            "batch" => Self::Parallelism,
            "" | "apps" => Self::Replicas,
            _ => Self::ScaleOnly,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Parallelism => "parallelism",
            Self::Replicas | Self::ScaleOnly => "replicas",
        }
    }

    async fn read(self, engine: &Engine, address: &Address, live: &Value) -> Result<i32> {
        let count = match self {
            Self::Parallelism | Self::Replicas => typed::workload(live)?.and_then(|workload| workload.replicas()),
            Self::ScaleOnly => {
                let scale = engine.cluster.get_existing(&address.subresource(Subresource::Scale)).await?;
                typed::scale(&scale)?.spec.and_then(|spec| spec.replicas)
            }
        };
        // A Scale leaves out a count of 0.
        Ok(count.unwrap_or(0))
    }

    /// The patch to `replicas`. A Scale has the `resourceVersion` of its object, so the object's guards it too.
    fn write(self, replicas: i32) -> Planned {
        let planned = Planned::new(Write::MergePatch(json!({"spec": {self.name(): replicas}})), Guard::Version);
        match self {
            Self::Parallelism => planned,
            Self::Replicas | Self::ScaleOnly => planned.to(Some(Subresource::Scale)),
        }
    }
}

struct Scaler<'a> {
    engine: &'a Engine,
    scaling: &'a Scaling,
    targets: &'a [Target],
}

impl Scaler<'_> {
    async fn scale(&self, target: &Target) -> Result<Outcome> {
        let engine = self.engine;
        let to = self.scaling.replicas;
        let id = target.desired.id();
        let resource = scalable_kind(engine, target).await?;
        let address = Address::of(resource, &target.desired).with_context(|| id.clone())?;
        let field = ReplicaField::of(resource);
        let live = match preview::read_existing(engine, &address).await.with_context(|| unreadable(&id))? {
            Existing::Live(live) => live,
            Existing::Foreseen(object) => return Ok(self.predict(object, field)),
        };

        // The plan sets both, as it found them on its last attempt.
        let mut from = to;
        let mut skip = None;
        let plan = async |live: &Value, attempt: Attempt<'_>| {
            let count = field.read(engine, &address, live).await?;
            // The task's own write has broken the preconditions by now, so they are not asked again.
            if attempt.follows_lost_answer() && count == to {
                return Ok(None);
            }
            from = count;
            skip = self.reason_to_skip(live, count);
            Ok(if skip.is_none() && count != to { Some(field.write(to)) } else { None })
        };
        let change = update_existing(engine, &address, live, plan)
            .await
            .with_context(|| format!("{id}: Failed to scale object"))?;
        if let Some(skip) = skip {
            return Ok(Outcome::Skipped(skip));
        }
        if from == to {
            return Ok(Outcome::Unchanged(change.after));
        }
        // The answer was a Scale. The object is read again, and where that is not to be had it is predicted.
        let mut object = change.before;
        if field != ReplicaField::ScaleOnly {
            object["spec"][field.name()] = to.into();
        }
        if !engine.task.check_mode {
            object = engine.cluster.get_existing(&address).await.unwrap_or(object);
        }
        Ok(Outcome::Scaled { object, field: field.name(), from, to })
    }

    /// The outcome for an object that only an earlier task in check mode would have written.
    fn predict(&self, mut object: Value, field: ReplicaField) -> Outcome {
        // The server's default is 1.
        let from = object["spec"][field.name()].as_i64().and_then(|count| count.try_into().ok()).unwrap_or(1);
        let to = self.scaling.replicas;
        if let Some(skip) = self.reason_to_skip(&object, from) {
            return Outcome::Skipped(skip);
        }
        if from == to {
            return Outcome::Unchanged(object);
        }
        object.mapping_at(&["spec"]).insert(field.name().into(), to.into());
        Outcome::Scaled { object, field: field.name(), from, to }
    }

    fn reason_to_skip(&self, live: &Value, count: i32) -> Option<Skip> {
        let Scaling { filter, resource_version, current_replicas, .. } = self.scaling;
        let id = live.id();
        if filter.as_ref().is_some_and(|filter| !filter.matches(live)) {
            return Some(Skip::Filtered(id));
        }
        if let Some(expected) = resource_version
            && expected != live.resource_version()
        {
            return Some(Skip::OtherVersion { id, expected: expected.clone(), actual: live.resource_version().into() });
        }
        if let Some(expected) = *current_replicas
            && i64::from(expected) != i64::from(count)
        {
            return Some(Skip::OtherReplicas { id, expected, actual: count });
        }
        None
    }
}

impl Work for Scaler<'_> {
    fn deletes(&self) -> bool {
        false
    }

    async fn write(&self, index: usize) -> Report {
        let target = &self.targets[index];
        self.engine.report(&target.desired.id(), self.scale(target).await)
    }

    async fn wait(&self, index: usize, outcome: &Outcome, began: Instant) -> Option<Waited> {
        let wait = self.scaling.wait.as_ref()?;
        let resource = self.targets[index].kind.resource()?;
        let waiter = Waiter { engine: self.engine, wait, began, timed_out: "Resource scaling timed out" };
        if let Outcome::Scaled { object, to, .. } = outcome {
            return Some(waiter.until_ready(resource, object, &|live| ready::scaled_to(live, *to)).await);
        }
        Some(waiter.at_once())
    }
}
