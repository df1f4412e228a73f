//! The module `k8s_drain`.

mod evict;
mod select;

use anyhow::{Context, Result};
use cluster::{Cluster, PatchType, Policy, Query, Request, Resource};
use manifest::Object;
use manifest::selector::Selector;
use plan::ownership::FIELD_MANAGER;
use raw_module::{Failure, Task};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::evict::{Evictor, Removal};
use self::select::Consent;
use crate::options::connection::{Access, Connection};
use crate::{container, outcome, targets};

pub const EXAMPLES: &str = include_str!("examples/k8s_drain.yml");

/// Cordon, uncordon or drain a node.
///
/// A drain cordons the node and evicts its Pods concurrently, within their disruption budgets.
/// If the options do not allow one of the Pods to be removed, it changes nothing.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    /// The node's name.
    #[schemars(length(min = 1))]
    name: String,
    /// `cordon` keeps new Pods off the node, `uncordon` lets them back, and `drain` cordons it and removes its Pods.
    #[schemars(extend("default" = "drain"))]
    state: State,
    /// Drain only Pods whose labels match all of these.
    #[schemars(extend("x-aliases" = ["label_selectors"]))]
    pod_selectors: Option<Vec<String>>,
    /// Which Pods a drain may remove, and how.
    delete_options: Option<DeleteOptions>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum State {
    Cordon,
    Drain,
    Uncordon,
}

#[derive(Default, Deserialize, JsonSchema)]
struct DeleteOptions {
    #[serde(flatten)]
    consent: Consent,
    #[serde(flatten)]
    removal: Removal,
}

#[derive(Default, JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// What became of the node, and how many Pods were removed.
    result: String,
    #[serde(flatten)]
    #[schemars(skip)]
    failure: Option<Failure>,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let cluster = args.connection.open(task, Access::Write).await?;
    let (name, options) = (&args.name, args.delete_options.unwrap_or_default());
    let node = Node::read(&cluster, name).await?;
    if args.state != State::Drain {
        return node.mark(args.state == State::Cordon).await;
    }
    let selector = targets::selector_for_writing(&args.pod_selectors.unwrap_or_default())?;
    let removable = async || {
        let pods = node.pods(&selector).await?;
        options.consent.select(pods, task).with_context(|| format!("Node {name}"))
    };
    let mut pods = removable().await?;
    let mut output = node.mark(true).await?;
    let mut evictor = Evictor::new(&cluster, task, name, &options.removal);
    let drained = async {
        // A Pod may have arrived before the cordon.
        if output.changed && !task.check_mode {
            pods = removable().await?;
        }
        evictor.remove_all(&pods, &selector).await
    };
    output.failure = drained.await.err().map(|error| outcome::failure(task, &error));
    match evictor.removed {
        0 => {}
        count if task.check_mode => {
            output.result += &format!(" Would have deleted {count} Pod(s) from node if not in check mode.")
        }
        count => output.result += &format!(" {count} Pod(s) deleted from node."),
    }
    output.changed |= evictor.removed > 0;
    Ok(output)
}

struct Node<'a> {
    cluster: &'a Cluster,
    path: String,
    object: Value,
}

impl<'a> Node<'a> {
    async fn read(cluster: &'a Cluster, name: &str) -> Result<Self> {
        let nodes = Resource { api_version: "v1".into(), plural: "nodes".into(), ..Resource::default() };
        let object = cluster.get(&nodes, "", name).await;
        let object = object
            .with_context(|| format!("Node {name}: Failed to retrieve requested object"))?
            .with_context(|| format!("Node {name} not found."))?;
        Ok(Self { cluster, path: nodes.path("", name)?, object })
    }

    async fn pods(&self, selector: &Selector) -> Result<Vec<Value>> {
        let (name, resource) = (self.object.name(), container::pods());
        let query = Query { labels: selector.as_str(), fields: &on_node(name), ..Query::all(&resource, "") };
        self.cluster.read(query).await.with_context(|| format!("Node {name}: Failed to list its Pods"))
    }

    async fn mark(&self, unschedulable: bool) -> Result<Output> {
        let name = self.object.name();
        let changed = self.set(unschedulable).await.with_context(|| format!("Node {name}: Failed to patch object"))?;
        let already = if changed { "" } else { "already " };
        let state = if unschedulable { "unschedulable" } else { "schedulable" };
        Ok(Output { changed, result: format!("node {name} {already}marked {state}."), failure: None })
    }

    /// Returns whether this task's own write set it.
    async fn set(&self, unschedulable: bool) -> cluster::Result<bool> {
        let (mut live, mut conflicts, mut answer_lost) = (self.object.clone(), 0, false);
        while (live["spec"]["unschedulable"] == true) != unschedulable {
            let version = live.resource_version();
            let patch = json!({"metadata": {"resourceVersion": version}, "spec": {"unschedulable": unschedulable}});
            match self.cluster.patch(&self.path, PatchType::Merge, &patch, FIELD_MANAGER).await {
                Err(error) if error.is(409) && conflicts < self.cluster.policy().conflicts() => {
                    answer_lost |= error.may_have_applied;
                    Policy::conflict_backoff(conflicts).await;
                    conflicts += 1;
                    live = self.cluster.send(Request::get(&self.path)).await?.body;
                }
                other => return other.map(|_| true),
            }
        }
        Ok(answer_lost)
    }
}

/// The field selector for the Pods of a node.
fn on_node(name: &str) -> String {
    format!("spec.nodeName={name}")
}

/// Such as `shop/web`.
fn full_name(pod: &Value) -> String {
    format!("{}/{}", pod.namespace(), pod.name())
}
