//! The module `k8s_log`.

use anyhow::{Context, Result, bail};
use cluster::{Cluster, LogParams};
use manifest::selector::Selector;
use pods::choose_pod;
use pods::log::{self, Containers, Source};
use raw_module::Task;
use reconcile::Access;
use reconcile::select::KindRef;
use reconcile::unreadable;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::compat::python_text::{Lines, Text};
use crate::options::connection::Connection;
use crate::options::object::ApiVersion;

pub const EXAMPLES: &str = include_str!("../examples/k8s_log.yml");

/// Read the log of a Pod.
///
/// Given a workload or a selector, it reads one Pod: the one that `kubectl logs` would, which is a ready one if
/// there is any.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    #[serde(flatten)]
    api: ApiVersion,
    /// The kind of the object that `name` names: a Pod, or any kind that selects Pods, such as a Deployment or a Job.
    #[schemars(extend("default" = "Pod"))]
    kind: String,
    /// The object's name.
    name: Option<String>,
    /// The object's namespace. The default is the kubeconfig context's.
    namespace: Option<String>,
    /// Read a Pod whose labels match all of these, in place of a named object.
    #[serde(default)]
    label_selectors: Vec<String>,
    /// The container to read. The default is the one that the Pod's annotation `kubectl.kubernetes.io/default-container`
    /// names, or else its only one.
    #[schemars(extend("x-excludes" = ["all_containers"]))]
    container: Option<String>,
    /// Read the init, main and ephemeral containers, one after the other. One that has no log is left out with a warning.
    all_containers: Option<bool>,
    /// Read only the lines of this many last seconds.
    since_seconds: Option<String>,
    /// Read only this many last lines; 0 reads all.
    tail_lines: Option<u32>,
    /// Read the container's previous run.
    #[serde(default)]
    previous: bool,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// The log. Bytes that are not UTF-8 become U+FFFD.
    #[schemars(with = "String")]
    log: Text,
    /// The log, split at each newline. After a final newline comes an empty entry.
    #[schemars(with = "Vec<String>")]
    log_lines: Lines,
}

/// Whose log is read.
enum Chosen {
    Name(String),
    Labels(Selector),
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let given = |option, value| Access::Read.chosen(option, value, task);
    if args.label_selectors.iter().any(|entry| entry.trim().is_empty()) {
        Access::Read.found_empty("an entry of label_selectors", task)?;
    }
    let chosen = match (given("name", args.name)?, Selector::parse(&args.label_selectors)?) {
        (Some(name), None) => Chosen::Name(name),
        (None, Some(selector)) => Chosen::Labels(selector),
        (Some(_), Some(_)) => bail!("Only one of name or label_selectors can be provided"),
        (None, None) => bail!("name must be provided for resources that do not support namespaced base url"),
    };
    let containers = match (args.all_containers, given("container", args.container)?) {
        (Some(true), _) => Containers::All,
        (_, Some(name)) => Containers::Named(name),
        (_, None) => Containers::Default,
    };
    let params = LogParams {
        since_seconds: seconds(args.since_seconds.as_deref().unwrap_or_default())?,
        tail_lines: args.tail_lines.filter(|count| *count > 0).map(i64::from),
        previous: args.previous,
        ..LogParams::default()
    };

    let cluster = args.connection.open(task, Access::Read).await?.cluster;
    let namespace = given("namespace", args.namespace)?.unwrap_or_else(|| cluster.default_namespace().into());
    let pod = match chosen {
        Chosen::Labels(selector) => Source::Listed(choose_pod(&cluster, &namespace, &selector).await?.into()),
        Chosen::Name(name) => {
            pod_of(&cluster, &args.api.kind_ref(&args.kind, Some(namespace.clone())), &namespace, name).await?
        }
    };
    let log = Text::new(log::read(&cluster, &namespace, pod, containers, params, task).await?);
    Ok(Output { changed: false, log_lines: log.split_at_newlines(), log })
}

/// The option is text, as in kubernetes.core.
fn seconds(since: &str) -> Result<Option<i64>> {
    match (since.trim(), since.trim().parse()) {
        ("", _) => Ok(None),
        (_, Ok(seconds @ 1..)) => Ok(Some(seconds)),
        (other, _) => bail!("since_seconds must be a whole number above 0, not '{other}'"),
    }
}

/// The Pod that stands for a named object.
pub async fn pod_of(cluster: &Cluster, kind: &KindRef, namespace: &str, name: String) -> Result<Source> {
    // The default spelling needs no discovery.
    if kind.api_version == "v1" && kind.kind == "Pod" {
        return Ok(Source::Named(name));
    }
    let address = kind.object(cluster, &name).await?;
    if address.collection().resource().is("", "Pod") {
        return Ok(Source::Named(name));
    }
    let id = address.id();
    let owner =
        cluster.get(&address).await.with_context(|| unreadable(&id))?.with_context(|| format!("{id} not found."))?;
    let selector = Selector::of_pods_of(&owner).with_context(|| id.clone())?;
    let selector = selector.with_context(|| format!("{id} has no log, and selects no Pods"))?;
    Ok(Source::Listed(choose_pod(cluster, namespace, &selector).await.context(id)?.into()))
}
