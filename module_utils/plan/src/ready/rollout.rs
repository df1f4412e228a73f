//! When a workload has rolled out, by the rules of `kubectl rollout status`.

use manifest::Object;
use serde_json::Value;

use super::conditions::{has_condition, is_observed, reason_and_message};
use super::deadline;
use super::verdict::Verdict;
use crate::typed::{self, DaemonSet, Deployment, Job, Pod, StatefulSet, Workload, each};

/// The server's default for `spec.replicas` and `spec.completions`.
pub const DEFAULT_COUNT: i32 = 1;

/// The verdict of a plain `wait`: the rollout has finished, or only a later task can set it going, as with a paused
/// Deployment.
pub fn rolled_out_or_held(object: &Value) -> Verdict {
    let verdict = rolled_out(object);
    if verdict == Verdict::Ready {
        return verdict;
    }
    workload_verdict(object, |workload| {
        let desired = workload.replicas().unwrap_or(DEFAULT_COUNT);
        match workload {
            Workload::Deployment(Deployment { paused: true, status, .. }) => {
                is_observed(object).and(|| at_least(status.available_replicas, desired, "replicas ready"))
            }
            Workload::StatefulSet(set) if set.is_on_delete => is_observed(object).and(|| pods_created(&set, desired)),
            _ => verdict,
        }
    })
}

/// Whether all replicas are updated and ready. A kind without a rollout is ready at once.
pub fn rolled_out(object: &Value) -> Verdict {
    if object.is("config.openshift.io", "ClusterOperator") {
        let has = |name, status| has_condition(object, name, status, None);
        return has("Available", "True").and(|| has("Progressing", "False")).and(|| has("Degraded", "False"));
    }
    workload_verdict(object, |workload| match workload {
        Workload::Deployment(found) => is_observed(object).and(|| deployment(&found, deadline::has_passed(object))),
        Workload::StatefulSet(found) => is_observed(object).and(|| stateful_set(&found)),
        Workload::DaemonSet(found) => is_observed(object).and(|| daemon_set(&found)),
        Workload::Job(found) => job(&found),
        Workload::Pod(found) => pod(&found),
        Workload::ReplicaSet(_) => Verdict::Ready,
    })
}

/// The verdict of a wait after scaling. As in [`rolled_out`], a kind without a rollout is ready at once.
pub fn scaled_to(object: &Value, replicas: i32) -> Verdict {
    let has_replicas = |ready, running| {
        is_observed(object).and(|| at_least(ready, replicas, "replicas ready")).and(|| at_most(running, replicas))
    };
    workload_verdict(object, |workload| match workload {
        Workload::Deployment(Deployment { status, .. }) => has_replicas(status.available_replicas, status.replicas),
        Workload::StatefulSet(set) if set.is_on_delete => is_observed(object).and(|| pods_created(&set, replicas)),
        Workload::StatefulSet(StatefulSet { status, .. }) => has_replicas(status.ready_replicas, Some(status.replicas)),
        _ => Verdict::Ready,
    })
}

/// The verdict of `check` on a workload. Any other kind is ready, and a workload that cannot be read has failed.
pub fn workload_verdict(object: &Value, check: impl FnOnce(Workload) -> Verdict) -> Verdict {
    match typed::workload(object) {
        Ok(Some(workload)) => check(workload),
        Ok(None) => Verdict::Ready,
        Err(error) => Verdict::Failed(error.to_string()),
    }
}

/// Ready once a status's `count` of `what` has reached `desired`.
pub fn at_least(count: Option<i32>, desired: i32, what: &str) -> Verdict {
    // A status leaves out a count that is 0.
    let count = count.unwrap_or(0);
    Verdict::waiting_if(count < desired, || format!("{count} of {desired} {what}"))
}

fn at_most(running: Option<i32>, desired: i32) -> Verdict {
    let extra = running.unwrap_or(0).saturating_sub(desired);
    Verdict::waiting_if(extra > 0, || format!("{extra} old replicas still running"))
}

fn deployment(deployment: &Deployment, is_past_deadline: bool) -> Verdict {
    let desired = deployment.replicas.unwrap_or(DEFAULT_COUNT);
    let status = &deployment.status;
    let verdict = at_least(status.available_replicas, desired, "replicas ready")
        .and(|| at_least(status.updated_replicas, desired, "replicas updated"))
        // Old replicas stay, and count as available, for as long as the new ones are not ready.
        .and(|| {
            let unready = status.unavailable_replicas.unwrap_or(0);
            Verdict::waiting_if(unready > 0, || format!("{unready} new replicas not ready"))
        })
        .and(|| at_most(status.replicas, desired));
    match verdict {
        Verdict::Waiting(state) if is_past_deadline => {
            Verdict::Failed(format!("{state}, and its progress deadline has passed (ProgressDeadlineExceeded)"))
        }
        verdict => verdict,
    }
}

/// Whether a StatefulSet has exactly `desired` Pods, ready or not. That is all that is asked under `OnDelete`: such a
/// set is looked after by hand, and its Pods may be unready until a later task has, say, unsealed them.
fn pods_created(set: &StatefulSet, desired: i32) -> Verdict {
    let existing = Some(set.status.replicas);
    at_least(existing, desired, "Pods created").and(|| at_most(existing, desired))
}

fn stateful_set(set: &StatefulSet) -> Verdict {
    let desired = set.replicas.unwrap_or(DEFAULT_COUNT);
    // The controller replaces none of the Pods under OnDelete, and none below the partition.
    let held_back = if set.is_on_delete { desired } else { set.partition };
    at_least(set.status.ready_replicas, desired, "replicas ready")
        .and(|| at_least(set.status.updated_replicas, desired.saturating_sub(held_back), "replicas updated"))
        .and(|| at_most(Some(set.status.replicas), desired))
}

fn daemon_set(set: &DaemonSet) -> Verdict {
    let desired = set.status.desired_number_scheduled;
    let to_update = if set.is_on_delete { 0 } else { desired };
    at_least(set.status.number_available, desired, "Pods ready")
        .and(|| at_least(set.status.updated_number_scheduled, to_update, "Pods updated"))
}

fn job(job: &Job) -> Verdict {
    let conditions = each(&job.status.conditions);
    let true_condition = |name: &str| conditions.iter().find(|found| found.type_ == name && found.status == "True");
    if let Some(failure) = true_condition("Failed") {
        return Verdict::Failed(format!("it failed: {}", explanation(&failure.reason, &failure.message)));
    }
    let completions = job.completions.unwrap_or(DEFAULT_COUNT);
    let succeeded = job.status.succeeded.unwrap_or(0);
    Verdict::waiting_if(true_condition("Complete").is_none(), || format!("{succeeded} of {completions} completions"))
}

fn pod(pod: &Pod) -> Verdict {
    let status = &pod.status;
    match pod.phase() {
        "Succeeded" => Verdict::Ready,
        "Failed" => {
            Verdict::Failed(format!("it failed {}", explanation(&status.reason, &status.message)).trim_end().into())
        }
        _ => Verdict::waiting_if(!pod.is_ready(), || {
            let ready = each(&status.container_statuses).iter().filter(|container| container.ready).count();
            format!("{ready} of {} containers ready", pod.main_containers().len())
        }),
    }
}

fn explanation(reason: &Option<String>, message: &Option<String>) -> String {
    reason_and_message(reason.as_deref().unwrap_or_default(), message.as_deref().unwrap_or_default())
}
