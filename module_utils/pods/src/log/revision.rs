//! Which of a workload's Pods are of its current revision. An older one may have printed the line long ago.

use anyhow::{Context, Result};
use cluster::Cluster;
use manifest::{Object, text};
use plan::revision::{REVISION_HASH, Revision, TEMPLATE_HASH};
use plan::typed::Pod;
use serde_json::Value;

use crate::owner::history_query;

/// Which Pods a workload asks for. The default is for Pods that have no workload.
#[derive(Clone, Default, PartialEq)]
pub struct DesiredPods {
    /// How many Pods the workload keeps running, if it is of such a kind.
    pub replicas: Option<usize>,
    /// How many Pods a StatefulSet's partition keeps at their old revision.
    pub partition: usize,
    pub current: CurrentRevision,
}

/// Which Pods are of the current revision.
#[derive(Clone, Default, PartialEq)]
pub enum CurrentRevision {
    /// Every Pod: there are no revisions, or no Pod of an older one is left.
    #[default]
    All,
    /// The Pods whose label of this name has this value.
    Labelled(&'static str, String),
    /// No Pod is known to be of it, for this reason.
    Unknown(&'static str),
}

impl CurrentRevision {
    /// Whether `pod` is of the current revision.
    pub fn includes(&self, pod: &Pod) -> bool {
        match self {
            Self::All => true,
            Self::Labelled(label, current) => {
                // A Pod without the label is of no revision, and no rollout replaces it.
                let value = pod.labels.get(*label);
                value.is_none_or(|value| value == current)
            }
            Self::Unknown(_) => false,
        }
    }
}

/// Finds the current revision of one workload as that changes.
#[derive(Default)]
pub struct Revisions {
    newest: Option<NewestRevision>,
}

/// The newest revision of a workload, as it was last read.
struct NewestRevision {
    /// The workload's generation at that time.
    generation: Value,
    hash: Option<String>,
}

impl Revisions {
    /// Which Pods `workload` asks for in its present state.
    pub async fn desired_by(&mut self, cluster: &Cluster, workload: &Value) -> Result<DesiredPods> {
        let count = |number: &Value| number.as_u64().and_then(|number| usize::try_from(number).ok());
        let spec = &workload["spec"];
        Ok(DesiredPods {
            replicas: count(&spec["replicas"]).or(count(&workload["status"]["desiredNumberScheduled"])),
            partition: count(&spec["updateStrategy"]["rollingUpdate"]["partition"]).unwrap_or(0),
            current: self.current(cluster, workload).await?,
        })
    }

    async fn current(&mut self, cluster: &Cluster, workload: &Value) -> Result<CurrentRevision> {
        let status = &workload["status"];
        let keeps_history = plan::revision::kind_for(workload).is_some();
        // A custom kind that counts updated replicas has rollouts too.
        if !keeps_history && !status["updatedReplicas"].is_u64() {
            return Ok(CurrentRevision::All);
        }
        let observed = status["observedGeneration"].as_u64();
        if (keeps_history || observed.is_some()) && observed < workload["metadata"]["generation"].as_u64() {
            return Ok(CurrentRevision::Unknown("its controller has not seen its latest change"));
        }
        if workload.is("apps", "StatefulSet") {
            return Ok(CurrentRevision::Labelled(REVISION_HASH, text(&status["updateRevision"]).into()));
        }

        // A status leaves out a count that is 0.
        let count = |field: &str| status[field].as_u64().unwrap_or(0);
        let is_daemon_set = workload.is("apps", "DaemonSet");
        let label = if is_daemon_set { REVISION_HASH } else { TEMPLATE_HASH };
        let updated = count(if is_daemon_set { "updatedNumberScheduled" } else { "updatedReplicas" });
        let all = count(if is_daemon_set { "currentNumberScheduled" } else { "replicas" });
        // Until a Pod is updated, the newest ReplicaSet may be the old one: under Recreate, the next is made once the
        // old Pods are gone.
        if updated == 0 && workload.is("apps", "Deployment") && !plan::typed::is_paused(workload) {
            return Ok(CurrentRevision::Unknown("it has made none yet"));
        }
        Ok(match self.newest_hash(cluster, workload, label).await? {
            Some(hash) => CurrentRevision::Labelled(label, hash),
            None if updated > 0 && updated >= all => CurrentRevision::All,
            None => CurrentRevision::Unknown("its rollout has not ended, and its revisions cannot be read"),
        })
    }

    /// The value of `label` on the newest revision; `None` for a kind that keeps no history, or where RBAC forbids
    /// reading it.
    async fn newest_hash(&mut self, cluster: &Cluster, workload: &Value, label: &str) -> Result<Option<String>> {
        let generation = &workload["metadata"]["generation"];
        if let Some(newest) = &self.newest
            && newest.generation == *generation
        {
            return Ok(newest.hash.clone());
        }
        let Some(query) = history_query(workload)? else { return Ok(None) };
        let history = match cluster.read(&query).await {
            Err(error) if error.is(403) => Vec::new(),
            other => other.with_context(|| format!("{}: Failed to read its revisions", workload.id()))?,
        };
        let hash = Revision::label_of_newest(workload, history, label);
        self.newest = Some(NewestRevision { generation: generation.clone(), hash: hash.clone() });
        Ok(hash)
    }
}
