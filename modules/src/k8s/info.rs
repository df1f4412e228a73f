//! The module `k8s_info`.

use anyhow::{Context, Result, bail, ensure};
use cluster::{Collection, Detail, FirstRead, Query, Selectors};
use manifest::field_path::HiddenFields;
use manifest::{ObjectId, selector};
use raw_module::Failure;
use reconcile::Access;
use reconcile::select::{is_slip, kind_hint};
use reconcile::unreadable;
use reconcile::wait::{QueryWaited, Wait, Waiter};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};
use task::Task;
use text::is_blank;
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
    /// Wait until nothing matches, for at most `wait_timeout`. A failure names what stays, and has it in `resources`.
    #[serde(default)]
    wait_absent: bool,
    /// The kind to read, or its plural, singular or short name. Its group may follow, as in `deployments.apps`.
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
    let api_version = &args.api.api_version;
    let kind = &args.kind;
    let selectors =
        Selectors { labels: selector::join(&args.label_selectors), fields: selector::join(&args.field_selectors) };
    refuse_blank_name(kind, args.name.as_deref(), &selectors)?;
    check_entries("label_selectors", &args.label_selectors, Access::Read, task)?;
    check_entries("field_selectors", &args.field_selectors, Access::Read, task)?;
    let name = check_option("name", args.name, Access::Read, task)?;
    let hidden = HiddenFields::parse(&args.hidden_fields.unwrap_or_default())?;
    let detail = if args.metadata_only { Detail::Metadata } else { Detail::Whole };
    let wait = if args.wait_absent { Some(args.wait.for_absence()?) } else { args.wait.resolve()? };

    let engine = args.connection.open(task, Access::Read).await?;
    let cluster = &engine.cluster;
    let first_read = FirstRead {
        api_version,
        kind,
        namespace: args.namespace.as_deref().unwrap_or_default(),
        name: name.as_deref().unwrap_or_default(),
        selectors: selectors.clone(),
        detail,
    };
    // A wait makes its own reads, under its own deadline, and retries through an outage.
    if wait.is_none() {
        cluster.read_early(&[first_read]).await;
    }
    let resolved = cluster.resolve(api_version, kind).await;
    let Some(resource) = resolved.with_context(|| format!("Failed to look up the kind {kind}"))? else {
        let hint = kind_hint(cluster, kind).await;
        let msg =
            format!("Failed to find API for resource with apiVersion \"{api_version}\" and kind \"{kind}\"{hint}");
        // An unknown kind is no failure, unless the task waits for something that only an object can show.
        ensure!(wait.is_none_or(|wait| wait.goal.is_plain()), "{msg}");
        // Playbooks ask for a kind to learn whether it is installed, so one that resembles none gets no warning.
        if is_slip(cluster, api_version, kind).await {
            // The objects may well be there, under the name that was meant.
            ensure!(!args.wait_absent, "{msg}");
            task.warn(&msg);
        }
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
        let waiter = Waiter { engine: &engine, wait, began: Instant::now(), timed_out };
        let followed = if args.wait_absent {
            Waiter { timed_out: "Timed out waiting until nothing matches", ..waiter }.until_none(&query, &subject).await
        } else {
            allow_no_match(waiter.until_all_ready(&query, &subject).await, &subject, wait, task)
        };
        after_wait(followed, detail, &hidden, task)?
    } else {
        let mut resources = cluster.read_raw(&query, detail).await.with_context(|| unreadable(&subject))?;
        // With nothing to hide, the server's own text is passed on, and is never parsed.
        if !hidden.is_empty() {
            for raw in &mut resources {
                *raw = without_hidden_fields(serde_json::from_str(raw.get())?, &hidden)?;
            }
        }
        Output { resources, api_found: true, ..Output::default() }
    };
    // A PartialObjectMetadata is not recognized as a Secret, yet its last-applied annotation may hold the values.
    if args.metadata_only && resource.is("", "Secret") {
        for index in 0..output.resources.len() {
            task.display.hide(&["resources", &index.to_string(), "metadata", "annotations"]);
        }
    }
    Ok(output)
}

/// A read goes on without a blank option, but without a name or a selector it would return every object of the kind.
fn refuse_blank_name(kind: &str, name: Option<&str>, selectors: &Selectors) -> Result<()> {
    if name.is_some_and(is_blank) && selectors.is_empty() {
        bail!("{kind}: name is empty; leave it out to read every object");
    }
    Ok(())
}

/// As in kubernetes.core, a plain wait succeeds if no object appears.
fn allow_no_match(mut followed: QueryWaited, subject: &ObjectId, wait: &Wait, task: &Task) -> QueryWaited {
    let nothing_matched = followed.objects.as_ref().is_some_and(Vec::is_empty);
    if nothing_matched && !followed.has_outage && !followed.is_foreseen && wait.goal.is_plain() {
        task.warn(format!("{subject}: nothing matched within {} s.", wait.timeout.as_secs()));
        followed.error = None;
    }
    followed
}

/// The result of a task that waited, with the objects as they were last seen.
fn after_wait(followed: QueryWaited, detail: Detail, hidden: &HiddenFields, task: &Task) -> Result<Output> {
    let mut output = Output { api_found: true, ..Output::default() };
    for object in followed.objects.into_iter().flatten() {
        // A wait reads whole objects, so they are cut down here to what the server would have sent.
        let object = match detail {
            Detail::Whole => object,
            Detail::Metadata => {
                json!({"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": object["metadata"]})
            }
        };
        output.resources.push(without_hidden_fields(object, hidden)?);
    }
    output.failure = followed.error.map(|error| failure(task, &error));
    Ok(output)
}

fn without_hidden_fields(mut object: Value, hidden: &HiddenFields) -> Result<Box<RawValue>> {
    hidden.hide(&mut object);
    Ok(to_raw_value(&object)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blank_name_never_means_every_object() {
        let no_selectors = Selectors { labels: None, fields: None };
        let by_label = Selectors { labels: Some("app=web".into()), fields: None };
        for blank in ["", " ", "\n"] {
            assert!(refuse_blank_name("Pod", Some(blank), &no_selectors).is_err());
            assert!(refuse_blank_name("Pod", Some(blank), &by_label).is_ok());
        }
        assert!(refuse_blank_name("Pod", None, &no_selectors).is_ok());
    }
}
