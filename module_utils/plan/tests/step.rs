//! What each kind of update makes of a live object.

use manifest::LAST_APPLIED;
use plan::{MergeType, Step, Update, predict, step};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const PATCH: Update = Update::Patch(Vec::new());

fn object(api_version: &str, kind: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}, "spec": spec})
}

fn pod(spec: Value) -> Value {
    object("v1", "Pod", spec)
}

fn patched(api_version: &str, kind: &str, live: Value, desired: Value) -> Value {
    predict(&object(api_version, kind, desired), Some(&object(api_version, kind, live)), &PATCH)["spec"].take()
}

#[test]
fn ports_match_by_name_and_else_by_number_and_protocol() {
    let http = json!({"name": "http", "port": 80, "targetPort": 80, "protocol": "TCP", "nodePort": 30080});
    let udp = json!({"name": "udp", "port": 80, "protocol": "UDP"});
    for (live, desired, expected) in [
        (json!([http]), json!([{"port": 80}]), json!([http])),
        (json!([http]), json!([udp]), json!([udp, http])),
        (
            json!([http]),
            json!([{"name": "http", "port": 81}]),
            json!([{"name": "http", "port": 81, "protocol": "TCP", "nodePort": 30080}]),
        ),
        (json!([{"port": 80, "targetPort": 9}]), json!([{"port": 81}]), json!([{"port": 81, "targetPort": 9}])),
        (
            json!([{"name": "old", "port": 80}]),
            json!([{"name": "new", "port": 80}]),
            json!([{"name": "new", "port": 80}]),
        ),
    ] {
        assert_eq!(patched("v1", "Service", json!({"ports": live}), json!({"ports": desired}))["ports"], expected);
    }
}

#[test]
fn switching_a_union_member_drops_the_old_one() {
    let spec = |source: &str, value: &str, probe: &str| {
        let container =
            json!({"name": "c", "env": [{"name": "E", value: "x"}], "livenessProbe": {probe: {}, "periodSeconds": 1}});
        json!({"volumes": [{"name": "v", source: {}}], "containers": [container]})
    };
    let new = spec("secret", "valueFrom", "exec");
    assert_eq!(patched("v1", "Pod", spec("emptyDir", "value", "httpGet"), new.clone()), new);
    let rolling = json!({"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1}}});
    let recreate = json!({"strategy": {"type": "Recreate"}});
    assert_eq!(patched("apps/v1", "Deployment", rolling.clone(), recreate.clone()), recreate);
    assert_eq!(
        patched("apps/v1", "Deployment", rolling.clone(), json!({"strategy": {"type": "RollingUpdate"}})),
        rolling
    );
}

#[test]
fn only_built_in_kinds_merge_lists_by_key() {
    let live = json!({"containers": [{"name": "a"}]});
    let desired = json!({"containers": [{"name": "b"}]});
    assert_eq!(
        patched("v1", "Pod", live.clone(), desired.clone()),
        json!({"containers": [{"name": "b"}, {"name": "a"}]})
    );
    assert_eq!(patched("x.io/v1", "Pod", live.clone(), desired.clone()), desired);
    assert_eq!(
        predict(&pod(desired.clone()), Some(&pod(live)), &Update::Patch(vec![MergeType::Merge]))["spec"],
        desired
    );
}

#[test]
fn a_null_in_a_new_object_leaves_nothing_for_a_second_run() {
    let custom = object("x.io/v1", "Widget", json!({"a": null, "b": {"c": null}, "d": [null]}));
    for desired in [config_map(json!({"a": null, "b": "1"})), custom] {
        for update in [PATCH, Update::Apply] {
            let Step::Create(new) = step(&desired, None, &update) else { panic!("no creation") };
            assert!(new["data"].get("a").is_none() && new["spec"].get("a").is_none());
            assert_eq!(step(&desired, Some(&new), &update), Step::Keep);
        }
    }
}

#[test]
fn a_directive_is_left_to_the_server() {
    let desired = pod(json!({"containers": [{"name": "a", "$patch": "delete"}]}));
    let Step::Patch(patches) = step(&desired, Some(&pod(json!({}))), &PATCH) else { panic!("no patch") };
    assert_eq!((patches[0].merge_type, &patches[0].body), (MergeType::Strategic, &desired));
}

fn config_map(data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "namespace": "n"}, "data": data})
}

#[test]
fn the_annotation_is_written_as_kubernetes_core_writes_it() {
    assert_eq!(
        predict(&config_map(json!({"b": "ü"})), None, &Update::Apply)["metadata"]["annotations"][LAST_APPLIED],
        r#"{"apiVersion":"v1","data":{"b":"\u00fc"},"kind":"ConfigMap","metadata":{"name":"a","namespace":"n"}}"#
    );
}

#[test]
fn kubectls_spelling_of_the_same_record_is_no_change() {
    let desired = config_map(json!({"b": "ü"}));
    let mut live = desired.clone();
    live["metadata"]["annotations"] = json!({});
    live["metadata"]["annotations"][LAST_APPLIED] = format!("{live}\n").into();
    assert_eq!(step(&desired, Some(&live), &Update::Apply), Step::Keep);
}

#[test]
fn an_object_too_large_for_the_annotation_still_loses_dropped_keys() {
    let large = "x".repeat(300_000);
    let live = predict(&config_map(json!({"big": large, "dropped": "1"})), None, &Update::Apply);
    assert!(live["metadata"].to_string().len() < 1000);
    assert_eq!(predict(&config_map(json!({"big": large})), Some(&live), &Update::Apply)["data"], json!({"big": large}));
}

fn any_pod() -> impl Strategy<Value = Value> {
    let env = prop::collection::vec(("[A-D]", "[0-2]"), 0..4);
    let container = ("[a-c]", "[x-z]", env).prop_map(|(name, image, env)| {
        let env: Vec<_> = env.into_iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        json!({"name": name, "image": image, "env": env})
    });
    (prop::collection::vec(container, 0..3), prop::collection::btree_map("[k-m]", "[0-2]", 0..3))
        .prop_map(|(containers, selector)| pod(json!({"containers": containers, "nodeSelector": selector})))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_second_run_writes_nothing(live in any_pod(), desired in any_pod(), apply: bool) {
        let update = if apply { Update::Apply } else { PATCH };
        let after = predict(&desired, Some(&live), &update);
        prop_assert_eq!(step(&desired, Some(&after), &update), Step::Keep);
    }

    #[test]
    fn an_apply_that_drops_a_map_or_a_list_keeps_what_a_patch_has_added(ours in any_pod()) {
        let addition = pod(json!({"nodeSelector": {"theirs": "1"}, "containers": [{"name": "theirs"}]}));
        let live = predict(&addition, Some(&predict(&ours, None, &Update::Apply)), &PATCH);
        prop_assert_eq!(&predict(&pod(json!({})), Some(&live), &Update::Apply)["spec"], &addition["spec"]);
    }

    #[test]
    fn apply_leaves_no_trace_of_an_earlier_apply(old in any_pod(), new in any_pod()) {
        let live = predict(&old, None, &Update::Apply);
        prop_assert_eq!(predict(&new, Some(&live), &Update::Apply), predict(&new, None, &Update::Apply));
    }
}
