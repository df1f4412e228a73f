//! When an object of any kind is really usable, by the rules of kstatus.

use manifest::{Object, items, text};
use serde_json::Value;

use super::conditions::{condition, explain, has_condition, is_current, is_observed, observed_generation};
use super::rollout::{DEFAULT_COUNT, at_least, rolled_out, workload_verdict};
use super::verdict::Verdict;
use crate::typed::Workload;

/// The verdict of a wait until the object is usable.
pub fn verdict(object: &Value) -> Verdict {
    Verdict::waiting_if(object.is_terminating(), || "it is being deleted".into())
        .and(|| is_current(object, observed_generation(&object["status"])))
        .and(|| by_standard_conditions(object))
        .and(|| by_kind(object))
}

/// The verdict of `Stalled` and `Reconciling`, by which any controller may say that it has given up or is still at
/// work.
fn by_standard_conditions(object: &Value) -> Verdict {
    let stalled = condition(object, "Stalled");
    let reconciling = condition(object, "Reconciling");
    if stalled["status"] == "True" && is_current(object, observed_generation(stalled)) == Verdict::Ready {
        return Verdict::Failed(format!("it has stalled: {}", explain(stalled)));
    }
    Verdict::waiting_if(reconciling["status"] == "True", || format!("it is reconciling: {}", explain(reconciling)))
}

/// The verdict of the rules for the object's kind, or else of its condition `Ready`.
fn by_kind(object: &Value) -> Verdict {
    let in_phase = |phases: &[&str]| {
        let phase = text(&object["status"]["phase"]);
        Verdict::waiting_if(!phases.contains(&phase), || format!("it is {phase}, not {}", phases[0]))
    };
    let is_true = |name| has_condition(object, name, "True", None);
    match (object.group(), object.kind()) {
        ("", "PersistentVolumeClaim") => in_phase(&["Bound"]),
        ("", "PersistentVolume") => in_phase(&["Available", "Bound"]),
        ("", "Service") => {
            let unassigned = items(&object["status"]["loadBalancer"]["ingress"]).is_empty();
            Verdict::waiting_if(object["spec"]["type"] == "LoadBalancer" && unassigned, || {
                "its load balancer has no address".into()
            })
        }
        ("apps", "ReplicaSet") | ("", "ReplicationController") => {
            is_observed(object).and(|| workload_verdict(object, replicas_available))
        }
        ("policy", "PodDisruptionBudget") => is_observed(object),
        ("apiextensions.k8s.io", "CustomResourceDefinition") => {
            let names = condition(object, "NamesAccepted");
            if names["status"] == "False" {
                return Verdict::Failed(format!("its names are refused: {}", explain(names)));
            }
            is_true("Established")
        }
        ("apiregistration.k8s.io", "APIService") => is_true("Available"),
        // A Pod that has succeeded has done its job, although it is no longer `Ready`.
        ("", "Pod") => rolled_out(object),
        _ if condition(object, "Ready").is_null() => rolled_out(object),
        _ => is_true("Ready"),
    }
}

fn replicas_available(workload: Workload) -> Verdict {
    let Workload::ReplicaSet(set) = workload else { return Verdict::Ready };
    at_least(set.available_replicas, set.replicas.unwrap_or(DEFAULT_COUNT), "replicas ready")
}
