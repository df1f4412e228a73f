//! The module `k8s_info`.

use anyhow::{Context, Result, ensure};
use cluster::{Collection, Detail, FirstRead, Query, Selectors};
use manifest::field_path::HiddenFields;
use manifest::{ObjectId, selector};
use raw_module::{Failure, is_blank};
use reconcile::Access;
use reconcile::select::kind_hint;
use reconcile::unreadable;
use reconcile::wait::{Followed, Wait, Waiter};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};
use task::Task;
use tokio::time::Instant;

use crate::compat::{FailureKeys, failure};
use crate::options::connection::Connection;
use crate::options::empty::{check_entries, check_option};
use crate::options::object::ApiVersion;
use crate::options::wait::WaitOptions;

/// Read Kubernetes objects of any kind.
///
/// With `wait`, it follows the selected objects as they come and go, until there is one and all are ready.
/// If there is none by the timeout, a plain `wait` succeeds with an empty list, and any other fails.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    #[serde(flatten)]
    wait: WaitOptions,
    #[serde(flatten)]
    api: ApiVersion,
    /// The kind to read, or its plural, singular or short name.
    #[schemars(extend("x-empty" = "refuse"))]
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
    let (api_version, kind) = (&args.api.api_version, &args.kind);
    let selectors =
        Selectors { labels: selector::join(&args.label_selectors), fields: selector::join(&args.field_selectors) };
    ensure!(
        !args.name.as_deref().is_some_and(is_blank) || !selectors.is_empty(),
        "{kind}: name is empty; leave it out to read every object"
    );
    check_entries("label_selectors", &args.label_selectors, Access::Read, task)?;
    check_entries("field_selectors", &args.field_selectors, Access::Read, task)?;
    let name = check_option("name", args.name, Access::Read, task)?;
    let hidden = HiddenFields::parse(&args.hidden_fields.unwrap_or_default())?;
    let detail = if args.metadata_only { Detail::Metadata } else { Detail::Whole };
    let wait = args.wait.resolve()?;

    let engine = args.connection.open(task, Access::Read).await?;
    let cluster = &engine.cluster;
    let first = FirstRead {
        api_version,
        kind,
        namespace: args.namespace.as_deref().unwrap_or_default(),
        name: name.as_deref().unwrap_or_default(),
        selectors: selectors.clone(),
        detail,
    };
    // A wait reads for itself, under its own deadline, and outlasts faults.
    if wait.is_none() {
        cluster.read_early(&[first]).await;
    }
    let Some(resource) =
        cluster.resolve(api_version, kind).await.with_context(|| format!("Failed to look up the kind {kind}"))?
    else {
        let hint = kind_hint(cluster, kind).await;
        let msg =
            format!("Failed to find API for resource with apiVersion \"{api_version}\" and kind \"{kind}\"{hint}");
        ensure!(wait.is_none_or(|wait| wait.goal.is_plain()), "{msg}");
        return Ok(Output { msg: Some(msg), ..Output::default() });
    };
    let namespace =
        if resource.namespaced { check_option("namespace", args.namespace, Access::Read, task)? } else { None };
    let collection = match (namespace, &name) {
        (Some(namespace), _) => Collection::in_namespace(&resource, &namespace),
        (None, Some(_)) => Collection::in_namespace(&resource, cluster.default_namespace()),
        (None, None) => Ok(Collection::everywhere(&resource)),
    };
    let collection = collection.with_context(|| unreadable(&resource.kind))?;
    let subject = collection.id(name.as_deref().unwrap_or_default());
    let query = Query::new(collection, name.as_deref(), selectors).with_context(|| unreadable(&subject))?;

    let output = if let Some(wait) = &wait {
        let seconds = wait.timeout.as_secs();
        let timed_out =
            &format!("Failed to gather information about {kind}(s) even after waiting for {seconds} seconds");
        let followed =
            Waiter { engine: &engine, wait, began: Instant::now(), timed_out }.until_all_ready(&query, &subject).await;
        after_wait(followed, &subject, wait, detail, &hidden, task)?
    } else {
        let mut resources = cluster.read_raw(&query, detail).await.with_context(|| unreadable(&subject))?;
        // With nothing to hide, the server's own text is passed on, and is never parsed.
        if !hidden.is_empty() {
            for raw in &mut resources {
                *raw = shown(serde_json::from_str(raw.get())?, &hidden)?;
            }
        }
        Output { resources, api_found: true, ..Output::default() }
    };
    // Its metadata alone does not show that it is a Secret's, and an annotation may hold a copy of the values.
    if args.metadata_only && resource.is("", "Secret") {
        for index in 0..output.resources.len() {
            task.display.hide(&["resources", &index.to_string(), "metadata", "annotations"]);
        }
    }
    Ok(output)
}

fn after_wait(
    followed: Followed,
    subject: &ObjectId,
    wait: &Wait,
    detail: Detail,
    hidden: &HiddenFields,
    task: &Task,
) -> Result<Output> {
    let mut output = Output { api_found: true, ..Output::default() };
    // As in kubernetes.core, it is no failure that nothing came.
    if followed.objects.as_ref().is_some_and(Vec::is_empty) && !followed.has_outage && wait.goal.is_plain() {
        task.warn(format!("{subject}: nothing matched within {} s.", wait.timeout.as_secs()));
        return Ok(output);
    }
    for object in followed.objects.into_iter().flatten() {
        // A wait has needed the whole object.
        let object = match detail {
            Detail::Whole => object,
            Detail::Metadata => {
                json!({"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": object["metadata"]})
            }
        };
        output.resources.push(shown(object, hidden)?);
    }
    output.failure = followed.error.map(|error| failure(task, &error));
    Ok(output)
}

fn shown(mut object: Value, hidden: &HiddenFields) -> Result<Box<RawValue>> {
    hidden.hide(&mut object);
    Ok(to_raw_value(&object)?)
}
