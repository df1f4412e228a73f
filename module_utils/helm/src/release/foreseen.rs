//! What a release would bring in check mode, for the later tasks of the run.

use std::collections::HashMap;

use anyhow::{Result, bail};
use cluster::{Address, Resource};
use manifest::Object;
use plan::Update;
use reconcile::drift::{self, Member};
use reconcile::preview;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::stored::Release;
use super::target::ReleaseTarget;
use crate::documents::{self, Document};

/// What an earlier task in check mode would have made of a release.
#[derive(Deserialize, Serialize)]
pub struct ForeseenRelease {
    /// The newest revision that the prediction began from, if there was one.
    revision: Option<u64>,
    /// A digest of the chart and the values; `None` if the release would be uninstalled.
    pub inputs: Option<String>,
}

impl ForeseenRelease {
    /// Notes that the release, which is at `current`, would get these `inputs`.
    pub fn remember(target: &ReleaseTarget, current: Option<&Release>, inputs: Option<String>) {
        if let Some(key) = key_of(target) {
            target.task().foresee(key, &Self { revision: current.map(Release::revision), inputs });
        }
    }

    /// The prediction for the release, unless a task has really written a revision since.
    pub fn recall(target: &ReleaseTarget, current: Option<&Release>) -> Option<Self> {
        let foreseen: Self = target.task().foreseen(&key_of(target)?)?;
        if foreseen.revision == current.map(Release::revision) { Some(foreseen) } else { None }
    }

    pub fn is_removed(&self) -> bool {
        self.inputs.is_none()
    }
}

fn key_of(target: &ReleaseTarget) -> Option<String> {
    let engine = target.engine.as_ref()?;
    if target.task().is_previewing() { Some(engine.cluster.preview_key(&target.id())) } else { None }
}

/// Fails if a first install would lack its namespace, which a dry run of helm does not notice. With `creates` the
/// namespace is noted for the later tasks.
pub async fn check_namespace(target: &ReleaseTarget, creates: bool) -> Result<()> {
    let Some(engine) = &target.engine else { return Ok(()) };
    let cluster = &engine.cluster;
    let name = &target.namespace;
    // An account that RBAC confines to the namespace may not read it.
    let is_missing = matches!(cluster.get(&Address::new(&Resource::namespaces(), "", name)?).await, Ok(None));
    if !is_missing || preview::brings_namespace(cluster, name) {
        return Ok(());
    }
    if !creates {
        bail!("{}: namespaces \"{name}\" not found, and no earlier task brings it; set create_namespace", target.id());
    }
    let metadata = json!({"name": name, "labels": {"name": name}});
    cluster.foresee(None, Some(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})));
    Ok(())
}

/// Notes the objects that the documents `after` would create or change, in the place of those of `current`.
pub async fn remember_objects(target: &ReleaseTarget, current: Option<&Release>, after: &[Document]) -> Result<()> {
    let Some(engine) = &target.engine else { return Ok(()) };
    if !target.task().is_previewing() {
        return Ok(());
    }
    let objects_in = |documents: Vec<Document>| {
        let mut objects = documents::objects(documents, &target.namespace, target.task());
        objects.retain(|object| !documents::is_hook(object) && !object.kind().is_empty() && !object.name().is_empty());
        objects
    };
    let before = objects_in(current.map(Release::documents).unwrap_or_default());
    let before: HashMap<_, Value> = before.into_iter().map(|object| (object.id(), object)).collect();
    let mut written = objects_in(after.to_vec());
    written.retain(|object| before.get(&object.id()) != Some(object));
    let targets = drift::targets_of(engine, written).await?;
    // A first install has no objects yet, and is spared the reads.
    let members = match current {
        Some(_) => drift::read(engine, targets).await?,
        None => targets.into_iter().map(|target| Member { target, live: None }).collect(),
    };
    for Member { target, live } in members {
        engine.cluster.foresee(live.as_ref(), Some(&plan::predict(&target.desired, live.as_ref(), &Update::default())));
    }
    Ok(())
}
