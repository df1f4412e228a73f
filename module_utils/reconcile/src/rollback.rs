//! Returns a workload to its previous revision.

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use cluster::{Address, Collection, Query, Resource, Selectors, Write};
use manifest::Object;
use manifest::selector::Selector;
use plan::revision::{self, Revision};
use serde_json::Value;

use crate::engine::Engine;
use crate::outcome::Change;
use crate::write::{Attempt, Guard, Planned, update_existing};

/// A rollback that was written.
pub struct RolledBack {
    /// The patch that did it.
    pub patch: Value,
    /// The workload before and after.
    pub change: Change,
}

impl RolledBack {
    /// Whether anything that a revision holds differs.
    pub fn is_change(&self) -> bool {
        let Change { before, after } = &self.change;
        template(before) != template(after) || before["metadata"]["annotations"] != after["metadata"]["annotations"]
    }
}

/// Rolls back `workload`, as it was just read. `None` if it has no earlier revision.
pub async fn run(engine: &Engine, resource: &Rc<Resource>, workload: Value) -> Result<Option<RolledBack>> {
    // Chosen once: choosing again after a lost answer would roll forward.
    let Some(revision) = Revision::previous(&workload, history(engine, &workload).await?) else { return Ok(None) };
    let (address, template_to_undo) = (Address::of(resource, &workload)?, template(&workload).clone());
    let plan = async |live: &Value, attempt: Attempt<'_>| {
        if *template(live) != template_to_undo {
            let is_our_doing = attempt.follows_lost_answer() && revision.is_live_in(live);
            ensure!(is_our_doing, "another writer has changed its Pod template meanwhile");
            return Ok(None);
        }
        let write = match revision.patch(live) {
            Value::Array(operations) => Write::JsonPatch(operations),
            patch => Write::StrategicPatch(patch),
        };
        Ok(Some(Planned::new(write, Guard::Version)))
    };
    let change = update_existing(engine, &address, workload, plan).await.context("Failed to roll back")?;
    Ok(Some(RolledBack { patch: revision.patch(&change.before), change }))
}

/// The revisions that the selector of `workload` finds, among which are its own.
async fn history(engine: &Engine, workload: &Value) -> Result<Vec<Value>> {
    let resource = revision::kind_for(workload)
        .and_then(|kind| Resource::builtin_named("apps/v1", kind))
        .with_context(|| format!("Cannot perform rollback on resource of kind {}", workload.kind()))?;
    let selectors = Selectors::by_labels(Selector::of_pods_of(workload)?.as_ref());
    let query = Query::Matching(Collection::in_namespace(&resource, workload.namespace())?, selectors);
    engine.cluster.read(&query).await.context("Failed to read its rollout history")
}

fn template(workload: &Value) -> &Value {
    &workload["spec"]["template"]
}
