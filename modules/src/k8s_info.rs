//! The module `k8s_info`.

use anyhow::{Context, Result, ensure};
use cluster::Query;
use manifest::Object;
use manifest::field_path::HiddenFields;
use plan::ready::{Goal, Verdict};
use raw_module::{Failure, Task};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};
use tokio::time::Instant;

use crate::options::connection::{Access, Connection};
use crate::options::wait::WaitOptions;
use crate::outcome::FailureKeys;
use crate::targets;
use crate::wait::Waiter;

pub const EXAMPLES: &str = include_str!("examples/k8s_info.yml");

/// Read Kubernetes objects of any kind.
///
/// With `wait`, it follows the selected objects as they come and go, until there is one and all are ready.
/// If there is none by the timeout, it succeeds with an empty list.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    #[serde(flatten)]
    wait: WaitOptions,
    /// The group and version of `kind`. Without a group, the kind is looked for in every group.
    #[schemars(extend("x-aliases" = ["api", "version"], "default" = "v1"))]
    api_version: String,
    /// The kind to read, or its plural, singular or short name.
    #[schemars(length(min = 1))]
    kind: String,
    /// The name of the one object to read.
    name: Option<String>,
    /// The namespace to read. The default is all of them, or with `name` the kubeconfig context's.
    namespace: Option<String>,
    /// Read only objects whose labels match all of these, such as `app=web` or `tier in (a,b)`.
    #[serde(default)]
    label_selectors: Vec<String>,
    /// Read only objects whose fields match all of these, such as `status.phase=Running`.
    #[serde(default)]
    field_selectors: Vec<String>,
    /// Fields to leave out of each object, such as `metadata.managedFields` or `spec.containers[0].env`.
    hidden_fields: Option<Vec<String>>,
    /// Read nothing of each object but its `metadata`.
    #[serde(default)]
    metadata_only: bool,
}

#[derive(Default, JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// The objects.
    #[schemars(with = "Vec<Map<String, Value>>")]
    resources: Vec<Box<RawValue>>,
    /// Whether the cluster knows the kind.
    api_found: bool,
    /// Which kind the cluster does not know.
    #[serde(skip_serializing_if = "Option::is_none")]
    msg: Option<String>,
    #[serde(flatten)]
    #[schemars(with = "FailureKeys")]
    failure: Option<Failure>,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let joined = |parts: &[String]| {
        parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(",")
    };
    let (labels, fields) = (joined(&args.label_selectors), joined(&args.field_selectors));
    let (kind, name) = (&args.kind, args.name.as_deref().unwrap_or_default());
    let narrowed = args.name.is_none() || [name, &labels, &fields].iter().any(|part| !part.is_empty());
    ensure!(narrowed, "{kind}: name is empty; leave it out to read every object");
    let hidden = HiddenFields::parse(&args.hidden_fields.unwrap_or_default())?;
    let wait = args.wait.resolve(task)?;

    let cluster = args.connection.open(task, Access::Read).await?;
    let Some(resource) =
        cluster.resolve(&args.api_version, kind).await.with_context(|| format!("Failed to look up the kind {kind}"))?
    else {
        let hint = targets::kind_hint(&cluster, kind).await;
        let msg = format!(
            "Failed to find API for resource with apiVersion \"{}\" and kind \"{kind}\"{hint}",
            args.api_version
        );
        return Ok(Output { msg: Some(msg), ..Output::default() });
    };
    let namespace = match args.namespace.as_deref().unwrap_or_default() {
        _ if !resource.namespaced => "",
        "" if !name.is_empty() => cluster.default_namespace(),
        given => given,
    };
    let query = Query { labels: &labels, fields: &fields, ..Query::named(&resource, namespace, name) };
    let subject = json!({"kind": resource.kind, "metadata": {"name": name, "namespace": namespace}}).id().to_string();
    let shown = |mut object: Value| {
        hidden.hide(&mut object);
        to_raw_value(&object)
    };

    let Some(wait) = &wait else {
        let read = cluster.read_raw(Query { metadata_only: args.metadata_only, ..query }).await;
        let mut resources = read.with_context(|| format!("{subject}: Failed to retrieve requested object"))?;
        for raw in resources.iter_mut().filter(|_| !hidden.is_empty()) {
            *raw = shown(serde_json::from_str(raw.get())?)?;
        }
        return Ok(Output { resources, api_found: true, ..Output::default() });
    };
    let timed_out = format!(
        "Failed to gather information about {kind}(s) even after waiting for {} seconds",
        wait.timeout.as_secs()
    );
    let waiter = Waiter { cluster: &cluster, task, wait, began: Instant::now() };
    let waited =
        waiter.follow(query, &subject, &timed_out, |objects| judge(&wait.goal, objects, name.is_empty())).await;
    let none_came = waited.objects.as_ref().is_some_and(Vec::is_empty);
    if none_came {
        task.warn(format!("{subject}: nothing matched within {} s.", wait.timeout.as_secs()));
    }
    let partial = |object: Value| json!({"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": object["metadata"]});
    let objects =
        waited.objects.into_iter().flatten().map(|object| if args.metadata_only { partial(object) } else { object });
    let resources = objects.map(shown).collect::<Result<_, _>>()?;
    Ok(Output { resources, api_found: true, failure: waited.failure.filter(|_| !none_came), ..Output::default() })
}

/// The worst verdict among `objects`, and whose it is. In a `selection`, a Pod that ends will be replaced.
fn judge(goal: &Goal, objects: &[Value], selection: bool) -> (Verdict, Option<usize>) {
    let verdict = |object: &Value| match goal.verdict(object) {
        _ if selection && object.kind() == "Pod" && object.is_terminating() => {
            Verdict::Waiting("it is being deleted".into())
        }
        Verdict::Failed(why) if selection && object.kind() == "Pod" => Verdict::Waiting(why),
        verdict => verdict,
    };
    let unready = objects.iter().map(verdict).enumerate().filter(|(_, verdict)| *verdict != Verdict::Ready);
    match unready.min_by_key(|(_, verdict)| !matches!(verdict, Verdict::Failed(_))) {
        Some((index, verdict)) => (verdict, Some(index)),
        None if objects.is_empty() => (Verdict::Waiting("nothing matches".into()), None),
        None => (Verdict::Ready, None),
    }
}
