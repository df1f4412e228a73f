//! The module `k8s_taint`.

use anyhow::{Context, Result, ensure};
use cluster::{PatchType, Policy};
use manifest::{Object, items, text};
use plan::ownership::FIELD_MANAGER;
use raw_module::Task;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::options::connection::{Access, Connection};
use crate::outcome::Outcome;
use crate::snake_case;

pub const EXAMPLES: &str = include_str!("examples/k8s_taint.yml");

/// Add taints to a node, or remove them.
///
/// A taint is known by its key and its effect.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    /// The node's name.
    #[schemars(length(min = 1))]
    name: String,
    #[serde(flatten)]
    change: Change,
}

#[derive(Deserialize, JsonSchema)]
struct Change {
    /// Whether the node is to have the taints.
    #[schemars(extend("default" = "present"))]
    state: State,
    /// The taints.
    taints: Vec<Taint>,
    /// If the node lacks one of `taints`, they take the place of all that it has.
    #[serde(default)]
    replace: bool,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum State {
    Present,
    Absent,
}

#[derive(Deserialize, JsonSchema)]
struct Taint {
    /// Its key.
    #[schemars(length(min = 1))]
    key: String,
    /// Its value, which plays no part in a removal.
    value: Option<String>,
    /// What it does to a Pod that does not tolerate it. A removal without it covers every effect.
    #[schemars(extend("enum" = ["NoSchedule", "NoExecute", "PreferNoSchedule"]))]
    effect: Option<String>,
    /// The time to record with a taint that is added or updated.
    #[schemars(extend("x-aliases" = ["timeAdded"]))]
    time_added: Option<String>,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// The node, with its field names in snake case and null for each unset field. Empty after a removal.
    #[schemars(with = "Map<String, Value>")]
    result: Value,
    /// In diff mode, the taints before and after as YAML.
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<Value>,
}

pub async fn run(Args { connection, name, change }: Args, task: &Task) -> Result<Output> {
    change.check().with_context(|| format!("Node {name}"))?;
    let cluster = connection.open(task, Access::Write).await?;
    let nodes = cluster.resolve("v1", "Node").await?.context("The cluster has no kind Node")?;
    let path = nodes.path("", &name).context("Node")?;
    // The taints before a write whose answer was lost.
    let mut before_lost = None;
    let mut conflicts = 0;
    let (before, node) = loop {
        let read = cluster.get(&nodes, "", &name).await;
        let node = read
            .with_context(|| format!("Node {name}: Failed to retrieve requested object"))?
            .with_context(|| format!("Node '{name}' has not been found."))?;
        let (present, wanted) = (taints_of(&node), change.applied_to(taints_of(&node)));
        if present == wanted {
            break (before_lost.unwrap_or(present), node);
        }
        // The list is written whole, so the version keeps another writer's taint from being lost.
        let patch = json!({"metadata": {"resourceVersion": node.resource_version()}, "spec": {"taints": wanted}});
        match cluster.patch(&path, PatchType::Merge, &patch, FIELD_MANAGER).await {
            Ok(reply) => {
                reply.warnings.into_iter().for_each(|warning| task.warn(warning));
                break (present, reply.body);
            }
            Err(error) if error.is(409) && conflicts < cluster.policy().conflicts() => {
                before_lost = before_lost.or(error.may_have_applied.then_some(present));
                Policy::conflict_backoff(conflicts).await;
                conflicts += 1;
            }
            Err(error) => return Err(error).with_context(|| format!("Node {name}: Failed to patch node")),
        }
    };

    let after = taints_of(&node);
    let mut outcome = Outcome { changed: before != after, ..Outcome::unchanged(None) };
    let with = |taints| json!({"kind": "Node", "metadata": {"name": name}, "spec": {"taints": taints}});
    outcome.show_diff(task, Some(&with(before)), Some(&with(after)), &Default::default());
    let result = if change.state == State::Present { snake_case::object(node) } else { json!({}) };
    Ok(Output { changed: outcome.changed, result, diff: outcome.diff })
}

fn taints_of(node: &Value) -> Vec<Value> {
    items(&node["spec"]["taints"]).to_vec()
}

impl Change {
    fn check(&self) -> Result<()> {
        for (index, taint) in self.taints.iter().enumerate().filter(|_| self.state == State::Present) {
            ensure!(taint.effect.is_some(), "the taint {} needs an effect", taint.key);
            let contradicts = |other: &Taint| taint.names(&other.to_json()) && other.to_json() != taint.to_json();
            ensure!(!self.taints[..index].iter().any(contradicts), "the taint {} is given with two values", taint.key);
        }
        Ok(())
    }

    fn applied_to(&self, mut taints: Vec<Value>) -> Vec<Value> {
        let is_given = |live: &Value| self.taints.iter().any(|taint| taint.names(live));
        if self.state == State::Absent {
            taints.retain(|live| !is_given(live));
            return taints;
        }
        if self.replace && self.taints.iter().any(|taint| !taints.iter().any(|live| taint.names(live))) {
            taints.retain(is_given);
        }
        for taint in &self.taints {
            match taints.iter_mut().find(|live| taint.names(live)) {
                Some(live) if text(&live["value"]) == taint.value.as_deref().unwrap_or_default() => {}
                Some(live) => *live = taint.to_json(),
                None => taints.push(taint.to_json()),
            }
        }
        taints
    }
}

impl Taint {
    fn names(&self, live: &Value) -> bool {
        live["key"] == self.key && self.effect.as_ref().is_none_or(|effect| live["effect"] == *effect)
    }

    fn to_json(&self) -> Value {
        let optional = [("value", &self.value), ("effect", &self.effect), ("timeAdded", &self.time_added)];
        let given = optional.into_iter().filter_map(|(field, value)| Some((field, value.as_deref()?)));
        given.chain([("key", self.key.as_str())]).filter(|(_, value)| !value.is_empty()).collect()
    }
}
