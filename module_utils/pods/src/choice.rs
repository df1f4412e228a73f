//! Which Pods a task is about, and which one of them is taken where it needs just one.

use std::cmp::Reverse;

use anyhow::{Error, Result, anyhow};
use cluster::{Cluster, Collection, Query, Resource, Selectors};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use manifest::selector::Selector;
use plan::pod_problem::PodProblem;
use plan::typed::{Pod, each};

use crate::owner::Owner;

/// How a task names its Pods.
pub enum PodChoice {
    /// The Pod of this name.
    Named(String),
    /// The Pods whose labels match a selector.
    Matching(PodSelector),
}

/// The Pods that a selector finds.
pub struct PodSelector {
    /// The selector that the Pods' labels match.
    pub selector: Selector,
    /// The object that the selector comes from, unless the task gave it. Only that object's own Pods count.
    pub owner: Option<Owner>,
}

impl PodChoice {
    /// The object whose Pods are meant, if the task names one that is no Pod.
    pub(crate) fn owner(&self) -> Option<&Owner> {
        match self {
            Self::Named(_) => None,
            Self::Matching(matching) => matching.owner.as_ref(),
        }
    }
}

impl PodSelector {
    /// The query for the Pods in `namespace` that match the selector, those of other owners included.
    pub(crate) fn query(&self, namespace: &str) -> Result<Query> {
        let collection = Collection::in_namespace(&Resource::pods(), namespace)?;
        Ok(Query::Matching(collection, Selectors::by_labels(Some(&self.selector))))
    }

    /// The error to report where [`Self::query`] has failed with `error`.
    pub(crate) fn list_error(&self, namespace: &str, error: Error) -> Error {
        self.with_owner(error.context(format!("Failed to list the Pods in {namespace}")))
    }

    /// The matching Pods in `namespace`, the best first. They are ranked as by `kubectl logs`, except that a
    /// terminating Pod comes after those that are not.
    pub(crate) async fn list(&self, cluster: &Cluster, namespace: &str) -> Result<Vec<Pod>> {
        let list = async {
            let mut pods = cluster.read(&self.query(namespace)?).await?;
            if let Some(owner) = &self.owner {
                pods = owner.own_pods(cluster, pods).await?;
            }
            pods.iter().map(Pod::parse).collect::<Result<Vec<_>>>()
        };
        let mut pods = list.await.map_err(|error| self.list_error(namespace, error))?;
        pods.sort_by_cached_key(rank);
        Ok(pods)
    }

    /// The matching Pod of the best rank.
    pub async fn best(&self, cluster: &Cluster, namespace: &str) -> Result<Pod> {
        let best = self.list(cluster, namespace).await?.into_iter().next();
        best.ok_or_else(|| self.no_pods_error(namespace))
    }

    /// The best of the matching Pods that are ready and not terminating.
    pub async fn ready(&self, cluster: &Cluster, namespace: &str) -> Result<Pod> {
        let mut pods = self.list(cluster, namespace).await?;
        if let Some(index) = pods.iter().position(|pod| pod.is_ready() && !pod.is_terminating()) {
            return Ok(pods.swap_remove(index));
        }
        let best = pods.first().ok_or_else(|| self.no_pods_error(namespace))?;
        let state = match PodProblem::from_pod(best) {
            Some(problem) => format!("is {}", problem.reason),
            None => "has ended, or is ending".into(),
        };
        let selector = self.selector.as_str();
        let error = anyhow!("No ready Pod in namespace {namespace} matches selector {selector}; {} {state}", best.name);
        Err(self.with_owner(error))
    }

    /// The error to report where no Pod matches.
    pub(crate) fn no_pods_error(&self, namespace: &str) -> Error {
        let none = format!("No pods in namespace {namespace} matched selector {}", self.selector.as_str());
        let has_foreign_pods = self.owner.as_ref().is_some_and(Owner::has_seen_foreign_pods);
        self.with_owner(if has_foreign_pods { anyhow!("{none}, except those of other owners") } else { anyhow!(none) })
    }

    /// `error`, with the name of the Pods' owner in front of it.
    pub(crate) fn with_owner(&self, error: Error) -> Error {
        match &self.owner {
            Some(owner) => error.context(owner.address.id()),
            None => error,
        }
    }
}

/// The sort key of a Pod among those that match. The fields are compared in their order, and the least is the best.
#[derive(Eq, Ord, PartialEq, PartialOrd)]
pub(crate) struct Rank {
    is_unscheduled: bool,
    is_pending: bool,
    has_unknown_phase: bool,
    is_terminating: bool,
    is_unready: bool,
    /// `None` sorts first, and a Pod that does not say since when it is ready is to come last.
    lacks_ready_time: bool,
    ready_since: Option<Time>,
    restarts: Reverse<i32>,
    created: Option<Time>,
}

/// The sort key of `pod`.
pub(crate) fn rank(pod: &Pod) -> Rank {
    let ready_since = match pod.condition("Ready") {
        Some(condition) if pod.is_ready() => condition.last_transition_time.clone(),
        _ => None,
    };
    let restarts = each(&pod.status.container_statuses).iter().map(|container| container.restart_count).max();
    Rank {
        is_unscheduled: !pod.is_scheduled(),
        is_pending: pod.phase() == "Pending",
        has_unknown_phase: pod.phase() == "Unknown",
        is_terminating: pod.is_terminating(),
        is_unready: !pod.is_ready(),
        lacks_ready_time: ready_since.is_none(),
        ready_since,
        restarts: Reverse(restarts.unwrap_or(0)),
        created: pod.creation_timestamp.clone(),
    }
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
            Pod::parse(&json!({"metadata": metadata, "spec": {"nodeName": node, "containers": []}, "status": status}))
        };
        let node = Some("node");
        let created = |when| json!({"creationTimestamp": year(when)});
        let best_first = [
            pod(created(2020), node, json!({"phase": "Running", "conditions": ready(2021)}))?,
            pod(created(2019), node, json!({"phase": "Running", "conditions": ready(2022)}))?,
            pod(created(2018), node, json!({"phase": "Running", "containerStatuses": restarted}))?,
            pod(created(2016), node, json!({"phase": "Failed"}))?,
            pod(created(2017), node, json!({"phase": "Running"}))?,
            pod(
                json!({"deletionTimestamp": year(2022)}),
                node,
                json!({"phase": "Running", "conditions": ready(2000)}),
            )?,
            pod(created(2015), node, json!({"phase": "Unknown"}))?,
            pod(created(2014), node, json!({"phase": "Pending"}))?,
            pod(created(2013), None, json!({"phase": "Pending"}))?,
        ];
        for (place, pair) in best_first.windows(2).enumerate() {
            assert!(rank(&pair[0]) < rank(&pair[1]), "at {place}");
        }
        Ok(())
    }
}
