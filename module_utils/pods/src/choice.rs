//! Which of the Pods that match a selector stands for them all.

use std::cmp::Reverse;

use anyhow::{Context, Result};
use cluster::{Cluster, Collection, Query, Resource, Selectors};
use k8s_openapi::api::core::v1::Pod;
use manifest::selector::Selector;
use plan::typed::{self, each};

/// The Pod that `kubectl logs` would choose, except that one which is ending comes after those that are not.
pub async fn choose_pod(cluster: &Cluster, namespace: &str, selector: &Selector) -> Result<Pod> {
    let list = async {
        let query = Query::Matching(
            Collection::in_namespace(&Resource::pods(), namespace)?,
            Selectors::by_labels(Some(selector)),
        );
        cluster.read(&query).await?.iter().map(typed::pod).collect::<Result<Vec<_>>>()
    };
    let pods = list.await.with_context(|| format!("Failed to list the Pods in {namespace}"))?;
    let best = pods.into_iter().min_by_key(rank);
    best.with_context(|| format!("No pods in namespace {namespace} matched selector {}", selector.as_str()))
}

/// The least is the best.
fn rank(pod: &Pod) -> impl Ord + use<> {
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
