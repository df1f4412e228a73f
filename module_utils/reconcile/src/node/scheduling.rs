//! What keeps Pods off a node: its cordon and its taints.

use anyhow::{Context, Result};
use cluster::{Address, Resource, Write};
use plan::taints::{self, TaintChange};
use plan::typed;
use serde_json::{Value, json};

use crate::engine::{Engine, unreadable};
use crate::outcome::Change;
use crate::write::{Attempt, Guard, Planned, update_existing};

/// A node that exists.
pub struct Node<'a> {
    pub(super) engine: &'a Engine,
    address: Address,
    live: Value,
}

impl<'a> Node<'a> {
    /// Reads the node `name`; `None` if there is none.
    pub async fn read(engine: &'a Engine, name: &str) -> Result<Option<Self>> {
        let address = Address::new(&Resource::nodes(), "", name).with_context(|| format!("Node {name}"))?;
        let live = engine.cluster.get(&address).await.with_context(|| unreadable(address.id()))?;
        Ok(live.map(|live| Self { engine, address, live }))
    }

    pub(super) fn name(&self) -> &str {
        self.address.name()
    }

    /// Cordons or uncordons the node. Returns whether this task's own write did that.
    pub async fn set_unschedulable(&self, unschedulable: bool) -> Result<bool> {
        let differs = |node: &Value| {
            anyhow::Ok(typed::node(node)?.spec.and_then(|spec| spec.unschedulable).unwrap_or(false) != unschedulable)
        };
        let patch =
            |node: &Value| Ok(if differs(node)? { Some(json!({"unschedulable": unschedulable})) } else { None });
        let change =
            self.patch_spec(&patch).await.with_context(|| format!("Node {}: Failed to patch object", self.name()))?;
        differs(&change.before)
    }

    /// Changes the node's taints, and returns the node before and after.
    pub async fn change_taints(&self, change: &TaintChange) -> Result<Change> {
        let patch = |node: &Value| {
            let wanted = change.applied_to(taints::of(node));
            Ok(if wanted == taints::of(node) { None } else { Some(json!({"taints": wanted})) })
        };
        self.patch_spec(&patch).await.with_context(|| format!("Node {}: Failed to patch node", self.name()))
    }

    /// Sets the fields of `spec` that `patch` gives, if any. A list is written whole, so the guard is what keeps
    /// another writer's taint from being lost.
    async fn patch_spec(&self, patch: &dyn Fn(&Value) -> Result<Option<Value>>) -> Result<Change> {
        let plan = async |live: &Value, _: Attempt<'_>| {
            Ok(patch(live)?.map(|spec| Planned::new(Write::MergePatch(json!({"spec": spec})), Guard::Version)))
        };
        update_existing(self.engine, &self.address, self.live.clone(), plan).await
    }
}
