//! What each way of updating does to the fields that are left to others.

use manifest::{LAST_APPLIED, Object};
use plan::{Applier, Desired, IgnoredFields, MergeType, Step, Update, predict, step};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

fn ignoring(paths: &[&str]) -> anyhow::Result<IgnoredFields> {
    IgnoredFields::parse(&paths.iter().map(ToString::to_string).collect::<Vec<_>>())
}

fn deployment(replicas: Option<u32>, containers: &[(&str, &str)]) -> Value {
    let containers: Vec<_> = containers.iter().map(|(name, image)| json!({"name": name, "image": image})).collect();
    let mut object = json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"},
        "spec": {"template": {"spec": {"containers": containers}}},
    });
    if let Some(replicas) = replicas {
        object["spec"]["replicas"] = replicas.into();
    }
    object
}

fn client_side_updates() -> [Update; 4] {
    [Update::default(), Update::Patch(vec![MergeType::Merge]), Update::Apply, Update::Replace]
}

#[test]
fn an_item_keeps_its_own_value_wherever_it_stands_and_a_new_one_is_written_whole() -> anyhow::Result<()> {
    let ignored = &ignoring(&["spec.template.spec.containers[*].image"])?;
    for kind in ["Deployment", "Rollout"] {
        let mut definition = deployment(None, &[("new", "new:1"), ("app", "app:1")]);
        let mut live = deployment(None, &[("app", "app:7")]);
        definition["kind"] = kind.into();
        live["kind"] = kind.into();
        for update in client_side_updates() {
            let after = predict(Desired { definition: &definition, ignored }, Some(&live), &update);
            assert_eq!(after["spec"], deployment(None, &[("new", "new:1"), ("app", "app:7")])["spec"], "{update:?}");
        }
    }
    Ok(())
}

#[test]
fn the_record_of_an_apply_lacks_the_ignored_field() -> anyhow::Result<()> {
    let desired = Desired { definition: &deployment(Some(2), &[]), ignored: &ignoring(&["spec.replicas"])? };
    let created = predict(desired, None, &Update::Apply);
    assert_eq!(created["spec"]["replicas"], 2);
    assert!(!created["metadata"]["annotations"][LAST_APPLIED].to_string().contains("replicas"));
    Ok(())
}

#[test]
fn a_server_side_apply_repeats_only_what_it_would_otherwise_remove() -> anyhow::Result<()> {
    let desired = Desired { definition: &deployment(Some(2), &[]), ignored: &ignoring(&["spec.replicas"])? };
    let update = Update::ServerSideApply(Applier { manager: "play".into(), force: true });
    let replicas = json!({"f:spec": {"f:replicas": {}}});
    for (manager, operation, fields, expected) in [
        ("play", "Apply", &replicas, json!(5)),
        ("ferrokube", "Update", &replicas, json!(5)),
        ("autoscaler", "Update", &replicas, Value::Null),
        ("operator", "Apply", &json!({"f:spec": {}}), json!(5)),
    ] {
        let mut live = deployment(Some(5), &[]);
        live.set_meta("managedFields", json!([{"manager": manager, "operation": operation, "fieldsV1": fields}]));
        let Step::ServerSideApply(applied, _) = step(desired, Some(&live), &update) else { panic!("no apply") };
        assert_eq!(applied["spec"]["replicas"], expected, "{manager}");
    }
    Ok(())
}

#[test]
fn a_slip_in_a_path_is_refused_and_a_path_for_another_kind_is_not() -> anyhow::Result<()> {
    let check = |path| ignoring(&[path])?.check_spelling(&deployment(Some(2), &[("app", "a")]));
    for path in ["spec.replicas", "spec.paused", "data.key", "webhooks[*].clientConfig", "metadata.labels.a"] {
        check(path)?;
    }
    for (path, expected) in [
        ("spec.replica", "did you mean replicas?"),
        ("spec.template.spec.containers[0].imag", "did you mean image?"),
        ("spec.template.spec.containers.image", "put an index or [*] before it"),
        ("metadata", "covers what names the object"),
        ("*", "covers what names the object"),
    ] {
        assert!(check(path).is_err_and(|error| error.to_string().contains(expected)), "{path}");
    }
    Ok(())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_update_changes_an_ignored_field_and_no_change_to_one_calls_for_an_update(
        counts in prop::array::uniform4(prop::option::of(0..4_u32)),
        image in "[ab]",
    ) {
        let [first, scaled, second, scaled_again] = counts;
        let ignored = &ignoring(&["spec.replicas"]).unwrap();
        let scale = |mut object: Value, count: Option<u32>| {
            object.remove_at(&["spec", "replicas"]);
            object.mapping_at(&["spec"]).extend(count.map(|count| ("replicas".into(), count.into())));
            object
        };
        for update in client_side_updates() {
            // The object was made before its task ignored anything.
            let live = scale(predict(&deployment(first, &[("app", "a")]), None, &update), scaled);
            let desired = Desired { definition: &deployment(second, &[("app", &image)]), ignored };
            let after = predict(desired, Some(&live), &update);
            prop_assert_eq!(&after["spec"], &deployment(scaled, &[("app", &image)])["spec"]);
            if !matches!(update, Update::Replace) {
                prop_assert_eq!(step(desired, Some(&scale(after, scaled_again)), &update), Step::Keep);
            }
        }
    }
}
