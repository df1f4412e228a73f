//! The module `k8s_json_patch`.

use anyhow::Result;
use manifest::field_path::HiddenFields;
use manifest::secret;
use raw_module::Failure;
use reconcile::Access;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use task::Task;

use crate::compat::{Entry, http_status};
use crate::options::connection::Connection;
use crate::options::object::ApiVersion;
use crate::options::wait::WaitOptions;

/// Apply a JSON patch (RFC 6902) to an object.
///
/// The patch is applied whole or not at all, and never twice. For a merge patch, use the module `k8s`.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    #[serde(flatten)]
    wait: WaitOptions,
    #[serde(flatten)]
    api: ApiVersion,
    /// The object's kind, or its plural, singular or short name.
    #[schemars(extend("x-empty" = "refuse"))]
    kind: String,
    /// The object's name.
    #[schemars(extend("x-empty" = "refuse"))]
    name: String,
    /// The object's namespace. The default is the kubeconfig context's.
    namespace: Option<String>,
    /// The operations, each with `op`, `path`, and the `value` or `from` that it needs.
    patch: Vec<Map<String, Value>>,
    /// Fields to leave out of the result and the diff. A change to these alone is reported only if it shows in
    /// `metadata.managedFields`, as a new key does.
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
    error: Option<u16>,
    #[serde(flatten)]
    #[schemars(skip)]
    failure: Option<Failure>,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let hidden = HiddenFields::parse(&args.hidden_fields)?;
    let wait = args.wait.resolve()?;
    let operations: Vec<_> = args.patch.into_iter().map(Value::from).collect();
    if secret::is_named_by(&args.kind) {
        task.display.keep_out_of_item(|| operations.iter().map(|operation| operation["value"].clone()).collect());
    }
    let engine = args.connection.open(task, Access::Write).await?;
    let kind = args.api.kind_ref(&args.kind, args.namespace);
    let address = kind.object(&engine.cluster, &args.name).await?;

    let report = reconcile::json_patch::run(&engine, &address, &operations, &hidden, wait.as_ref()).await;
    let error = report.error().and_then(http_status);
    let Entry { changed, result, duration, diff, failure, .. } = Entry::new(report, &hidden, task);
    Ok(Output { changed, result, duration, diff, error, failure })
}
