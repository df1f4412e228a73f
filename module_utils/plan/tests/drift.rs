//! What counts as drift, and what a repair makes of it.

use plan::IgnoredFields;
use plan::drift::compare;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

fn pod(container: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": {"containers": [container]}})
}

fn paths(desired: &Value, live: &Value, ignored: &IgnoredFields) -> Vec<String> {
    compare(desired, live, ignored).differences.into_iter().map(|difference| difference.path).collect()
}

#[test]
fn defaults_additions_and_the_servers_spelling_are_no_drift() {
    let desired = pod(json!({
        "name": "app", "stdin": false, "args": [], "imagePullPolicy": "", "command": null,
        "env": [{"name": "A", "value": ""}], "resources": {"limits": {"cpu": 0.5, "memory": "1024Mi"}, "requests": {}},
    }));
    let mut live = pod(json!({
        "name": "app", "imagePullPolicy": "Always",
        "env": [{"name": "B", "value": "1"}, {"name": "A"}], "resources": {"limits": {"cpu": "500m", "memory": "1Gi"}},
    }));
    live["metadata"]["labels"] = json!({"added": "1"});
    assert_eq!(paths(&desired, &live, &IgnoredFields::default()), [""; 0]);
}

#[test]
fn a_zero_value_that_means_something_is_compared() {
    let desired = pod(json!({
        "name": "app", "stdin": false, "securityContext": {"allowPrivilegeEscalation": false},
        "env": [{"name": "A", "value": ""}],
    }));
    let live = pod(json!({"name": "app", "stdin": true, "env": [{"name": "A", "value": "1"}]}));
    let expected = ["env[0].value", "securityContext.allowPrivilegeEscalation", "stdin"];
    assert_eq!(
        paths(&desired, &live, &IgnoredFields::default()),
        expected.map(|path| format!("spec.containers[0].{path}"))
    );
}

#[test]
fn a_repair_keeps_what_others_added_and_drops_the_other_member_of_a_union() {
    let desired = pod(json!({"name": "app", "env": [{"name": "A", "value": "1"}, {"name": "C", "value": "3"}]}));
    let live = pod(json!({"name": "app", "env": [{"name": "A", "valueFrom": {}}, {"name": "B", "value": "2"}]}));
    let env = json!([{"name": "A", "value": "1"}, {"name": "C", "value": "3"}, {"name": "B", "value": "2"}]);
    assert_eq!(
        compare(&desired, &live, &IgnoredFields::default()).repaired,
        Some(pod(json!({"name": "app", "env": env})))
    );
}

#[test]
fn an_ignored_field_keeps_its_live_value_in_the_repair_and_in_the_apply() {
    let desired = pod(json!({"name": "app", "image": "a", "workingDir": "/a"}));
    let live = pod(json!({"name": "app", "image": "b", "workingDir": "/b"}));
    let comparison = compare(&desired, &live, &IgnoredFields::parse(&["spec.containers[*].image".into()]).unwrap());
    let expected = pod(json!({"name": "app", "image": "b", "workingDir": "/a"}));
    assert_eq!(comparison.to_apply(&desired), expected);
    assert_eq!(comparison.repaired, Some(expected));
}

#[test]
fn what_a_controller_fills_in_is_neither_drift_nor_applied_away() {
    let secret = |value: &str| json!({"apiVersion": "v1", "kind": "Secret", "data": {"tls.crt": value}});
    let comparison = compare(&secret(""), &secret("Y2VydA=="), &IgnoredFields::default());
    assert!(comparison.differences.is_empty());
    assert_eq!(comparison.to_apply(&secret("")), secret("Y2VydA=="));
}

fn container() -> impl Strategy<Value = Value> {
    let variables = prop::collection::btree_map("[A-D]", "[1-3]", 0..4);
    (variables, prop::collection::vec("[x-z]", 0..3), any::<bool>()).prop_map(|(variables, args, stdin)| {
        let env: Vec<_> = variables.into_iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        json!({"name": "app", "env": env, "args": args, "stdin": stdin})
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_repaired_object_has_no_drift_and_has_lost_no_variable(desired in container(), live in container()) {
        let desired = pod(desired);
        let live = pod(live);
        let repaired = compare(&desired, &live, &IgnoredFields::default()).repaired.unwrap_or_else(|| live.clone());
        prop_assert!(paths(&desired, &repaired, &IgnoredFields::default()).is_empty());
        let variables = |pod: &Value| manifest::items(&pod["spec"]["containers"][0]["env"]).to_vec();
        for variable in variables(&live) {
            prop_assert!(variables(&repaired).iter().any(|kept| kept["name"] == variable["name"]));
        }
    }
}
