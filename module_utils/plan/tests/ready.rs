//! When each kind counts as ready.

use plan::ready::{Condition, Goal, Verdict, rolled_out};
use serde_json::{Value, json};

fn object(api_version: &str, kind: &str, spec: Value, status: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"generation": 2}, "spec": spec, "status": status})
}

fn meets(object: &Value, wanted: &Condition) -> Verdict {
    Goal { condition: Some(wanted.clone()), ..Goal::default() }.verdict(object)
}

fn waiting(state: &str) -> Verdict {
    Verdict::Waiting(state.into())
}

#[test]
fn a_deployment_is_ready_when_only_new_ready_replicas_run() {
    for (observed, total, updated, available, expected) in [
        (1, 2, 2, 2, waiting("its controller has not seen the latest change")),
        (2, 2, 2, 0, waiting("0 of 2 replicas ready")),
        (2, 3, 1, 2, waiting("1 of 2 replicas updated")),
        (2, 3, 2, 2, waiting("1 old replicas still running")),
        (2, 2, 2, 2, Verdict::Ready),
    ] {
        let status = json!({"observedGeneration": observed, "replicas": total, "updatedReplicas": updated, "availableReplicas": available});
        assert_eq!(rolled_out(&object("apps/v1", "Deployment", json!({"replicas": 2}), status)), expected);
    }
}

#[test]
fn a_passed_progress_deadline_counts_only_for_the_current_generation() {
    let verdict = |observed: i64| {
        let status = json!({"observedGeneration": observed, "conditions": [{"type": "Progressing", "reason": "ProgressDeadlineExceeded"}]});
        rolled_out(&object("apps/v1", "Deployment", json!({"replicas": 1}), status))
    };
    assert!(matches!((verdict(1), verdict(2)), (Verdict::Waiting(_), Verdict::Failed(_))));
}

#[test]
fn a_deadline_that_passed_before_the_last_change_does_not_count() {
    let overdue = |passed: &str, changed: &str| {
        let progress = json!({"type": "Progressing", "reason": "ProgressDeadlineExceeded", "lastUpdateTime": passed});
        let status = json!({"observedGeneration": 2, "conditions": [progress]});
        let mut deployment = object("apps/v1", "Deployment", json!({"replicas": 1}), status);
        deployment["metadata"]["managedFields"] = json!([
            {"time": changed, "fieldsV1": {"f:spec": {}}},
            {"time": "2030-01-01T00:00:00Z", "fieldsV1": {"f:status": {}}},
        ]);
        deployment
    };
    let [first, second, third] = [1, 2, 3].map(|second| format!("2020-01-01T00:00:0{second}Z"));
    let goal = Goal::default();
    let under_way = waiting("0 of 1 replicas ready");
    assert_eq!(goal.verdict(&overdue(&second, &third)), under_way);
    assert_eq!(goal.verdict(&overdue(&second, &second)), under_way);
    let stuck = overdue(&second, &first);
    assert!(matches!(goal.verdict(&stuck), Verdict::Failed(_)));
    assert_eq!(goal.verdict_since(&stuck, &stuck), under_way);
    assert!(matches!(goal.verdict_since(&stuck, &overdue(&third, &first)), Verdict::Failed(_)));
}

#[test]
fn old_replicas_are_not_blamed_while_new_ones_are_unready() {
    let status = json!({"observedGeneration": 2, "replicas": 2, "updatedReplicas": 1, "availableReplicas": 1, "unavailableReplicas": 1});
    assert_eq!(rolled_out(&object("apps/v1", "Deployment", json!({}), status)), waiting("1 new replicas not ready"));
}

#[test]
fn only_a_plain_wait_ends_for_a_rollout_that_is_held_back() {
    let paused = |available: i32| {
        let status = json!({"observedGeneration": 2, "replicas": 1, "availableReplicas": available});
        object("apps/v1", "Deployment", json!({"paused": true}), status)
    };
    let on_delete = |existing: i32| {
        let status = json!({"observedGeneration": 2, "replicas": existing});
        object("apps/v1", "StatefulSet", json!({"updateStrategy": {"type": "OnDelete"}}), status)
    };
    let plain = Goal::default();
    let usable = Goal { usable: true, ..Goal::default() };
    assert_eq!(plain.verdict(&paused(1)), Verdict::Ready);
    assert_eq!(plain.verdict(&on_delete(1)), Verdict::Ready);
    assert_eq!(plain.verdict(&paused(0)), waiting("0 of 1 replicas ready"));
    assert_eq!(plain.verdict(&on_delete(0)), waiting("0 of 1 Pods created"));
    assert_eq!(usable.verdict(&paused(1)), waiting("0 of 1 replicas updated"));
    assert_eq!(usable.verdict(&on_delete(1)), waiting("0 of 1 replicas ready"));
}

#[test]
fn a_partition_holds_replicas_back() {
    let verdict = |partition: i64| {
        let spec = json!({"replicas": 3, "updateStrategy": {"rollingUpdate": {"partition": partition}}});
        rolled_out(&object(
            "apps/v1",
            "StatefulSet",
            spec,
            json!({"observedGeneration": 2, "readyReplicas": 3, "updatedReplicas": 1}),
        ))
    };
    assert_eq!((verdict(2), verdict(1)), (Verdict::Ready, waiting("1 of 2 replicas updated")));
}

#[test]
fn a_condition_of_an_older_generation_does_not_count() {
    let wanted = Condition { name: "ready".into(), status: "True".into(), reason: None };
    let verdict = |observed: i64| {
        let status = json!({"conditions": [{"type": "Ready", "status": "True", "observedGeneration": observed}]});
        meets(&object("x.io/v1", "Widget", json!({}), status), &wanted)
    };
    assert!(matches!((verdict(1), verdict(2)), (Verdict::Waiting(_), Verdict::Ready)));
    assert_eq!(verdict(0), Verdict::Ready, "0 names no generation");
}

#[test]
fn a_failed_job_ends_every_wait_but_one_for_its_failure() {
    let job = object(
        "batch/v1",
        "Job",
        json!({}),
        json!({"conditions": [{"type": "Failed", "status": "True", "reason": "Deadline"}]}),
    );
    let until = |name: &str| meets(&job, &Condition { name: name.into(), status: "True".into(), reason: None });
    assert_eq!(until("Complete"), Verdict::Failed("it failed: Deadline".into()));
    assert_eq!(until("Failed"), Verdict::Ready);
}

#[test]
fn usable_follows_kstatus() {
    let conditions =
        |name: &str, status: &str| json!({"conditions": [{"type": name, "status": status, "reason": "Why"}]});
    for (api_version, kind, status, expected) in [
        ("v1", "PersistentVolumeClaim", json!({"phase": "Pending"}), waiting("it is Pending, not Bound")),
        ("v1", "Service", json!({}), waiting("its load balancer has no address")),
        ("v1", "ConfigMap", json!(null), Verdict::Ready),
        ("x.io/v1", "Widget", conditions("Ready", "False"), waiting("condition Ready is False: Why")),
        ("x.io/v1", "Widget", conditions("Reconciling", "True"), waiting("it is reconciling: Why")),
        ("x.io/v1", "Widget", conditions("Stalled", "True"), Verdict::Failed("it has stalled: Why".into())),
        (
            "x.io/v1",
            "Widget",
            json!({"observedGeneration": 1}),
            waiting("its controller has not seen the latest change"),
        ),
        ("x.io/v1", "Widget", conditions("Ready", "True"), Verdict::Ready),
    ] {
        let usable = Goal { usable: true, ..Goal::default() };
        assert_eq!(usable.verdict(&object(api_version, kind, json!({"type": "LoadBalancer"}), status)), expected);
    }
}

#[test]
fn a_deployment_config_counts_its_replicas_as_a_deployment_does() {
    let spec = json!({"replicas": 2, "selector": {"app": "web"}, "strategy": {"type": "Rolling"}, "triggers": []});
    let status = json!({"observedGeneration": 2, "latestVersion": 1, "availableReplicas": 1});
    let config = object("apps.openshift.io/v1", "DeploymentConfig", spec, status);
    assert_eq!(rolled_out(&config), waiting("1 of 2 replicas ready"));
}

#[test]
fn a_workload_that_cannot_be_read_is_never_ready_and_is_not_quoted() {
    let odd = object("apps/v1", "Deployment", json!({"replicas": "hunter2"}), json!({}));
    assert_eq!(rolled_out(&odd), Verdict::Failed("the server's answer is not a valid Deployment".into()));
}
