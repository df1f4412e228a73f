//! The module `k8s_taint`.

use anyhow::{Context, Result};
use manifest::Object;
use manifest::field_path::HiddenFields;
use plan::taints::{self, TaintChange};
use reconcile::node::Node;
use reconcile::{Access, Change};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use task::Task;

use crate::compat::{self, snake_case};
use crate::options::connection::Connection;

/// Add taints to a node, or remove them.
///
/// A taint is known by its key and its effect.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    /// The node's name.
    #[schemars(extend("x-empty" = "refuse"))]
    name: String,
    /// Whether the node is to have the taints.
    #[schemars(extend("default" = "present"))]
    state: State,
    /// The taints.
    taints: Vec<Taint>,
    /// If the node lacks one of `taints`, they take the place of all that it has.
    #[serde(default)]
    replace: bool,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum State {
    Present,
    Absent,
}

#[derive(Deserialize, JsonSchema)]
struct Taint {
    /// The taint's key.
    #[schemars(extend("x-empty" = "refuse"))]
    key: String,
    /// The taint's value, which plays no part in a removal.
    value: Option<String>,
    /// What it does to a Pod that does not tolerate it. A removal without it covers every effect.
    #[schemars(extend("enum" = ["NoSchedule", "NoExecute", "PreferNoSchedule"]))]
    effect: Option<String>,
    /// The time to record with a taint that is added or updated.
    #[schemars(extend("x-aliases" = ["timeAdded"]))]
    time_added: Option<String>,
}

impl From<Taint> for taints::Taint {
    fn from(Taint { key, value, effect, time_added }: Taint) -> Self {
        Self { key, value, effect, time_added }
    }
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

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let name = &args.name;
    let given = args.taints.into_iter().map(taints::Taint::from).collect();
    let change = match args.state {
        State::Present if args.replace => TaintChange::Replace(given),
        State::Present => TaintChange::Add(given),
        State::Absent => TaintChange::Remove(given),
    };
    change.check().with_context(|| format!("Node {name}"))?;

    let engine = args.connection.open(task, Access::Write).await?;
    let node = Node::read(&engine, name).await?.with_context(|| format!("Node '{name}' has not been found."))?;
    let Change { before, after } = node.change_taints(&change).await?;

    let changed = taints::of(&before) != taints::of(&after);
    let diff = if task.diff { Some(diff_of_taints(&before, &after, task)) } else { None };
    let result = match args.state {
        State::Present => snake_case::object(after),
        State::Absent => json!({}),
    };
    Ok(Output { changed, result, diff })
}

/// The diff of a node's taints alone, which is empty where they are the same.
fn diff_of_taints(before: &Value, after: &Value, task: &Task) -> Value {
    if taints::of(before) == taints::of(after) {
        return json!({});
    }
    let metadata = json!({"name": after.name()});
    let only_taints = |node| json!({"kind": "Node", "metadata": metadata, "spec": {"taints": taints::of(node)}});
    compat::diff(after.id(), Some(&only_taints(before)), Some(&only_taints(after)), &HiddenFields::default(), task)
}
