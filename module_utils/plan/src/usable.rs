//! When an object of any kind is really usable, by the rules of kstatus.

use manifest::{Object, items, text};
use serde_json::Value;

use crate::ready::{Verdict, at_least, condition, count, current, explain, in_state, rolled_out};

/// The verdict of `wait_ready`.
pub(crate) fn verdict(object: &Value) -> Verdict {
    let raised = |name| Some(condition(object, name)).filter(|found| found["status"] == "True");
    let is_current = |found: &&Value| current(object, found["observedGeneration"].as_i64()) == Verdict::Ready;
    Verdict::unless(object.is_terminating(), || "it is being deleted".into())
        .and(|| current(object, object["status"]["observedGeneration"].as_i64()))
        .and(|| match (raised("Stalled").filter(is_current), raised("Reconciling")) {
            (Some(stalled), _) => Verdict::Failed(format!("it has stalled: {}", explain(stalled))),
            (None, Some(busy)) => Verdict::Waiting(format!("it is reconciling: {}", explain(busy))),
            (None, None) => by_kind(object),
        })
}

fn by_kind(object: &Value) -> Verdict {
    let in_phase = |phases: &[&str]| {
        let phase = text(&object["status"]["phase"]);
        Verdict::unless(!phases.contains(&phase), || format!("it is {phase}, not {}", phases[0]))
    };
    let observed = || current(object, Some(count(object, "observedGeneration")));
    let is = |name| in_state(object, name, "True", None);
    match (object.group(), object.kind()) {
        ("", "PersistentVolumeClaim") => in_phase(&["Bound"]),
        ("", "PersistentVolume") => in_phase(&["Available", "Bound"]),
        ("", "Service") => {
            let unassigned = items(&object["status"]["loadBalancer"]["ingress"]).is_empty();
            Verdict::unless(object["spec"]["type"] == "LoadBalancer" && unassigned, || {
                "its load balancer has no address".into()
            })
        }
        ("apps", "ReplicaSet") | ("", "ReplicationController") => {
            let wanted = object["spec"]["replicas"].as_i64().unwrap_or(1);
            observed().and(|| at_least(count(object, "availableReplicas"), wanted, "replicas ready"))
        }
        ("policy", "PodDisruptionBudget") => observed(),
        ("apiextensions.k8s.io", "CustomResourceDefinition") => match condition(object, "NamesAccepted") {
            names if names["status"] == "False" => {
                Verdict::Failed(format!("its names are refused: {}", explain(names)))
            }
            _ => is("Established"),
        },
        ("apiregistration.k8s.io", "APIService") => is("Available"),
        ("", "Pod") => rolled_out(object),
        _ if condition(object, "Ready").is_null() => rolled_out(object),
        _ => is("Ready"),
    }
}
