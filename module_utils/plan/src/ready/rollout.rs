//! When a workload has rolled out, by the rules of `kubectl rollout status`.

use k8s_openapi::api::apps::v1::{DaemonSet, Deployment, StatefulSet};
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::Pod;
use manifest::Object;
use serde_json::Value;

use super::conditions::{has_condition, is_observed, reason_and_message};
use super::deadline;
use super::verdict::Verdict;
use crate::typed::{self, Workload, each};

/// The server's default for `spec.replicas` and `spec.completions`.
pub const DEFAULT_COUNT: i32 = 1;

/// The verdict of a plain `wait`. It does not wait for a rollout that only a later task can set going.
pub fn settled(object: &Value) -> Verdict {
    let verdict = rolled_out(object);
    if verdict == Verdict::Ready {
        return verdict;
    }
    judge_workload(object, |workload| {
        let wanted = workload.replicas().unwrap_or(DEFAULT_COUNT);
        match workload {
            Workload::Deployment(Deployment { spec: Some(spec), status, .. }) if spec.paused == Some(true) => {
                let available = status.and_then(|status| status.available_replicas);
                is_observed(object).and(|| at_least(available, wanted, "replicas ready"))
            }
            Workload::StatefulSet(set) if is_on_delete(&set) => is_observed(object).and(|| has_its_pods(set, wanted)),
            _ => verdict,
        }
    })
}

/// Whether all replicas are new and ready. A kind without a rollout is ready at once.
pub fn rolled_out(object: &Value) -> Verdict {
    if object.is("config.openshift.io", "ClusterOperator") {
        let is = |name, status| has_condition(object, name, status, None);
        return is("Available", "True").and(|| is("Progressing", "False")).and(|| is("Degraded", "False"));
    }
    judge_workload(object, |workload| match workload {
        Workload::Deployment(found) => is_observed(object).and(|| deployment(found, deadline::has_passed(object))),
        Workload::StatefulSet(found) => is_observed(object).and(|| stateful_set(found)),
        Workload::DaemonSet(found) => is_observed(object).and(|| daemon_set(found)),
        Workload::Job(found) => job(found),
        Workload::Pod(found) => pod(found),
        Workload::ReplicaSet(_) | Workload::ReplicationController(_) => Verdict::Ready,
    })
}

/// The verdict of a wait after scaling. As in [`rolled_out`], a kind without a rollout is ready at once.
pub fn scaled_to(object: &Value, replicas: i32) -> Verdict {
    judge_workload(object, |workload| {
        let (ready, running) = match workload {
            Workload::Deployment(Deployment { status, .. }) => {
                let status = status.unwrap_or_default();
                (status.available_replicas, status.replicas)
            }
            Workload::StatefulSet(set) if is_on_delete(&set) => {
                return is_observed(object).and(|| has_its_pods(set, replicas));
            }
            Workload::StatefulSet(StatefulSet { status, .. }) => {
                let status = status.unwrap_or_default();
                (status.ready_replicas, Some(status.replicas))
            }
            _ => return Verdict::Ready,
        };
        is_observed(object).and(|| at_least(ready, replicas, "replicas ready")).and(|| at_most(running, replicas))
    })
}

/// What `judge` finds of a workload. Any other kind is ready.
pub fn judge_workload(object: &Value, judge: impl FnOnce(Workload) -> Verdict) -> Verdict {
    match typed::workload(object) {
        Ok(Some(workload)) => judge(workload),
        Ok(None) => Verdict::Ready,
        Err(error) => Verdict::Failed(error.to_string()),
    }
}

/// A status leaves out a count that is 0.
pub fn at_least(have: Option<i32>, want: i32, what: &str) -> Verdict {
    let have = have.unwrap_or(0);
    Verdict::waiting_if(have < want, || format!("{have} of {want} {what}"))
}

fn at_most(have: Option<i32>, want: i32) -> Verdict {
    let extra = have.unwrap_or(0).saturating_sub(want);
    Verdict::waiting_if(extra > 0, || format!("{extra} old replicas still running"))
}

fn deployment(deployment: Deployment, is_overdue: bool) -> Verdict {
    let wanted = deployment.spec.and_then(|spec| spec.replicas).unwrap_or(DEFAULT_COUNT);
    let status = deployment.status.unwrap_or_default();
    let verdict = at_least(status.available_replicas, wanted, "replicas ready")
        .and(|| at_least(status.updated_replicas, wanted, "replicas updated"))
        // Old replicas stay, and count as available, for as long as the new ones are not ready.
        .and(|| {
            let unready = status.unavailable_replicas.unwrap_or(0);
            Verdict::waiting_if(unready > 0, || format!("{unready} new replicas not ready"))
        })
        .and(|| at_most(status.replicas, wanted));
    match verdict {
        Verdict::Waiting(state) if is_overdue => {
            Verdict::Failed(format!("{state}, and its progress deadline has passed (ProgressDeadlineExceeded)"))
        }
        verdict => verdict,
    }
}

fn is_on_delete(set: &StatefulSet) -> bool {
    let strategy = set.spec.as_ref().and_then(|spec| spec.update_strategy.as_ref()?.type_.as_deref());
    strategy == Some("OnDelete")
}

/// Such a set is looked after by hand, and its Pods may be unready until a later task has, say, unsealed them.
fn has_its_pods(set: StatefulSet, wanted: i32) -> Verdict {
    let existing = set.status.map(|status| status.replicas);
    at_least(existing, wanted, "Pods created").and(|| at_most(existing, wanted))
}

fn stateful_set(set: StatefulSet) -> Verdict {
    let is_on_delete = is_on_delete(&set);
    let (spec, status) = (set.spec.unwrap_or_default(), set.status.unwrap_or_default());
    let (strategy, wanted) = (spec.update_strategy.unwrap_or_default(), spec.replicas.unwrap_or(DEFAULT_COUNT));
    // The controller replaces none of the Pods under OnDelete, and none below the partition.
    let partition = strategy.rolling_update.and_then(|rolling| rolling.partition);
    let held_back = if is_on_delete { wanted } else { partition.unwrap_or(0) };
    at_least(status.ready_replicas, wanted, "replicas ready")
        .and(|| at_least(status.updated_replicas, wanted.saturating_sub(held_back), "replicas updated"))
        .and(|| at_most(Some(status.replicas), wanted))
}

fn daemon_set(set: DaemonSet) -> Verdict {
    let status = set.status.unwrap_or_default();
    let strategy = set.spec.and_then(|spec| spec.update_strategy?.type_);
    let wanted = status.desired_number_scheduled;
    let to_update = if strategy.as_deref() == Some("OnDelete") { 0 } else { wanted };
    at_least(status.number_available, wanted, "Pods ready")
        .and(|| at_least(status.updated_number_scheduled, to_update, "Pods updated"))
}

fn job(job: Job) -> Verdict {
    let status = job.status.unwrap_or_default();
    let raised =
        |name: &str| each(&status.conditions).iter().find(|found| found.type_ == name && found.status == "True");
    if let Some(failure) = raised("Failed") {
        return Verdict::Failed(format!("it failed: {}", why(&failure.reason, &failure.message)));
    }
    let completions = job.spec.and_then(|spec| spec.completions).unwrap_or(DEFAULT_COUNT);
    Verdict::waiting_if(raised("Complete").is_none(), || {
        format!("{} of {completions} completions", status.succeeded.unwrap_or(0))
    })
}

fn pod(pod: Pod) -> Verdict {
    let status = pod.status.unwrap_or_default();
    match status.phase.as_deref() {
        Some("Succeeded") => Verdict::Ready,
        Some("Failed") => {
            Verdict::Failed(format!("it failed {}", why(&status.reason, &status.message)).trim_end().into())
        }
        _ => {
            let is_ready =
                each(&status.conditions).iter().any(|found| found.type_ == "Ready" && found.status == "True");
            let ready = each(&status.container_statuses).iter().filter(|container| container.ready).count();
            let all = pod.spec.map_or(0, |spec| spec.containers.len());
            Verdict::waiting_if(!is_ready, || format!("{ready} of {all} containers ready"))
        }
    }
}

fn why(reason: &Option<String>, message: &Option<String>) -> String {
    reason_and_message(reason.as_deref().unwrap_or_default(), message.as_deref().unwrap_or_default())
}
