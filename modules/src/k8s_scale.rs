//! The module `k8s_scale`.

use anyhow::{Context, Result, bail, ensure};
use cluster::{Cluster, PatchType, Policy, Request, Resource};
use manifest::Object;
use manifest::selector::Selector;
use plan::ownership::FIELD_MANAGER;
use plan::ready::{self, Goal, Verdict};
use raw_module::Task;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::time::Instant;

use crate::batch::{Pace, Work};
use crate::options::connection::{Access, Connection};
use crate::options::identity::Identity;
use crate::options::source::Source;
use crate::outcome::Outcome;
use crate::targets::{self, KIND_REQUIRED, Kind, Target};
use crate::wait::{Wait, Waiter};

pub const EXAMPLES: &str = include_str!("examples/k8s_scale.yml");

/// Set the number of replicas of a workload.
///
/// It works on any kind with a scale subresource, custom resources included, and sets the parallelism of a Job.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    #[serde(flatten)]
    identity: Identity,
    #[serde(flatten)]
    source: Source,
    #[serde(flatten)]
    pace: Pace,
    #[serde(flatten)]
    change: Change,
    /// Scale only objects whose labels match all of these. Without a name, scale every object that matches,
    /// in all namespaces if neither the task nor its context names one.
    #[serde(default)]
    label_selectors: Vec<String>,
    /// After scaling a Deployment or a StatefulSet, wait until that many replicas are ready.
    #[schemars(extend("default" = true))]
    wait: bool,
    /// The seconds after which a wait fails.
    #[schemars(extend("default" = 20))]
    wait_timeout: u32,
    /// The seconds between polls, for an account that may not watch.
    #[schemars(extend("default" = 5))]
    wait_sleep: u32,
}

#[derive(Deserialize, JsonSchema)]
struct Change {
    /// The number of replicas to end with.
    #[schemars(range(max = i32::MAX))]
    replicas: u32,
    /// Scale only an object that has this many replicas now.
    current_replicas: Option<u32>,
    /// Scale only an object that has this `metadata.resourceVersion` now.
    resource_version: Option<String>,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[serde(flatten)]
    summary: Outcome,
    /// For several objects, an entry for each, with `changed` and `result`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Vec<Map<String, Value>>>")]
    results: Option<Vec<Outcome>>,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let selector = targets::selector_for_writing(&args.label_selectors)?;
    let definitions = args.source.load(&args.connection, task).await?;
    ensure!(definitions.is_some() || args.identity.kind.is_some(), KIND_REQUIRED);
    let cluster = args.connection.open(task, Access::Write).await?;
    let definitions = targets::or_options(definitions);
    let everywhere = args.identity.namespace.is_none()
        && cluster.endpoint().namespace.is_none()
        && definitions.iter().all(|definition| definition.object.namespace().is_empty());
    let mut targets = Vec::new();
    for target in targets::resolve(&cluster, definitions, &args.identity, task).await? {
        let desired = &target.desired;
        match &target.kind {
            Kind::Served(resource) if !args.pace.continue_on_error && !is_scalable(resource) => {
                return Err(unscalable(desired));
            }
            Kind::Served(resource) if desired.name().is_empty() => {
                ensure!(
                    !selector.is_empty(),
                    "{}: give a name or label_selectors; an empty name never means all",
                    desired.id()
                );
                targets.extend(
                    targets::select(&cluster, resource, if everywhere { "" } else { desired.namespace() }, &selector)
                        .await?,
                );
            }
            Kind::Served(_) => targets.push(target),
            _ if args.pace.continue_on_error => targets.push(target),
            _ => return Err(targets::unknown_kind(&cluster, desired).await),
        }
    }

    let wait = args.wait.then(|| Wait::new(Goal::default(), args.wait_timeout, args.wait_sleep));
    let scaler = Scaler { cluster: &cluster, task, targets: &targets, change: args.change, selector, wait };
    let mut outcomes = args.pace.run(&targets, targets.iter().any(|target| target.listed.is_some()), &scaler).await;
    if args.pace.continue_on_error {
        outcomes.tolerate_failures(task);
    }
    let mut results = None;
    let mut summary = outcomes.summarize(|each| {
        results = Some(each);
        json!({})
    });
    summary.duration = summary.duration.or((args.wait && targets.is_empty()).then_some(0));
    Ok(Output { summary, results })
}

fn is_job(resource: &Resource) -> bool {
    (resource.group(), resource.kind.as_str()) == ("batch", "Job")
}

fn is_scalable(resource: &Resource) -> bool {
    is_job(resource) || resource.subresources.iter().any(|name| name == "scale")
}

fn unscalable(object: &Value) -> anyhow::Error {
    anyhow::anyhow!(
        "Failed to retrieve the available count for {}. A {} has no scale subresource.",
        legacy_name(object),
        object.kind()
    )
}

/// As kubernetes.core words it.
fn legacy_name(object: &Value) -> String {
    format!("object kind={} name={} namespace={}", object.kind(), object.name(), object.namespace())
}

struct Scaler<'a> {
    cluster: &'a Cluster,
    task: &'a Task,
    targets: &'a [Target],
    change: Change,
    selector: Selector,
    wait: Option<Wait>,
}

/// Where an object's count is read and written.
struct Dial {
    path: String,
    field: &'static str,
    /// Whether the object's own `spec` has that field too. A custom resource may keep its count anywhere.
    in_spec: bool,
}

impl Scaler<'_> {
    async fn scale(&self, target: &Target) -> Result<Outcome> {
        let id = target.desired.id();
        let Kind::Served(resource) = &target.kind else {
            return Err(targets::unknown_kind(self.cluster, &target.desired).await);
        };
        ensure!(is_scalable(resource), unscalable(&target.desired));
        let path = resource.path(&id.namespace, &id.name).with_context(|| id.clone())?;
        let dial = match is_job(resource) {
            true => Dial { path: path.clone(), field: "parallelism", in_spec: true },
            false => Dial {
                path: format!("{path}/scale"),
                field: "replicas",
                in_spec: matches!(resource.group(), "" | "apps"),
            },
        };
        let read = async |path: &str| {
            let reply = self.cluster.send::<Value>(Request::get(path)).await;
            reply.map(|reply| reply.body).with_context(|| format!("{id}: Failed to retrieve requested object"))
        };
        // The count before a write whose answer was lost.
        let mut before_lost = None;
        for conflicts in 0.. {
            let mut live = read(&path).await?;
            let scale = if dial.in_spec { live.clone() } else { read(&dial.path).await? };
            let count = scale["spec"][dial.field].as_u64().unwrap_or(0);
            match before_lost {
                Some(before) if count == u64::from(self.change.replicas) => return Ok(self.report(live, &dial, before)),
                _ if !self.is_due(&live, count) => return Ok(Outcome::unchanged(None)),
                _ if count == u64::from(self.change.replicas) => return Ok(self.report(live, &dial, count)),
                _ => {}
            }
            let patch = json!({"metadata": {"resourceVersion": scale.resource_version()}, "spec": {dial.field: self.change.replicas}});
            match self.cluster.patch(&dial.path, PatchType::Merge, &patch, FIELD_MANAGER).await {
                Ok(_) => {
                    if dial.in_spec {
                        live["spec"][dial.field] = self.change.replicas.into();
                    }
                    let after = if self.task.check_mode { live } else { read(&path).await.unwrap_or(live) };
                    return Ok(self.report(after, &dial, count));
                }
                Err(error) if error.is(409) && conflicts < self.cluster.policy().conflicts() => {
                    before_lost = before_lost.or(error.may_have_applied.then_some(count));
                    Policy::conflict_backoff(conflicts).await;
                }
                Err(error) => return Err(error).with_context(|| format!("{id}: Failed to scale object")),
            }
        }
        bail!("{id}: it keeps changing")
    }

    /// Whether the selector and the preconditions hold.
    fn is_due(&self, live: &Value, count: u64) -> bool {
        let unmet = match &self.change {
            _ if !self.selector.matches(live) => format!("{} filtered by label_selectors", targets::legacy_name(live)),
            Change { resource_version: Some(expected), .. }
                if !expected.is_empty() && expected != live.resource_version() =>
            {
                format!(
                    "expected resource version {expected} does not match with actual {} for {}",
                    live.resource_version(),
                    legacy_name(live)
                )
            }
            Change { current_replicas: Some(expected), .. } if u64::from(*expected) != count => {
                format!("current replicas {expected} does not match with actual {count} for {}", legacy_name(live))
            }
            _ => return true,
        };
        self.task.warn(format!("{unmet}."));
        false
    }

    fn report(&self, live: Value, dial: &Dial, before: u64) -> Outcome {
        let metadata = json!({"name": live.name(), "namespace": live.namespace()});
        let with = |count: u64| json!({"kind": live.kind(), "metadata": metadata, "spec": {dial.field: count}});
        let (before, after) = (with(before), with(self.change.replicas.into()));
        let mut outcome = Outcome { changed: before != after, ..Outcome::unchanged(Some(live)) };
        outcome.show_diff(self.task, Some(&before), Some(&after), &Default::default());
        outcome
    }
}

impl Work for Scaler<'_> {
    async fn write(&self, index: usize) -> Outcome {
        self.task.progress(|| {
            format!("object {} of {}: {}", index + 1, self.targets.len(), self.targets[index].desired.id())
        });
        self.scale(&self.targets[index]).await.unwrap_or_else(|error| Outcome::failed(self.task, &error))
    }

    async fn wait(&self, index: usize, outcome: &mut Outcome, began: Instant) {
        let (Some(wait), Some(resource)) = (&self.wait, self.targets[index].kind.resource()) else { return };
        let due = outcome.changed && !self.task.check_mode;
        let verdict = |object: &Value| {
            if due { ready::scaled_to(object, self.change.replicas.cast_signed()) } else { Verdict::Ready }
        };
        let waiter = Waiter { cluster: self.cluster, task: self.task, wait, began };
        waiter.until_ready(resource, outcome, "Resource scaling timed out", verdict).await;
    }
}
