//! `ignore_changes` and `ignore_fields`. The case `ignored` in tests/terraform has the states of the real providers.

use serde_json::{Value, json};
use terraform::{Conversion, Inputs, convert, convert_text};

use crate::missing::{missing_references, with_values};
use crate::state::{state, with_state};
use crate::{config_map_entry, config_map_with, converted, failure, folder, resource};

fn ignoring(fields: &str) -> String {
    format!("\nlifecycle {{ ignore_changes = {fields} }}")
}

/// The Secret `db`, with a user and a placeholder for its password, that ignores `fields`.
fn secret(fields: &str) -> String {
    resource("secret", "db", &format!("data = {{ user = \"app\", password = \"placeholder\" }}{}", ignoring(fields)))
}

/// A resource of the type `kind`, called `a`, that ignores `fields`. In `body`, `; ` stands for a line break.
fn block(kind: &str, body: &str, fields: &str) -> String {
    format!("resource \"{kind}\" \"a\" {{\n{}{}\n}}\n", body.replace("; ", "\n"), ignoring(fields))
}

fn from_state(main: &str, resources: Value) -> Conversion {
    with_state(main, state(resources), json!({})).unwrap_or_else(|error| panic!("{error}"))
}

fn data(conversion: &Conversion) -> &Value {
    &conversion.resources[0].object["data"]
}

#[test]
fn every_form_takes_the_field_from_the_state_or_names_it() {
    let stored = json!({"kubernetes_secret.db": {"data": {"user": "app", "password": "real"}}});
    let both = ["kubernetes_secret.db.data.password", "kubernetes_secret.db.data.user"];
    for (fields, missing) in [
        ("[data]", &both[..]),
        ("[\"data\"]", &both),
        ("all", &both),
        ("[\"*\"]", &both),
        ("[type, data[\"password\"]]", &both[..1]),
        ("[data.password]", &both[..1]),
    ] {
        let conversion = from_state(&secret(fields), stored.clone());
        assert_eq!(data(&conversion), &json!({"user": "YXBw", "password": "cmVhbA=="}), "{fields}");
        assert_eq!(conversion.warnings, [""; 0]);
        assert_eq!(missing_references(&secret(fields)), missing);
        let message = with_state(&secret(fields), state(json!({})), json!({})).unwrap_err();
        assert!(message.contains("is under ignore_changes") && !message.contains("placeholder"), "{message}");
    }
    assert!(failure(&secret("[data[*]]")).ends_with("ignore_changes takes references, or all"));
}

#[test]
fn values_give_the_field_or_leave_it_out() {
    let given = |password| {
        let inputs = with_values(json!({"kubernetes_secret.db.data.password": password}));
        data(&converted(&secret("[data[\"password\"]]"), &inputs)).clone()
    };
    assert_eq!(given(json!("real")), json!({"user": "YXBw", "password": "cmVhbA=="}));
    assert_eq!(given(json!(null)), json!({"user": "YXBw"}));
    for values in [
        json!({"kubernetes_secret.db.data": {"password": "real"}}),
        json!({"kubernetes_secret.db.data.password": "real", "kubernetes_secret.db.data.user": null}),
    ] {
        assert_eq!(data(&converted(&secret("all"), &with_values(values))), &json!({"password": "cmVhbA=="}));
    }
}

#[test]
fn a_key_that_others_removed_stays_away_and_one_that_is_not_ignored_is_the_configurations() {
    let stored = json!({"kubernetes_secret.db": {"data": {"user": "other"}}});
    assert_eq!(data(&from_state(&secret("[data[\"password\"]]"), stored)), &json!({"user": "YXBw"}));
}

#[test]
fn what_the_configuration_does_not_set_needs_no_value() {
    for fields in ["all", "[metadata]", "[metadata[0].annotations[\"a\"], data, immutable]"] {
        let text = resource("config_map", "a", &format!("data = {{}}{}", ignoring(fields)));
        let result = &converted(&text, &Inputs::default()).resources[0];
        assert_eq!(result.object["metadata"], json!({"name": "a", "namespace": "default"}), "{fields}");
        assert!(!result.is_sensitive);
    }
}

#[test]
fn a_default_of_the_provider_resets_nothing() {
    let text = resource("service_account", "a", &ignoring("[automount_service_account_token]"));
    let mounts = |conversion: Conversion| conversion.resources[0].object["automountServiceAccountToken"].clone();
    assert_eq!(mounts(converted(&text, &Inputs::default())), Value::Null);
    let stored = json!({"kubernetes_service_account.a": {"automount_service_account_token": false}});
    assert_eq!(mounts(from_state(&text, stored)), false);
}

#[test]
fn an_ignored_name_is_that_of_the_state() {
    let stored = json!({"kubernetes_namespace.new": {"metadata": [{"name": "old"}]}});
    for fields in ["all", "[metadata]", "[metadata.0.name]"] {
        let conversion = from_state(&resource("namespace", "new", &ignoring(fields)), stored.clone());
        assert_eq!(conversion.resources[0].object["metadata"]["name"], "old");
    }
    assert_eq!(missing_references(&resource("namespace", "new", &ignoring("[metadata.0.name]"))).len(), 1);
}

#[test]
fn an_ignored_block_is_taken_whole() {
    let body = "metadata { name = \"a\" }; spec {; type = \"NodePort\"; port { port = 80 }; }";
    let ports = json!([{"port": 443, "name": "tls", "node_port": 0}, {"port": 80, "name": "", "old_field": ""}]);
    let stored = json!({"kubernetes_service.a": {"spec": [{"type": "ClusterIP", "port": ports}]}});
    let both = json!([{"port": 443, "name": "tls"}, {"port": 80}]);
    for (fields, reference, spec) in [
        ("[spec]", "spec", json!({"type": "ClusterIP", "ports": both})),
        ("[spec[0].port]", "spec[0].port", json!({"type": "NodePort", "ports": both})),
        ("[spec[0].port[0]]", "spec[0].port[0]", json!({"type": "NodePort", "ports": [both[0]]})),
        ("[spec[0].port[0].port]", "spec[0].port[0].port", json!({"type": "NodePort", "ports": [{"port": 443}]})),
    ] {
        let text = block("kubernetes_service", body, fields);
        let result = &from_state(&text, stored.clone()).resources[0];
        assert!(result.object["spec"] == spec && result.is_sensitive, "{fields}: {}", result.object["spec"]);
        assert_eq!(missing_references(&text), [format!("kubernetes_service.a.{reference}")]);
    }
}

#[test]
fn a_field_is_not_taken_from_another_item_at_the_same_index() {
    let containers = json!([{"name": "proxy", "image": "proxy:1"}, {"name": "web", "image": "web:2"}]);
    let stored = state(json!({
        "kubernetes_pod.a": {"spec": [{"container": containers}]},
        "kubernetes_manifest.a": {"object": {"spec": {"containers": containers}}},
    }));
    let typed = "metadata { name = \"a\" }; spec {; container {; image = \"web:1\"; name = \"web\"; }; }";
    let manifest = "manifest = { apiVersion = \"v1\", kind = \"Pod\", metadata = { name = \"a\" }, \
        spec = { containers = [{ name = \"web\", image = \"web:1\" }] } }";
    for (kind, body, field) in [
        ("kubernetes_pod", typed, "spec[0].container[0].image"),
        ("kubernetes_manifest", manifest, "manifest.spec.containers[0].image"),
    ] {
        let text = block(kind, body, &format!("[{field}]"));
        let message = with_state(&text, &stored, json!({})).unwrap_err();
        assert!(message.contains(&format!("{field} is under ignore_changes, and the state has an item")), "{message}");
        let conversion = with_state(&text, &stored, json!({format!("{kind}.a.{field}"): "web:2"})).unwrap();
        assert_eq!(conversion.resources[0].object["spec"]["containers"], json!([containers[1]]));
    }
}

#[test]
fn a_zero_that_stands_for_no_value_in_a_state_is_not_sent() {
    let target = json!([{"kind": "Deployment", "name": "a"}]);
    let behavior = json!([{"scale_down": [{"stabilization_window_seconds": 0, "select_policy": "Max"}]}]);
    let spread = json!([{"topology_key": "zone", "min_domains": 0}]);
    let stored = json!({
        "kubernetes_horizontal_pod_autoscaler_v2.a":
            {"spec": [{"max_replicas": 2, "scale_target_ref": target, "behavior": behavior}]},
        "kubernetes_pod.a": {"spec": [{"container": [{"name": "a"}], "topology_spread_constraint": spread}]},
    });
    let body = format!("spec {{}}{}", ignoring("all"));
    let text = resource("horizontal_pod_autoscaler_v2", "a", &body) + &resource("pod", "a", &body);
    let result = from_state(&text, stored).resources;
    assert_eq!(result[0].object["spec"]["behavior"]["scaleDown"], json!({"selectPolicy": "Max"}));
    let constraint = json!({"topologyKey": "zone", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"});
    assert_eq!(result[1].object["spec"]["topologySpreadConstraints"], json!([constraint]));
}

#[test]
fn a_reference_sees_the_states_value_and_not_the_placeholder() {
    let stored = json!({"kubernetes_secret.db": {"data": {"password": "real"}, "metadata": [{"labels": {"a": "b"}}]}});
    for (expression, expected) in [
        ("kubernetes_secret.db.data.password", "real"),
        ("try(kubernetes_secret.db.metadata[0].labels.a, \"none\")", "b"),
    ] {
        assert_eq!(
            config_map_entry(&from_state(&config_map_with(expression, &secret("all")), stored.clone())),
            expected
        );
    }
}

#[test]
fn what_a_state_cannot_hold_is_a_missing_value() {
    let binary = state(json!({"kubernetes_secret.db": {"data": {"password": "real", "store": "\u{FFFD}"}}}));
    let message = with_state(&secret("[data]"), &binary, json!({})).unwrap_err();
    assert!(message.contains("kubernetes_secret.db.data.store is ignored by Terraform"), "{message}");
    let conversion = with_state(&secret("[data]"), &binary, json!({"kubernetes_secret.db.data.store": null})).unwrap();
    assert_eq!(data(&conversion), &json!({"password": "cmVhbA=="}));

    for fields in ["all", "[data]", "[data_wo_revision]"] {
        let text =
            resource("secret_v1", "a", &format!("data_wo = {{ a = 1 }}\ndata_wo_revision = 1{}", ignoring(fields)));
        let stored = state(json!({"kubernetes_secret_v1.a": {"data_wo": null}}));
        assert!(with_state(&text, stored, json!({})).unwrap_err().contains("a.data_wo.a is ignored"), "{fields}");
    }
}

#[test]
fn an_override_file_keeps_ignore_changes_unless_it_has_its_own() {
    for (lifecycle, is_ignored) in
        [("prevent_destroy = true", true), ("ignore_changes = []", true), ("ignore_changes = [type]", false)]
    {
        let changed = format!("resource \"kubernetes_secret\" \"db\" {{\n lifecycle {{ {lifecycle} }}\n}}");
        let root = folder(&[("main.tf", &secret("[data]")), ("override.tf", &changed)]).unwrap();
        assert_eq!(convert(root.path(), &Inputs::default()).is_err(), is_ignored, "{lifecycle}");
    }
}

#[test]
fn the_json_syntax_ignores_too() {
    for fields in [json!("all"), json!(["data"])] {
        let body = json!({"metadata": {"name": "a"}, "data": {"a": "b"}, "lifecycle": {"ignore_changes": fields}});
        let text = json!({"resource": {"kubernetes_secret": {"a": body}}}).to_string();
        let message = convert_text("main.tf.json", &text, &Inputs::default()).unwrap_err().to_string();
        assert!(message.contains("kubernetes_secret.a.data.a is under ignore_changes"), "{message}");
    }
}

#[test]
fn a_manifest_takes_what_the_cluster_had() {
    let body = "manifest = { apiVersion = \"v1\", kind = \"Secret\", metadata = { name = \"a\" }, \
        stringData = { password = \"placeholder\" } }";
    let stored = json!({"kubernetes_manifest.a": {
        "manifest": {"stringData": {"password": "placeholder"}},
        "object": {"metadata": {"name": "a", "uid": "1"}, "data": {"password": "cmVhbA=="}},
    }});
    for fields in ["all", "[manifest]", "[object]", "[manifest.data]", "[manifest[\"stringData\"].password]"] {
        let text = block("kubernetes_manifest", body, fields);
        let result = &from_state(&text, stored.clone()).resources[0].object;
        assert_eq!(result["stringData"], json!({"password": "real"}));
        assert_eq!(result["metadata"], json!({"name": "a"}));
        assert!(missing_references(&text)[0].starts_with("kubernetes_manifest.a.manifest.stringData"), "{fields}");
    }
}

const YAML: &str =
    "{apiVersion: v1, kind: Secret, metadata: {name: a, labels: {a.b/c: d}}, stringData: {key: placeholder}}";

#[test]
fn a_kubectl_manifest_is_that_of_the_state_unless_others_have_changed_the_object() {
    for fields in ["all", "[yaml_body]", "[yaml_incluster]"] {
        let text = block("kubectl_manifest", &format!("yaml_body = \"{YAML}\""), fields);
        let stored = |live: &str| {
            let yaml = YAML.replace("placeholder", "first");
            json!({"kubectl_manifest.a": {"yaml_body": yaml, "yaml_incluster": "1", "live_manifest_incluster": live}})
        };
        assert_eq!(from_state(&text, stored("1")).resources[0].object["stringData"]["key"], "first");
        assert!(with_state(&text, state(stored("2")), json!({})).unwrap_err().contains("a.yaml_body is ignored"));
        assert_eq!(missing_references(&text), ["kubectl_manifest.a.yaml_body"]);
    }
}

#[test]
fn ignore_fields_are_missing_values_where_the_manifest_sets_them() {
    let fields = "[\"data.key\", \"metadata.labels.a.b/c\", \"metadata.annotations\"]";
    let text = block("kubectl_manifest", &format!("yaml_body = \"{YAML}\"; ignore_fields = {fields}"), "[]");
    let label = "kubectl_manifest.a.yaml_body.metadata.labels[\"a.b/c\"]";
    let key = "kubectl_manifest.a.yaml_body.stringData.key";
    assert_eq!(missing_references(&text).len(), 2);
    let result = &converted(&text, &with_values(json!({label: null, key: "real"}))).resources[0].object;
    assert_eq!(result["metadata"]["labels"], json!({}));
    assert_eq!(result["stringData"], json!({"key": "real"}));
}

const RELEASE: &str = "name = \"a\"; chart = \"b/c\"; version = \"1.0.0\"; values = [\"tag: placeholder\"]";

fn stored_release(live_values: Value) -> Value {
    json!({"helm_release.a": {
        "name": "a",
        "chart": "b/c",
        "version": "2.0.0",
        "values": ["tag: first"],
        "set_sensitive": [{"name": "pin", "value": "12", "type": ""}],
        "metadata": {"values": live_values.to_string()},
    }})
}

#[test]
fn a_release_takes_its_ignored_arguments_from_the_state() {
    let stored = stored_release(json!({"tag": "first", "pin": "(sensitive value)"}));
    for (fields, version, values) in [
        ("[version]", "2.0.0", json!({"tag": "placeholder"})),
        ("[values]", "1.0.0", json!({"tag": "first"})),
        ("all", "2.0.0", json!({"tag": "first", "pin": 12})),
    ] {
        let result = &from_state(&block("helm_release", RELEASE, fields), stored.clone()).releases[0];
        assert_eq!((&result["chart_version"], &result["release_values"]), (&json!(version), &values), "{fields}");
    }
    assert_eq!(missing_references(&block("helm_release", RELEASE, "[version, set]")), ["helm_release.a.version"]);
}

#[test]
fn ignored_values_are_missing_once_others_have_upgraded_the_release() {
    let text = block("helm_release", RELEASE, "[values]");
    let stored = state(stored_release(json!({"tag": "real", "pin": "(sensitive value)"})));
    assert!(with_state(&text, &stored, json!({})).unwrap_err().contains("helm_release.a.values is ignored"));
    let conversion = with_state(&text, &stored, json!({"helm_release.a.values": ["tag: real"]})).unwrap();
    assert_eq!(conversion.releases[0]["release_values"], json!({"tag": "real"}));
}

#[test]
fn another_providers_resource_ignores_only_what_it_names() {
    let stored = json!({"terraform_data.a": {"input": "old", "output": "old"}});
    for (fields, expected) in [("[input]", "old"), ("all", "old"), ("[triggers_replace]", "new")] {
        let main = config_map_with("terraform_data.a.output", &block("terraform_data", "input = \"new\"", fields));
        assert_eq!(config_map_entry(&from_state(&main, stored.clone())), expected, "{fields}");
    }
}
