//! A workload's history, and the patch that returns to a point in it.
//!
//! A revision's Pod template is sent back whole, so it stays JSON and keeps the fields of newer servers.

use std::cmp::Reverse;

use anyhow::{Result, bail};
use manifest::{LAST_APPLIED, Object, items, text};
use serde_json::{Map, Value, json};

use crate::typed;

/// The label that ties a Pod to its Deployment's ReplicaSet.
pub const TEMPLATE_HASH: &str = "pod-template-hash";
/// The label that ties a Pod to the ControllerRevision of its StatefulSet or DaemonSet.
pub const REVISION_HASH: &str = "controller-revision-hash";

const REVISION: &str = "deployment.kubernetes.io/revision";
/// The annotation with the revision numbers that a ReplicaSet had before it was rolled back to.
const REVISION_HISTORY: &str = "deployment.kubernetes.io/revision-history";
/// The annotations that stay with a Deployment. As in kubectl, all others return with the revision.
const UNVERSIONED: [&str; 6] = [
    LAST_APPLIED,
    REVISION,
    REVISION_HISTORY,
    "deployment.kubernetes.io/desired-replicas",
    "deployment.kubernetes.io/max-replicas",
    "deprecated.deployment.rollback.to",
];

/// The kind in `apps/v1` that holds the revisions of `workload`; `None` if it keeps none.
pub fn kind_for(workload: &Value) -> Option<&'static str> {
    match (workload.group(), workload.kind()) {
        ("apps", "Deployment") => Some("ReplicaSet"),
        ("apps", "DaemonSet" | "StatefulSet") => Some("ControllerRevision"),
        _ => None,
    }
}

/// A ReplicaSet of a Deployment, or a ControllerRevision of another workload.
pub struct Revision(Value);

impl Revision {
    /// The `listed` revisions that `workload` controls, the newest first.
    fn history(workload: &Value, listed: Vec<Value>) -> Vec<Self> {
        let is_owner = |owner: &Value| owner["controller"] == true && owner["uid"] == workload.uid();
        let owned = listed.into_iter().filter(|one| items(&one["metadata"]["ownerReferences"]).iter().any(is_owner));
        let mut history: Vec<_> = owned.map(Self).collect();
        history.sort_by_key(|revision| Reverse(revision.number()));
        history
    }

    /// Of the `listed` revisions, the one of `workload` that has this `number`. A rollback gives a revision a new one,
    /// so an earlier number counts too: a second run then finds nothing to do.
    pub fn numbered(workload: &Value, listed: Vec<Value>, number: u64) -> Result<Self> {
        let history = Self::history(workload, listed);
        let numbers: Vec<_> = history.iter().rev().filter_map(Self::number).map(|each| each.to_string()).collect();
        match history.into_iter().find(|revision| revision.number() == Some(number) || revision.had_number(number)) {
            Some(revision) => Ok(revision),
            None if numbers.is_empty() => bail!("it has no revision {number}, nor any other"),
            None => bail!("it has no revision {number}; its revisions are {}", numbers.join(", ")),
        }
    }

    /// The value of this `label` on the newest of the `listed` revisions of `workload`.
    pub fn label_of_newest(workload: &Value, listed: Vec<Value>, label: &str) -> Option<String> {
        Some(Self::history(workload, listed).first()?.0["metadata"]["labels"][label].as_str()?.into())
    }

    /// Of the `listed` revisions, the one before that which `workload` asks for.
    pub fn previous(workload: &Value, listed: Vec<Value>) -> Option<Self> {
        let history = Self::history(workload, listed);
        // Until the controller has acted on the latest template, the newest revision is the previous one.
        let newest_is_current = workload["status"]["observedGeneration"] == workload["metadata"]["generation"]
            && !typed::is_paused(workload);
        let already_current = if newest_is_current { 1 } else { 0 };
        history.into_iter().skip(already_current).find(|revision| !revision.is_live_in(workload))
    }

    /// Whether `workload` has this revision's Pod template.
    pub fn is_live_in(&self, workload: &Value) -> bool {
        comparable(self.template()) == comparable(workload["spec"]["template"].clone())
    }

    /// The patch that returns `workload` to this revision: a list of JSON patch operations for a Deployment, and
    /// else the strategic merge patch that the revision holds.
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
        // A JSON patch can replace only what exists.
        let operation = if workload["metadata"]["annotations"].is_null() { "add" } else { "replace" };
        json!([
            {"op": "replace", "path": "/spec/template", "value": self.template()},
            {"op": operation, "path": "/metadata/annotations", "value": annotations},
        ])
    }

    fn is_replica_set(&self) -> bool {
        self.0.kind() == "ReplicaSet"
    }

    fn number(&self) -> Option<u64> {
        self.0["revision"].as_u64().or_else(|| text(&self.0["metadata"]["annotations"][REVISION]).parse().ok())
    }

    fn had_number(&self, number: u64) -> bool {
        text(&self.0["metadata"]["annotations"][REVISION_HISTORY])
            .split(',')
            .any(|earlier| earlier.parse() == Ok(number))
    }

    fn template(&self) -> Value {
        if !self.is_replica_set() {
            return self.0["data"]["spec"]["template"].clone();
        }
        let mut template = self.0["spec"]["template"].clone();
        // The Deployment controller adds this label to each ReplicaSet's copy of the template.
        template.remove_at(&["metadata", "labels", TEMPLATE_HASH]);
        template
    }
}

/// `template` without the fields by which a revision's copy differs from the workload's own.
fn comparable(mut template: Value) -> Value {
    template.remove_at(&["$patch"]);
    template.remove_at(&["metadata", "creationTimestamp"]);
    template
}
