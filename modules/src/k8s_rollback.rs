//! The module `k8s_rollback`.

use anyhow::{Context, Result, ensure};
use cluster::{Cluster, Policy, Query, Resource};
use manifest::Object;
use plan::ownership::FIELD_MANAGER;
use raw_module::{Failure, Task};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::options::connection::{Access, Connection};
use crate::outcome::{Outcome, failure};
use crate::revisions::{self, Revision};
use crate::targets::{self, KIND_REQUIRED};

pub const EXAMPLES: &str = include_str!("examples/k8s_rollback.yml");

/// Roll a Deployment, a DaemonSet or a StatefulSet back to its previous revision.
///
/// As with `kubectl rollout undo`, a second rollback returns to where the first began.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    /// The group and version of `kind`. Without a group, the kind is looked for in every group.
    #[schemars(extend("x-aliases" = ["api", "version"], "default" = "v1"))]
    api_version: String,
    /// The workload's kind, or its plural, singular or short name.
    kind: Option<String>,
    /// The workload's name. Without it, every workload that the selectors match is rolled back.
    name: Option<String>,
    /// The workload's namespace. The default is the kubeconfig context's.
    namespace: Option<String>,
    /// Roll back only workloads whose labels match all of these.
    #[serde(default)]
    label_selectors: Vec<String>,
    /// Roll back only workloads whose fields match all of these.
    #[serde(default)]
    field_selectors: Vec<String>,
}

#[derive(Default, JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// An entry for each workload.
    rollback_info: Vec<Entry>,
    /// In diff mode, each workload before and after as YAML.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    diff: Vec<Value>,
    #[serde(flatten)]
    #[schemars(skip)]
    failure: Option<Failure>,
}

#[derive(Default, JsonSchema, Serialize)]
struct Entry {
    /// Whether it was rolled back. One without an earlier revision is not.
    changed: bool,
    /// How it was written, which is `patch`.
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<&'static str>,
    /// The patch.
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Value>,
    /// The workload after the patch.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Map<String, Value>>")]
    resources: Option<Value>,
    #[serde(skip)]
    diff: Option<Value>,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let kind = args.kind.filter(|kind| !kind.is_empty()).context(KIND_REQUIRED)?;
    let labels = targets::selector_for_writing(&args.label_selectors)?;
    let fields: Vec<_> = args.field_selectors.iter().map(|part| part.trim()).filter(|part| !part.is_empty()).collect();
    let cluster = args.connection.open(task, Access::Write).await?;
    let metadata = json!({"name": args.name, "namespace": args.namespace});
    let mut named = json!({"apiVersion": args.api_version, "kind": kind, "metadata": metadata});
    let Some(resource) = cluster.resolve(&args.api_version, &kind).await.with_context(|| named.id())? else {
        return Err(targets::unknown_kind(&cluster, &named).await);
    };
    targets::settle(&mut named, &resource, &cluster);
    let id = named.id();
    ensure!(
        !(id.name.is_empty() && labels.is_empty() && fields.is_empty()),
        "{id}: give a name or a selector; an empty name never means all"
    );

    let query = Query {
        labels: labels.as_str(),
        fields: &fields.join(","),
        ..Query::named(&resource, &id.namespace, &id.name)
    };
    let workloads = cluster.read(query).await.with_context(|| format!("{id}: Failed to retrieve requested object"))?;
    if workloads.is_empty() {
        task.warn(format!("{id}: nothing matches, so nothing was rolled back."));
    }
    let mut output = Output::default();
    for workload in workloads {
        let id = workload.id();
        ensure!(revisions::are_kept_for(&workload), "{id}: Cannot perform rollback on resource of kind {}", id.kind);
        match roll_back(&cluster, task, &resource, workload).await.context(id) {
            Ok(mut entry) => {
                output.changed |= entry.changed;
                output.diff.extend(entry.diff.take());
                output.rollback_info.push(entry);
            }
            Err(error) => return Ok(Output { failure: Some(failure(task, &error)), ..output }),
        }
    }
    Ok(output)
}

async fn roll_back(cluster: &Cluster, task: &Task, resource: &Resource, before: Value) -> Result<Entry> {
    let id = before.id();
    // Chosen once: choosing again after a lost answer would roll forward.
    let Some(revision) = Revision::previous(cluster, &before).await? else {
        task.warn(format!("No rollout history found for resource {}/{}", id.kind, id.name));
        return Ok(Entry::default());
    };
    let path = resource.path(&id.namespace, &id.name)?;
    let (mut live, mut conflicts, mut lost) = (before.clone(), 0, false);
    let after = loop {
        let (patch_type, patch) = revision.pinned_patch(&live);
        let error = match cluster.patch(&path, patch_type, &patch, FIELD_MANAGER).await {
            Ok(reply) => {
                reply.warnings.into_iter().for_each(|warning| task.warn(warning));
                break reply.body;
            }
            Err(error) if error.is(409) || error.may_have_applied => error,
            Err(error) => return Err(error).context("Failed to roll back"),
        };
        lost |= error.may_have_applied;
        Policy::conflict_backoff(conflicts).await;
        let read = cluster.get(resource, &id.namespace, &id.name).await;
        live = read.context("Failed to retrieve requested object")?.context("it was deleted meanwhile")?;
        if live["spec"]["template"] != before["spec"]["template"] {
            ensure!(lost && revision.is_live_in(&live), "another writer has changed its Pod template meanwhile");
            break live.clone();
        }
        if conflicts >= if error.is(409) { cluster.policy().conflicts() } else { cluster.policy().retries } {
            return Err(error).context("Failed to roll back");
        }
        conflicts += 1;
    };
    let changed = before["spec"]["template"] != after["spec"]["template"]
        || before["metadata"]["annotations"] != after["metadata"]["annotations"];
    let mut shown = Outcome { changed, ..Outcome::unchanged(None) };
    shown.show_diff(task, Some(&before), Some(&after), &Default::default());
    let diff = shown.diff.filter(|_| changed);
    Ok(Entry { changed, method: Some("patch"), body: Some(revision.patch(&live)), resources: Some(after), diff })
}
