//! The module `k8s_log`.

use anyhow::{Context, Result, anyhow, ensure};
use cluster::{Cluster, Query, Request};
use manifest::Object;
use manifest::selector::Selector;
use raw_module::Task;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::options::connection::{Access, Connection};
use crate::{container, targets};

pub const EXAMPLES: &str = include_str!("examples/k8s_log.yml");

/// Read the log of a Pod.
///
/// Given a workload or a selector, it reads one Pod: the first by name that is no longer pending.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    /// The group and version of `kind`. Without a group, the kind is looked for in every group.
    #[schemars(extend("x-aliases" = ["api", "version"], "default" = "v1"))]
    api_version: String,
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
    /// The container to read. It is needed where the Pod has several.
    #[schemars(extend("x-excludes" = ["all_containers"]))]
    container: Option<String>,
    /// Read every container but the init containers, one after the other.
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
    log: String,
    /// The log, split at each newline. After a final newline comes an empty entry.
    log_lines: Vec<String>,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let (name, selector) = (args.name.unwrap_or_default(), Selector::parse(&args.label_selectors)?);
    ensure!(name.is_empty() || selector.is_empty(), "Only one of name or label_selectors can be provided");
    ensure!(
        !name.is_empty() || !selector.is_empty(),
        "name must be provided for resources that do not support namespaced base url"
    );
    let since = args.since_seconds.as_deref().unwrap_or_default().trim();
    ensure!(
        since.is_empty() || since.parse::<u64>().is_ok_and(|seconds| seconds > 0),
        "since_seconds must be a whole number above 0, not '{since}'"
    );

    let cluster = args.connection.open(task, Access::Read).await?;
    let namespace = args.namespace.as_deref().filter(|given| !given.is_empty()).unwrap_or(cluster.default_namespace());
    let name = match name.is_empty() {
        true => first_pod(&cluster, namespace, &selector).await?,
        false => pod_of(&cluster, &args.api_version, &args.kind, namespace, name).await?,
    };
    let containers = match args.all_containers {
        Some(true) => {
            let pod = container::read_pod(&cluster, namespace, &name).await?;
            container::names(&pod).into_iter().map(String::from).collect()
        }
        _ => vec![args.container.unwrap_or_default()],
    };
    let request = Request::get(container::pod_path(namespace, &name)? + "/log")
        .accept("*/*")
        .query("sinceSeconds", since)
        .query(
            "tailLines",
            args.tail_lines.filter(|count| *count > 0).map(|count| count.to_string()).unwrap_or_default(),
        )
        .query("previous", args.previous);
    let mut log = String::new();
    for container in containers {
        let reply = match cluster.send_for_bytes(request.clone().query("container", container)).await {
            Err(error) if error.is_not_found() => return Err(anyhow!("Pod {namespace}/{name} not found.")),
            other => other.with_context(|| format!("Unable to retrieve log from Pod {namespace}/{name}"))?,
        };
        // Or the last line of one container would run into the first of the next.
        if !log.is_empty() && !log.ends_with('\n') && !reply.body.is_empty() {
            log.push('\n');
        }
        log += &String::from_utf8_lossy(&reply.body);
    }
    Ok(Output { changed: false, log_lines: log.split('\n').map(String::from).collect(), log })
}

/// The name of the Pod that stands for a named object.
async fn pod_of(cluster: &Cluster, api_version: &str, kind: &str, namespace: &str, name: String) -> Result<String> {
    if (api_version, kind) == ("v1", "Pod") {
        return Ok(name);
    }
    let named = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}});
    let id = named.id();
    let Some(resource) = cluster.resolve(api_version, kind).await.with_context(|| id.clone())? else {
        return Err(targets::unknown_kind(cluster, &named).await);
    };
    if (resource.group(), resource.kind.as_str()) == ("", "Pod") {
        return Ok(name);
    }
    let owner = cluster.get(&resource, namespace, &name).await;
    let owner = owner
        .with_context(|| format!("{id}: Failed to retrieve requested object"))?
        .with_context(|| format!("{id} not found."))?;
    let selector = Selector::from_spec(&owner["spec"]["selector"]).with_context(|| id.clone())?;
    ensure!(!selector.is_empty(), "{id} has no log, and selects no Pods");
    first_pod(cluster, namespace, &selector).await.with_context(|| id)
}

async fn first_pod(cluster: &Cluster, namespace: &str, selector: &Selector) -> Result<String> {
    let (resource, labels) = (container::pods(), selector.as_str());
    let pods = cluster.read(Query { labels, ..Query::all(&resource, namespace) }).await;
    let pods = pods.with_context(|| format!("Failed to list the Pods in {namespace}"))?;
    let rank = |pod: &&Value| (pod["status"]["phase"] == "Pending", pod.is_terminating());
    let first = pods.iter().min_by_key(rank);
    Ok(first.with_context(|| format!("No pods in namespace {namespace} matched selector {labels}"))?.name().into())
}
