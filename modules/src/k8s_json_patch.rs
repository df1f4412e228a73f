//! The module `k8s_json_patch`.

use anyhow::{Context, Result, anyhow};
use cluster::{Cluster, PatchType, Policy, Request};
use manifest::field_path::HiddenFields;
use manifest::{Object, secret};
use plan::change::differs;
use plan::ownership::FIELD_MANAGER;
use raw_module::{Failure, Task};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::time::Instant;

use crate::options::connection::{Access, Connection};
use crate::options::wait::WaitOptions;
use crate::outcome::Outcome;
use crate::targets;
use crate::wait::Waiter;

pub const EXAMPLES: &str = include_str!("examples/k8s_json_patch.yml");

/// Apply a JSON patch (RFC 6902) to an object.
///
/// The patch is applied whole or not at all, and never twice. For a merge patch, use the module `k8s`.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    #[serde(flatten)]
    wait: WaitOptions,
    /// The group and version of `kind`. Without a group, the kind is looked for in every group.
    #[schemars(extend("x-aliases" = ["api", "version"], "default" = "v1"))]
    api_version: String,
    /// The object's kind, or its plural, singular or short name.
    #[schemars(length(min = 1))]
    kind: String,
    /// The object's name.
    #[schemars(length(min = 1))]
    name: String,
    /// The object's namespace. The default is the kubeconfig context's.
    namespace: Option<String>,
    /// The operations, each with `op`, `path`, and the `value` or `from` that it needs.
    patch: Vec<Map<String, Value>>,
    /// Fields to leave out of the result and the diff. A change to these alone is not reported as one.
    #[serde(default)]
    hidden_fields: Vec<String>,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// The object after the patch.
    #[schemars(with = "Map<String, Value>")]
    result: Value,
    /// The seconds spent waiting.
    #[serde(skip_serializing_if = "Option::is_none")]
    duration: Option<u64>,
    /// In diff mode, the object before and after as YAML.
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<Value>,
    /// The HTTP status with which the server refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<u64>,
    #[serde(flatten)]
    #[schemars(skip)]
    failure: Option<Failure>,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let hidden = HiddenFields::parse(&args.hidden_fields)?;
    let wait = args.wait.resolve(task)?;
    let cluster = args.connection.open(task, Access::Write).await?;
    let metadata = json!({"name": args.name, "namespace": args.namespace});
    let mut named = json!({"apiVersion": args.api_version, "kind": args.kind, "metadata": metadata});
    let Some(resource) = cluster.resolve(&args.api_version, &args.kind).await.with_context(|| named.id())? else {
        return Err(targets::unknown_kind(&cluster, &named).await);
    };
    targets::settle(&mut named, &resource, &cluster);
    if secret::is_secret(&named) {
        args.patch.iter().filter_map(|operation| operation.get("value")).for_each(|value| conceal(task, value));
    }
    let path = resource.path(named.namespace(), named.name()).with_context(|| named.id())?;

    let operations: Vec<Value> = args.patch.into_iter().map(Value::from).collect();
    let mut outcome = match patch_once(&cluster, task, &path, &operations).await.with_context(|| named.id()) {
        Ok(Patched::Known { before, after }) => {
            let mut outcome = Outcome { changed: differs(&before, &after, &hidden), ..Outcome::unchanged(None) };
            outcome.show_diff(task, Some(&before), Some(&after), &hidden);
            Outcome { result: after, ..outcome }
        }
        Ok(Patched::Unsure(error)) => {
            Outcome { changed: !task.check_mode, ..Outcome::failed(task, &error.context(named.id())) }
        }
        Err(error) => Outcome::failed(task, &error),
    };
    if let Some(wait) = wait.filter(|_| outcome.failure.is_none() && !task.check_mode) {
        let waiter = Waiter { cluster: &cluster, task, wait: &wait, began: Instant::now() };
        waiter.until_ready(&resource, &mut outcome, "Resource update timed out", |live| wait.goal.verdict(live)).await;
    }
    hidden.hide(&mut outcome.result);
    let Outcome { changed, result, duration, diff, failure, .. } = outcome;
    let error = failure.as_ref().and_then(|failure| failure.to_entry().get("status")?.as_u64());
    Ok(Output { changed, result, duration, diff, error, failure })
}

enum Patched {
    Known {
        before: Value,
        after: Value,
    },
    /// An answer was lost, so the patch may have been applied.
    Unsure(anyhow::Error),
}

/// Each attempt names the version that it is for, so at most one of the attempts on a version can succeed.
async fn patch_once(cluster: &Cluster, task: &Task, path: &str, operations: &[Value]) -> Result<Patched> {
    let read = async || {
        let reply = cluster.send::<Value>(Request::get(path)).await;
        reply.map(|reply| reply.body).context("Failed to retrieve requested object")
    };
    let mut before = read().await?;
    let (mut conflicts, mut losses) = (0, 0);
    loop {
        secret::values(&before).iter().for_each(|value| task.conceal(value));
        // Some aggregated APIs keep no versions.
        let version = Some(before.resource_version()).filter(|version| !version.is_empty());
        let pin =
            version.map(|version| json!({"op": "replace", "path": "/metadata/resourceVersion", "value": version}));
        let pinned = pin.iter().chain(operations).cloned().collect();
        match cluster.patch(path, PatchType::Json, &pinned, FIELD_MANAGER).await {
            Ok(reply) => {
                reply.warnings.into_iter().for_each(|warning| task.warn(warning));
                return Ok(Patched::Known { before, after: reply.body });
            }
            Err(error) if error.may_have_applied && pin.is_some() && losses < cluster.policy().retries => {
                losses += 1;
                Policy::conflict_backoff(losses).await;
            }
            Err(error) if error.may_have_applied || losses > 0 => {
                if read().await.is_ok_and(|now| now == before) {
                    return Err(error).context("Failed to patch existing object");
                }
                let doubt = "an answer was lost, so the patch may have been applied; check the object before a new run";
                return Ok(Patched::Unsure(anyhow!(error).context(doubt)));
            }
            Err(error) if error.is(409) && conflicts < cluster.policy().conflicts() => {
                Policy::conflict_backoff(conflicts).await;
                conflicts += 1;
                before = read().await?;
            }
            Err(error) => {
                let culprit = culprit(before, operations).filter(|_| error.is(422) || error.is(400));
                let failed = format!("Failed to patch existing object{}", culprit.unwrap_or_default());
                return Err(anyhow!(error).context(failed));
            }
        }
    }
}

/// The first operation that does not fit `object`, which the server does not name.
fn culprit(mut object: Value, operations: &[Value]) -> Option<String> {
    operations.iter().zip(1..).find_map(|(given, number)| {
        let fault = match json_patch::PatchOperation::deserialize(given) {
            Ok(operation) => json_patch::patch(&mut object, &[operation]).err()?.kind.to_string(),
            Err(error) => error.to_string(),
        };
        Some(format!(": operation {number} on {}: {fault}", given["path"]))
    })
}

fn conceal(task: &Task, value: &Value) {
    match value {
        Value::String(text) => task.conceal(text),
        Value::Object(entries) => entries.values().for_each(|value| conceal(task, value)),
        _ => {}
    }
}
