//! A workload's history, and the patch that returns to a point in it.

use std::cmp::Reverse;

use anyhow::{Context, Result};
use cluster::{Cluster, PatchType, Query};
use manifest::selector::Selector;
use manifest::{LAST_APPLIED, Object, items, text};
use serde_json::{Map, Value, json};

const REVISION: &str = "deployment.kubernetes.io/revision";
/// The annotations that stay with a Deployment. As in kubectl, all others return with the revision.
const UNVERSIONED: [&str; 6] = [
    LAST_APPLIED,
    REVISION,
    "deployment.kubernetes.io/revision-history",
    "deployment.kubernetes.io/desired-replicas",
    "deployment.kubernetes.io/max-replicas",
    "deprecated.deployment.rollback.to",
];

pub fn are_kept_for(workload: &Value) -> bool {
    ["Deployment", "DaemonSet", "StatefulSet"].iter().any(|kind| workload.is("apps", kind))
}

/// A ReplicaSet of a Deployment, or a ControllerRevision of another workload.
pub struct Revision(Value);

impl Revision {
    /// The revision before the one that `workload` asks for.
    pub async fn previous(cluster: &Cluster, workload: &Value) -> Result<Option<Self>> {
        let kind = if workload.kind() == "Deployment" { "ReplicaSet" } else { "ControllerRevision" };
        let resource = cluster.resolve("apps/v1", kind).await?.with_context(|| format!("the cluster has no {kind}"))?;
        let selector = Selector::from_spec(&workload["spec"]["selector"])?;
        let query = Query { labels: selector.as_str(), ..Query::all(&resource, workload.namespace()) };
        let listed = cluster.read(query).await.context("Failed to read its rollout history")?;
        let is_owner = |owner: &Value| owner["controller"] == true && owner["uid"] == workload.meta("uid");
        let owned = listed.into_iter().filter(|one| items(&one["metadata"]["ownerReferences"]).iter().any(is_owner));
        let mut history: Vec<_> = owned.map(Self).collect();
        history.sort_by_key(|revision| Reverse(revision.number()));
        // Until the controller has acted on the latest template, the newest revision is the previous one.
        let recorded = workload["status"]["observedGeneration"] == workload["metadata"]["generation"]
            && workload["spec"]["paused"] != true;
        Ok(history.into_iter().skip(recorded.into()).find(|revision| !revision.is_live_in(workload)))
    }

    pub fn is_live_in(&self, workload: &Value) -> bool {
        bare(self.template()) == bare(workload["spec"]["template"].clone())
    }

    /// The patch that returns `workload` to this revision.
    pub fn patch(&self, workload: &Value) -> Value {
        if !self.is_replica_set() {
            return self.0["data"].clone();
        }
        let annotations = |object: &Value, unversioned: bool| {
            let mut entries = object["metadata"]["annotations"].as_object().cloned().unwrap_or_default();
            entries.retain(|key, _| UNVERSIONED.contains(&key.as_str()) == unversioned);
            entries
        };
        let annotations: Map<_, _> =
            annotations(workload, true).into_iter().chain(annotations(&self.0, false)).collect();
        let set = if workload["metadata"]["annotations"].is_null() { "add" } else { "replace" };
        json!([
            {"op": "replace", "path": "/spec/template", "value": self.template()},
            {"op": set, "path": "/metadata/annotations", "value": annotations},
        ])
    }

    /// The same, for this version of `workload` alone.
    pub fn pinned_patch(&self, workload: &Value) -> (PatchType, Value) {
        let (mut patch, version) = (self.patch(workload), workload.resource_version());
        match patch.as_array_mut() {
            Some(operations) => {
                operations.push(json!({"op": "replace", "path": "/metadata/resourceVersion", "value": version}));
                (PatchType::Json, patch)
            }
            None => {
                patch.set_meta("resourceVersion", version);
                (PatchType::Strategic, patch)
            }
        }
    }

    fn is_replica_set(&self) -> bool {
        self.0.kind() == "ReplicaSet"
    }

    fn number(&self) -> Option<u64> {
        self.0["revision"].as_u64().or_else(|| text(&self.0["metadata"]["annotations"][REVISION]).parse().ok())
    }

    fn template(&self) -> Value {
        if !self.is_replica_set() {
            return self.0["data"]["spec"]["template"].clone();
        }
        let mut template = self.0["spec"]["template"].clone();
        template.remove_at(&["metadata", "labels", "pod-template-hash"]);
        template
    }
}

/// A template without what only its record holds.
fn bare(mut template: Value) -> Value {
    template.remove_at(&["$patch"]);
    template.remove_at(&["metadata", "creationTimestamp"]);
    template
}
