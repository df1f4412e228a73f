//! Which of a node's Pods a drain removes, which it leaves, and which make it fail.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use manifest::Object;
use manifest::selector::Selector;
use serde_json::Value;

use crate::typed::Pod;

const DAEMON_SET_REFUSAL: &str = "cannot delete DaemonSet-managed Pods (set ignore_daemonsets to leave them)";
const LOCAL_STORAGE_REFUSAL: &str = "cannot delete Pods with local storage (set delete_emptydir_data to give it up)";
const UNMANAGED_REFUSAL: &str = "cannot delete Pods not managed by ReplicationController, ReplicaSet, Job, DaemonSet or \
                         StatefulSet (set force to remove them for good)";
/// Marks the copy of a static Pod, which only its kubelet can remove.
const MIRROR_ANNOTATION: &str = "kubernetes.io/config.mirror";

/// What a drain may do with the Pods that would otherwise stop it.
#[derive(Clone, Copy, Default)]
pub struct DrainPolicy {
    /// Remove Pods that have no controller, or whose DaemonSet is gone. Nothing will replace them.
    pub force: bool,
    /// Leave the Pods of DaemonSets, which would come straight back.
    pub ignore_daemonsets: bool,
    /// Remove Pods with an emptyDir volume, whose data is then lost.
    pub delete_emptydir_data: bool,
}

/// What a drain does with the Pods of a node.
#[derive(Default)]
pub struct DrainPlan {
    /// The Pods to evict or delete.
    pub to_remove: Vec<Value>,
    /// The names of the mirror Pods, which stay.
    pub mirrors: Vec<String>,
}

/// The namespaces and names of DaemonSets.
pub type DaemonSets = BTreeSet<(String, String)>;

/// The namespace and name of `pod`, such as `shop/web`.
pub fn full_name(pod: &Value) -> String {
    format!("{}/{}", pod.namespace(), pod.name())
}

/// The DaemonSets that `pods` name as their controllers.
pub fn daemon_sets_of(pods: &[Value]) -> Result<DaemonSets> {
    let mut daemon_sets = DaemonSets::new();
    for pod in pods {
        daemon_sets.extend(daemon_set_of(&Pod::parse(pod)?));
    }
    Ok(daemon_sets)
}

/// The namespace and name of the DaemonSet that controls `pod`.
fn daemon_set_of(pod: &Pod) -> Option<(String, String)> {
    let owner = pod.controller()?;
    // A custom kind of the same name is not listed among the DaemonSets, and would seem to be gone.
    let is_builtin = matches!(owner.api_version.split_once('/'), Some(("apps" | "extensions", _)));
    if owner.kind == "DaemonSet" && is_builtin { Some((pod.namespace.clone(), owner.name.clone())) } else { None }
}

impl DrainPolicy {
    /// Decides which of `pods` to remove, or fails and names every Pod that the policy refuses. `gone` are DaemonSets
    /// that no longer exist.
    pub fn plan(self, pods: Vec<Value>, gone: &DaemonSets) -> Result<DrainPlan> {
        let mut plan = DrainPlan::default();
        let mut refused = BTreeMap::<_, Vec<_>>::new();
        for object in pods {
            let pod = Pod::parse(&object)?;
            // The Pods of a DaemonSet that was just deleted are on their way out, and need no `force`.
            let is_orphan = daemon_set_of(&pod).is_some_and(|owner| gone.contains(&owner))
                && (self.force || !object.is_terminating());
            let controller = if is_orphan { None } else { pod.controller() };
            let mut refuse = |reason| refused.entry(reason).or_default().push(full_name(&object));
            if pod.annotations.contains_key(MIRROR_ANNOTATION) {
                plan.mirrors.push(full_name(&object));
            } else if pod.has_finished() {
                // As with kubectl, a finished Pod needs none of the policy's options.
                plan.to_remove.push(object);
            } else if controller.is_some_and(|owner| owner.kind == "DaemonSet") {
                if !self.ignore_daemonsets {
                    refuse(DAEMON_SET_REFUSAL);
                }
            } else {
                if pod.spec.as_ref().is_some_and(|spec| spec.has_empty_dir) && !self.delete_emptydir_data {
                    refuse(LOCAL_STORAGE_REFUSAL);
                }
                if controller.is_none() && !self.force {
                    refuse(UNMANAGED_REFUSAL);
                }
                plan.to_remove.push(object);
            }
        }
        let reasons: Vec<_> = refused.iter().map(|(reason, names)| format!("{reason}: {}.", names.join(","))).collect();
        ensure!(reasons.is_empty(), "Pod deletion errors: {}", reasons.join(" "));
        Ok(plan)
    }
}

/// The `pods` whose eviction the PodDisruptionBudget `budget` refuses, once the ones before them have used it up.
pub fn over_budget<'p>(budget: &Value, pods: &[&'p Value]) -> Result<Vec<&'p Value>> {
    // An empty selector covers the whole namespace, and a missing one nothing.
    if !budget["spec"]["selector"].is_object() {
        return Ok(Vec::new());
    }
    let selector = Selector::of_pods_of(budget)?;
    let mut charged = Vec::new();
    for &pod in pods {
        let is_covered = pod.namespace() == budget.namespace() && selector.as_ref().is_none_or(|own| own.matches(pod));
        if is_covered && is_healthy(&Pod::parse(pod)?) {
            charged.push(pod);
        }
    }
    let allowed = budget["status"]["disruptionsAllowed"].as_u64().unwrap_or(0);
    Ok(charged.into_iter().skip(allowed as usize).collect())
}

/// Whether `pod` counts as healthy for a PodDisruptionBudget. Only then is its eviction sure to be charged to it.
fn is_healthy(pod: &Pod) -> bool {
    pod.is_ready() && pod.phase() == "Running" && !pod.is_terminating()
}
