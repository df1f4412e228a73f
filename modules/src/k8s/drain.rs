//! The module `k8s_drain`.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use manifest::selector::Selector;
use plan::drain::DrainPolicy;
use raw_module::Failure;
use reconcile::Access;
use reconcile::node::{Drain, DrainWait, Drained, Node, Removal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use task::Task;

use crate::compat::failure;
use crate::options::connection::Connection;
use crate::options::empty::check_entries;

const DEFAULT_SLEEP: u32 = 5;

/// Cordon, uncordon or drain a node.
///
/// A drain cordons the node and evicts its Pods concurrently, within their disruption budgets, and waits until they are gone.
/// If the options do not allow one of the Pods to be removed, it changes nothing.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    /// The node's name.
    #[schemars(extend("x-empty" = "refuse"))]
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

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum State {
    Cordon,
    Drain,
    Uncordon,
}

#[derive(Default, Deserialize, JsonSchema)]
struct DeleteOptions {
    /// Also remove Pods that have no controller, or whose DaemonSet is gone. Nothing will replace them.
    #[serde(default)]
    force: bool,
    /// Leave the Pods of DaemonSets where they are, in place of failing.
    #[serde(default)]
    ignore_daemonsets: bool,
    /// Also remove Pods with an emptyDir volume, whose data is then lost.
    #[serde(default)]
    delete_emptydir_data: bool,
    /// Delete the Pods in place of evicting them, which ignores their disruption budgets.
    #[serde(default)]
    disable_eviction: bool,
    /// The seconds that each Pod is given to end by itself; 0 removes it at once. The default is the Pod's own.
    terminate_grace_period: Option<u32>,
    /// The seconds to wait for disruption budgets and for the Pods to go, after which the task fails; 0 is no limit.
    ///
    /// The default is the longest grace period of the Pods, and 120 more.
    wait_timeout: Option<u32>,
    /// With false, the task ends once the Pods are told to go, and fails at once if a budget refuses an eviction.
    #[schemars(extend("x-documented-default" = true))]
    wait: Option<bool>,
    /// The seconds between tries of a refused eviction, and between polls for an account that may not watch.
    #[schemars(extend("default" = DEFAULT_SLEEP))]
    wait_sleep: Option<u32>,
}

#[derive(JsonSchema, Serialize)]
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
    let access = if matches!(args.state, State::Drain) { Access::Delete } else { Access::Write };
    let engine = args.connection.open(task, access).await?;
    let name = &args.name;
    let node = Node::read(&engine, name).await?.with_context(|| format!("Node {name} not found."))?;
    let drain = match args.state {
        State::Cordon => return Ok(Output::marked(name, "unschedulable", node.set_unschedulable(true).await?)),
        State::Uncordon => return Ok(Output::marked(name, "schedulable", node.set_unschedulable(false).await?)),
        State::Drain => {
            let pod_selectors = args.pod_selectors.unwrap_or_default();
            args.delete_options.unwrap_or_default().into_drain(&pod_selectors, task)?
        }
    };
    let Drained { cordoned, removed, error } = drain.run(&node).await?;
    let mut output = Output::marked(name, "unschedulable", cordoned);
    if removed > 0 {
        output.changed = true;
        output.result += &if task.check_mode {
            format!(" Would have deleted {removed} Pod(s) from node if not in check mode.")
        } else {
            format!(" {removed} Pod(s) deleted from node.")
        };
    }
    output.failure = error.map(|error| failure(task, &error));
    Ok(output)
}

impl Output {
    /// The result of a cordon or an uncordon, in kubernetes.core's words.
    fn marked(node: &str, state: &str, changed: bool) -> Self {
        let already = if changed { "" } else { "already " };
        Self { changed, result: format!("node {node} {already}marked {state}."), failure: None }
    }
}

impl DeleteOptions {
    fn into_drain(self, pod_selectors: &[String], task: &Task) -> Result<Drain> {
        check_entries("pod_selectors", pod_selectors, Access::Delete, task)?;
        let wait = self.resolve_wait()?;
        Ok(Drain {
            selector: Selector::parse(pod_selectors).context("pod_selectors")?,
            policy: DrainPolicy {
                force: self.force,
                ignore_daemonsets: self.ignore_daemonsets,
                delete_emptydir_data: self.delete_emptydir_data,
            },
            removal: if self.disable_eviction { Removal::Delete } else { Removal::Evict },
            grace_period: self.terminate_grace_period,
            wait,
        })
    }

    /// How the drain waits for its Pods to go, or `None` where it does not.
    fn resolve_wait(&self) -> Result<Option<DrainWait>> {
        if self.wait == Some(false) {
            ensure!(
                self.wait_timeout.is_none(),
                "delete_options has a wait_timeout, and its wait is false; leave one out"
            );
            return Ok(None);
        }
        let seconds = |count: u32| Duration::from_secs(count.into());
        let timeout = match self.wait_timeout {
            // 0 is no limit, while `None` is the engine's default.
            Some(0) => Some(seconds(u32::MAX)),
            given => given.map(seconds),
        };
        Ok(Some(DrainWait { timeout, poll: seconds(self.wait_sleep.unwrap_or(DEFAULT_SLEEP)) }))
    }
}
