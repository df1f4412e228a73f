//! Which of a workload's Pods are of its current revision. An older one may have printed the line long ago.

use anyhow::{Context, Result};
use cluster::Cluster;
use manifest::{Object, text};
use plan::revision::{REVISION_HASH, Revision, TEMPLATE_HASH};
use plan::typed::Pod;
use serde_json::Value;

use crate::owner::history_query;

/// What a workload wants of its Pods. The default is for Pods that have no workload.
#[derive(Clone, Default, PartialEq)]
pub struct Wanted {
    /// How many it keeps running, if it is of such a kind.
    pub replicas: Option<usize>,
    /// How many of them a StatefulSet's partition keeps at their old revision.
    pub partition: usize,
    pub current: Current,
}

/// Which Pods are of the current revision.
#[derive(Clone, Default, PartialEq)]
pub enum Current {
    /// All: there are no revisions, or no Pod of an older one is left.
    #[default]
    All,
    /// Those whose label of this name has this value.
    Labelled(&'static str, String),
    /// None is known to be, for this reason.
    Unknown(&'static str),
}

impl Current {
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
    /// The generation for which its history was last read, and the hash of the newest revision then.
    newest: Option<(Value, Option<String>)>,
}

impl Revisions {
    pub async fn wanted_by(&mut self, cluster: &Cluster, workload: &Value) -> Result<Wanted> {
        let count = |number: &Value| number.as_u64().and_then(|number| usize::try_from(number).ok());
        let spec = &workload["spec"];
        Ok(Wanted {
            replicas: count(&spec["replicas"]).or(count(&workload["status"]["desiredNumberScheduled"])),
            partition: count(&spec["updateStrategy"]["rollingUpdate"]["partition"]).unwrap_or(0),
            current: self.current(cluster, workload).await?,
        })
    }

    async fn current(&mut self, cluster: &Cluster, workload: &Value) -> Result<Current> {
        let status = &workload["status"];
        let keeps_history = plan::revision::kind_for(workload).is_some();
        if !keeps_history && !status["updatedReplicas"].is_u64() {
            return Ok(Current::All);
        }
        let observed = status["observedGeneration"].as_u64();
        if (keeps_history || observed.is_some()) && observed < workload["metadata"]["generation"].as_u64() {
            return Ok(Current::Unknown("its controller has not seen its latest change"));
        }
        if workload.is("apps", "StatefulSet") {
            return Ok(Current::Labelled(REVISION_HASH, text(&status["updateRevision"]).into()));
        }

        // A status leaves out a count that is 0.
        let count = |field: &str| status[field].as_u64().unwrap_or(0);
        let (label, updated, all) = if workload.is("apps", "DaemonSet") {
            (REVISION_HASH, count("updatedNumberScheduled"), count("currentNumberScheduled"))
        } else {
            (TEMPLATE_HASH, count("updatedReplicas"), count("replicas"))
        };
        // Until then the newest revision may be the old one: under Recreate, the next is made once the old Pods are gone.
        if updated == 0 && workload.is("apps", "Deployment") && !plan::typed::is_paused(workload) {
            return Ok(Current::Unknown("it has made none yet"));
        }
        Ok(match self.newest_hash(cluster, workload, label).await? {
            Some(hash) => Current::Labelled(label, hash),
            None if updated > 0 && updated >= all => Current::All,
            None => Current::Unknown("its rollout has not ended, and its revisions cannot be read"),
        })
    }

    /// `None` for a kind that keeps no history, and for an account that may not read it.
    async fn newest_hash(&mut self, cluster: &Cluster, workload: &Value, label: &str) -> Result<Option<String>> {
        let generation = &workload["metadata"]["generation"];
        if let Some((read_for, hash)) = &self.newest
            && read_for == generation
        {
            return Ok(hash.clone());
        }
        let Some(query) = history_query(workload)? else { return Ok(None) };
        let history = match cluster.read(&query).await {
            Err(error) if error.is(403) => Vec::new(),
            other => other.with_context(|| format!("{}: Failed to read its revisions", workload.id()))?,
        };
        let hash = Revision::label_of_newest(workload, history, label);
        self.newest = Some((generation.clone(), hash.clone()));
        Ok(hash)
    }
}
