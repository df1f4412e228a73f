//! The module `k8s_rollback`.

use anyhow::{Context, Result, ensure};
use cluster::{Query, Selectors};
use manifest::field_path::HiddenFields;
use manifest::{Object, selector};
use raw_module::{Failure, Task};
use reconcile::rollback::{self, RolledBack};
use reconcile::select::KIND_REQUIRED;
use reconcile::{Access, Change, unreadable};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::compat::{diff, failure};
use crate::options::connection::Connection;
use crate::options::empty::{check_entries, non_empty, selector_for_writing};
use crate::options::object::ApiVersion;

pub const EXAMPLES: &str = include_str!("../examples/k8s_rollback.yml");

/// Roll a Deployment, a DaemonSet or a StatefulSet back to its previous revision.
///
/// As with `kubectl rollout undo`, a second rollback returns to where the first began.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    #[serde(flatten)]
    api: ApiVersion,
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
    rollback_info: Vec<RollbackInfo>,
    /// In diff mode, each workload before and after as YAML.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    diff: Vec<Value>,
    #[serde(flatten)]
    #[schemars(skip)]
    failure: Option<Failure>,
}

#[derive(Default, JsonSchema, Serialize)]
struct RollbackInfo {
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
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let namespace = Access::Write.chosen("namespace", args.namespace, task)?;
    let kind = args.api.kind_ref(&non_empty(args.kind).context(KIND_REQUIRED)?, namespace);
    let labels = selector_for_writing(&args.label_selectors)?;
    let selectors =
        Selectors { fields: selector::join(&args.field_selectors), ..Selectors::by_labels(labels.as_ref()) };
    check_entries("label_selectors", &args.label_selectors, Access::Write, task)?;
    check_entries("field_selectors", &args.field_selectors, Access::Write, task)?;
    let name = Access::Write.chosen("name", args.name, task)?.unwrap_or_default();

    let engine = args.connection.open(task, Access::Write).await?;
    let collection = kind.collection(&engine.cluster, &name, &selectors).await?;
    let (resource, id) = (collection.resource().clone(), collection.id(&name));
    ensure!(
        !name.is_empty() || !selectors.is_empty(),
        "{id}: give a name or a selector; an empty name never means all"
    );
    let query = Query::new(collection, non_empty(Some(name)).as_deref(), selectors).with_context(|| unreadable(&id))?;
    let workloads = engine.cluster.read(&query).await.with_context(|| unreadable(&id))?;
    if workloads.is_empty() {
        task.warn(format!("{id}: nothing matches, so nothing was rolled back."));
    }
    let mut output = Output::default();
    for workload in workloads {
        let id = workload.id();
        match rollback::run(&engine, &resource, workload).await {
            Ok(Some(rolled_back)) => output.add(rolled_back, task),
            Ok(None) => {
                task.warn(format!("No rollout history found for resource {}/{}", id.kind, id.name));
                output.rollback_info.push(RollbackInfo::default());
            }
            Err(error) => return Ok(Output { failure: Some(failure(task, &error.context(id))), ..output }),
        }
    }
    Ok(output)
}

impl Output {
    fn add(&mut self, rolled_back: RolledBack, task: &Task) {
        let changed = rolled_back.is_change();
        let RolledBack { patch, change: Change { before, after } } = rolled_back;
        if changed && task.diff {
            self.diff.push(diff(after.id(), Some(&before), Some(&after), &HiddenFields::default(), task));
        }
        self.changed |= changed;
        self.rollback_info.push(RollbackInfo {
            changed,
            method: Some("patch"),
            body: Some(patch),
            resources: Some(after),
        });
    }
}
