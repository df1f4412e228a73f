//! The module `k8s_rollback`.

use anyhow::{Context, Result, ensure};
use cluster::{Query, Selectors};
use manifest::field_path::HiddenFields;
use manifest::selector;
use raw_module::Failure;
use reconcile::rollback::{self, RolledBack, ToRevision};
use reconcile::select::KIND_REQUIRED;
use reconcile::{Access, Outcome, unreadable};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use task::Task;

use crate::compat::{Entry, FailureKeys, failure};
use crate::options::connection::Connection;
use crate::options::empty::{check_entries, check_option, selector_for_writing};
use crate::options::object::ApiVersion;
use crate::options::wait::WaitOptions;

/// Roll a Deployment, a DaemonSet or a StatefulSet back to an earlier revision.
///
/// As with `kubectl rollout undo`, a second rollback without `revision` returns to where the first began.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    #[serde(flatten)]
    api: ApiVersion,
    #[serde(flatten)]
    wait: WaitOptions,
    /// The workload's kind, or its plural, singular or short name.
    #[schemars(extend("x-empty" = "omit"))]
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
    /// The revision to return to, as `kubectl rollout history` numbers them. The default, and 0, is the previous one.
    revision: Option<u32>,
}

#[derive(Default, JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// An entry for each workload.
    rollback_info: Vec<RollbackInfo>,
    /// The seconds spent waiting.
    #[serde(skip_serializing_if = "Option::is_none")]
    duration: Option<u64>,
    /// In diff mode, each workload before and after as YAML.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    diff: Vec<Value>,
    #[serde(flatten)]
    #[schemars(with = "FailureKeys")]
    failure: Option<Failure>,
}

#[derive(JsonSchema, Serialize)]
struct RollbackInfo {
    /// Whether it was rolled back. One without an earlier revision is not, nor one that is at `revision` already.
    changed: bool,
    /// How it was written, which is `patch`.
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<&'static str>,
    /// The patch.
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Value>,
    /// The workload after the patch and the wait, if it had a revision to return to.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Map<String, Value>>")]
    resources: Option<Value>,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let namespace = check_option("namespace", args.namespace, Access::Write, task)?;
    let kind = args.api.kind_ref(&args.kind.context(KIND_REQUIRED)?, namespace);
    let labels = selector_for_writing(&args.label_selectors)?;
    let selectors =
        Selectors { fields: selector::join(&args.field_selectors), ..Selectors::by_labels(labels.as_ref()) };
    check_entries("label_selectors", &args.label_selectors, Access::Write, task)?;
    check_entries("field_selectors", &args.field_selectors, Access::Write, task)?;
    let given_name = check_option("name", args.name, Access::Write, task)?;
    let name = given_name.clone().unwrap_or_default();
    let to_revision = match args.revision {
        None | Some(0) => ToRevision::Previous,
        Some(number) => ToRevision::Number(number.into()),
    };
    let wait = args.wait.resolve()?;

    let engine = args.connection.open(task, Access::Write).await?;
    let collection = kind.collection(&engine.cluster, &name, &selectors).await?;
    let resource = collection.resource().clone();
    let id = collection.id(&name);
    ensure!(
        !name.is_empty() || !selectors.is_empty(),
        "{id}: give a name or a selector; an empty name never means all"
    );
    // A task without a name has no address.
    let named_address = collection.object(&name).ok();
    let query = Query::new(collection, given_name.as_deref(), selectors).with_context(|| unreadable(&id))?;
    let workloads = engine.cluster.read(&query).await.with_context(|| unreadable(&id))?;
    if workloads.is_empty() {
        // In check mode an earlier task may only have predicted the workload.
        if !task.check_mode {
            if let Some(address) = named_address {
                // The selectors may have passed over a workload that exists, which is no failure.
                let exists = engine.cluster.get(&address).await.with_context(|| unreadable(&id))?.is_some();
                ensure!(exists, "{id}: it does not exist, so it cannot be rolled back");
            }
            let needs_a_workload = wait.is_some() || matches!(to_revision, ToRevision::Number(_));
            ensure!(!needs_a_workload, "{id}: nothing matches, so there is no revision to return to or to wait for");
        }
        task.warn(format!("{id}: nothing matches, so nothing was rolled back."));
    }
    let mut output = Output::default();
    match rollback::run(&engine, &resource, workloads, to_revision, wait.as_ref()).await {
        Ok(each) => {
            for rolled_back in each {
                output.add(rolled_back, to_revision, task);
            }
        }
        Err(error) => output.failure = Some(failure(task, &error)),
    }
    Ok(output)
}

impl Output {
    /// Adds the outcome for one workload. One whose patch failed gets no entry in `rollback_info`.
    fn add(&mut self, RolledBack { patch, report }: RolledBack, to_revision: ToRevision, task: &Task) {
        let has_revision = patch.is_some() || matches!(to_revision, ToRevision::Number(_));
        let write_failed = matches!(report.outcome, Outcome::Failed(_) | Outcome::Unsure(_));
        let Entry { changed, result, duration, diff, failure, .. } = Entry::new(report, &HiddenFields::default(), task);
        self.changed |= changed;
        self.duration = self.duration.max(duration);
        if changed {
            self.diff.extend(diff);
        }
        self.failure = self.failure.take().or(failure);
        if !write_failed {
            let method = if patch.is_some() { Some("patch") } else { None };
            let resources = if has_revision { Some(result) } else { None };
            self.rollback_info.push(RollbackInfo { changed, method, body: patch, resources });
        }
    }
}
