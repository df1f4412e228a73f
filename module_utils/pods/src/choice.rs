//! Which Pods a task is about, and which one of them stands for them all.

use std::cmp::Reverse;

use anyhow::{Error, Result, anyhow};
use cluster::{Cluster, Collection, Query, Resource, Selectors};
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use manifest::selector::Selector;
use plan::pod_problem::PodProblem;
use plan::typed::{self, each};

use crate::owner::Owner;
use crate::pod;

/// How a task names its Pods.
pub enum Choice {
    /// One, by its name.
    Named(String),
    /// By their labels.
    Matching(Matching),
}

/// The Pods that a selector finds.
pub struct Matching {
    /// What their labels match.
    pub selector: Selector,
    /// The object whose selector that is, unless the task gave it. Only its own Pods count.
    pub owner: Option<Owner>,
}

impl Choice {
    /// The object whose Pods it means, if it names one that is no Pod.
    pub(crate) fn owner(&self) -> Option<&Owner> {
        match self {
            Self::Named(_) => None,
            Self::Matching(matching) => matching.owner.as_ref(),
        }
    }
}

impl Matching {
    /// What finds them in `namespace`, along with those of other owners.
    pub(crate) fn query(&self, namespace: &str) -> Result<Query> {
        let collection = Collection::in_namespace(&Resource::pods(), namespace)?;
        Ok(Query::Matching(collection, Selectors::by_labels(Some(&self.selector))))
    }

    /// The failure where that query ends in `error`.
    pub(crate) fn unlisted(&self, namespace: &str, error: Error) -> Error {
        self.about(error.context(format!("Failed to list the Pods in {namespace}")))
    }

    /// Those in `namespace`, the best first: as `kubectl logs` ranks them, except that one which is ending comes after
    /// those that are not.
    pub(crate) async fn list(&self, cluster: &Cluster, namespace: &str) -> Result<Vec<Pod>> {
        let list = async {
            let mut pods = cluster.read(&self.query(namespace)?).await?;
            if let Some(owner) = &self.owner {
                pods = owner.own_pods(cluster, pods).await?;
            }
            pods.iter().map(typed::pod).collect::<Result<Vec<_>>>()
        };
        let mut pods = list.await.map_err(|error| self.unlisted(namespace, error))?;
        pods.sort_by_cached_key(rank);
        Ok(pods)
    }

    /// The best one.
    pub async fn best(&self, cluster: &Cluster, namespace: &str) -> Result<Pod> {
        let best = self.list(cluster, namespace).await?.into_iter().next();
        best.ok_or_else(|| self.none_in(namespace))
    }

    /// The best of those that are ready and not ending.
    pub async fn ready(&self, cluster: &Cluster, namespace: &str) -> Result<Pod> {
        let pods = self.list(cluster, namespace).await?;
        if let Some(ready) = pods.iter().find(|pod| is_ready(pod) && pod.metadata.deletion_timestamp.is_none()) {
            return Ok(ready.clone());
        }
        let best = pods.first().ok_or_else(|| self.none_in(namespace))?;
        let state =
            PodProblem::of(best).map_or("has ended, or is ending".into(), |problem| format!("is {}", problem.reason));
        let (selector, name) = (self.selector.as_str(), pod::name(best));
        Err(self.about(anyhow!("No ready Pod in namespace {namespace} matches selector {selector}; {name} {state}")))
    }

    /// The failure where there is no Pod at all.
    pub(crate) fn none_in(&self, namespace: &str) -> Error {
        let none = format!("No pods in namespace {namespace} matched selector {}", self.selector.as_str());
        let has_strangers = self.owner.as_ref().is_some_and(Owner::has_met_strangers);
        self.about(if has_strangers { anyhow!("{none}, except those of other owners") } else { anyhow!(none) })
    }

    /// `error`, under the name of their owner.
    pub(crate) fn about(&self, error: Error) -> Error {
        match &self.owner {
            Some(owner) => error.context(owner.address.id()),
            None => error,
        }
    }
}

fn is_ready(pod: &Pod) -> bool {
    let mut conditions = pod.status.iter().flat_map(|status| each(&status.conditions));
    conditions.any(|found| found.type_ == "Ready" && found.status == "True")
}

/// What [`rank`] compares, in its order.
pub(crate) type Rank = (bool, u8, bool, bool, bool, Option<Time>, Reverse<i32>, Option<Time>);

/// The least is the best.
pub(crate) fn rank(pod: &Pod) -> Rank {
    let is_unscheduled = pod.spec.as_ref().is_none_or(|spec| spec.node_name.is_none());
    let status = pod.status.clone().unwrap_or_default();
    let phase = match status.phase.as_deref() {
        Some("Pending") => 2,
        Some("Unknown") => 1,
        _ => 0,
    };
    let is_ending = pod.metadata.deletion_timestamp.is_some();
    let ready = each(&status.conditions).iter().find(|found| found.type_ == "Ready" && found.status == "True");
    let ready_since = ready.and_then(|condition| condition.last_transition_time.clone());
    let restarts = each(&status.container_statuses).iter().map(|container| container.restart_count).max().unwrap_or(0);
    let created = pod.metadata.creation_timestamp.clone();
    (is_unscheduled, phase, is_ending, ready.is_none(), ready_since.is_none(), ready_since, Reverse(restarts), created)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn pods_are_ranked_as_kubectl_ranks_them() -> Result<()> {
        let year = |year: u32| format!("{year}-01-01T00:00:00Z");
        let ready = |since| json!([{"type": "Ready", "status": "True", "lastTransitionTime": year(since)}]);
        let restarted = json!([{"name": "a", "image": "", "imageID": "", "ready": false, "restartCount": 3}]);
        let pod = |metadata: Value, node: Option<&str>, status: Value| {
            typed::pod(&json!({"metadata": metadata, "spec": {"nodeName": node, "containers": []}, "status": status}))
        };
        let (node, made) = (Some("node"), |when| json!({"creationTimestamp": year(when)}));
        let best_first = [
            pod(made(2020), node, json!({"phase": "Running", "conditions": ready(2021)}))?,
            pod(made(2019), node, json!({"phase": "Running", "conditions": ready(2022)}))?,
            pod(made(2018), node, json!({"phase": "Running", "containerStatuses": restarted}))?,
            pod(made(2016), node, json!({"phase": "Failed"}))?,
            pod(made(2017), node, json!({"phase": "Running"}))?,
            pod(
                json!({"deletionTimestamp": year(2022)}),
                node,
                json!({"phase": "Running", "conditions": ready(2000)}),
            )?,
            pod(made(2015), node, json!({"phase": "Unknown"}))?,
            pod(made(2014), node, json!({"phase": "Pending"}))?,
            pod(made(2013), None, json!({"phase": "Pending"}))?,
        ];
        for (place, pair) in best_first.windows(2).enumerate() {
            assert!(rank(&pair[0]) < rank(&pair[1]), "at {place}");
        }
        Ok(())
    }
}
