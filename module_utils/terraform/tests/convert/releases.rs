//! `helm_release`. How its values merge is compared with the real provider in tests/terraform.

use serde_json::{Value, json};
use terraform::{Inputs, convert, convert_text};

use crate::{config_map_entry, config_map_with, converted, failure, folder, json_object, warns};

/// A `helm_release` called `name`. In `body`, `; ` stands for a line break.
fn release(name: &str, body: &str) -> String {
    format!("resource \"helm_release\" \"{name}\" {{\n name = \"{name}\"\n{}\n}}\n", body.replace("; ", "\n"))
}

#[test]
fn the_providers_defaults_are_spelled_out() {
    let conversion = converted(&release("a", "chart = \"b/c\"; version = 1.5"), &Inputs::default());
    let expected = json!([{
        "release_name": "a",
        "release_namespace": "default",
        "chart_ref": "b/c",
        "chart_version": "1.5",
        "release_values": {},
        "wait": true,
        "timeout": "300s",
        "history_max": 0,
        "reset_values": false,
    }]);
    assert_eq!(json!(conversion.releases), expected);
    assert_eq!(conversion.warnings, [""; 0]);
    assert_eq!(conversion.addresses, ["helm_release.a"]);
}

#[test]
fn each_flag_reaches_the_module_under_its_name_there() {
    let same = [
        "atomic",
        "cleanup_on_fail",
        "create_namespace",
        "dependency_update",
        "reset_values",
        "reuse_values",
        "skip_crds",
        "take_ownership",
        "wait_for_jobs",
    ];
    for (name, option) in same.map(|name| (name, name)).into_iter().chain([("disable_webhooks", "disable_hook")]) {
        let conversion =
            converted(&release("a", &format!("chart = \"b/c\"; version = 1; {name} = \"true\"")), &Inputs::default());
        assert!(conversion.releases[0][option] == true && conversion.warnings.is_empty(), "{name}");
    }
}

#[test]
fn a_chart_is_found_as_the_provider_finds_it() {
    let root = folder(&[("charts/web/Chart.yaml", "")]).unwrap();
    let local = root.path().join("charts/web");
    for (repository, chart, expected) in [
        ("https://example.com/a", "web", json!(["web", "https://example.com/a", "1"])),
        ("oci://example.com/a/", "web", json!(["oci://example.com/a/web", null, "1"])),
        ("", "oci://example.com/web", json!(["oci://example.com/web", null, "1"])),
        ("", "https://example.com/web.tgz", json!(["https://example.com/web.tgz", null, null])),
        ("httpbin", "web", json!(["httpbin/web", null, "1"])),
        ("charts", "web", json!([local, null, null])),
        ("", "${path.module}/charts/web", json!([local, null, null])),
    ] {
        let text = release("a", &format!("repository = \"{repository}\"; chart = \"{chart}\"; version = 1"));
        std::fs::write(root.path().join("main.tf"), text).unwrap();
        let result = json!(convert(root.path(), &Inputs::default()).unwrap().releases[0]);
        assert_eq!(
            json!([result["chart_ref"], result["chart_repo_url"], result["chart_version"]]),
            expected,
            "{chart}"
        );
    }
}

#[test]
fn a_release_without_a_version_stays_at_that_of_the_state() {
    let instances = json!([{"attributes": {"version": "2.0.1", "metadata": [{"revision": 7}]}}]);
    let state = json!({"version": 4, "resources": [{"type": "helm_release", "name": "a", "instances": instances}]});
    let text = release("a", "chart = \"b/c\"");
    let main = config_map_with("helm_release.a.metadata[0].revision", &text);
    let root = folder(&[("main.tf", &main), ("state", &state.to_string())]).unwrap();
    let conversion =
        convert(root.path(), &Inputs { state_file: Some(root.path().join("state")), ..Inputs::default() }).unwrap();
    assert_eq!(conversion.releases[0]["chart_version"], json!("2.0.1"));
    assert_eq!(config_map_entry(&conversion), json!("7"));
}

#[test]
fn each_release_comes_after_those_that_it_waits_for_even_through_another_provider() {
    let text = release("last", "chart = \"./c\"; depends_on = [time_sleep.a]")
        + "resource \"time_sleep\" \"a\" { depends_on = [helm_release.middle] }\n"
        + &release("middle", "chart = helm_release.first.chart")
        + &release("first", "chart = \"./c\"");
    let names: Vec<_> =
        converted(&text, &Inputs::default()).releases.iter().map(|release| release["release_name"].clone()).collect();
    assert_eq!(names, ["first", "middle", "last"]);
}

#[test]
fn without_a_version_or_a_state_the_version_is_a_missing_value() {
    let supplied = |version: Value| Inputs {
        values: json_object(json!({"helm_release.a.version": version})),
        ..Inputs::default()
    };
    for body in [
        "chart = \"b/c\"",
        "chart = \"b/c\"; version = \" \"",
        "chart = \"b/c\"; version = null; devel = true",
        "chart = \"c\"; repository = \"https://example.com\"",
        "chart = \"c\"; repository = \"oci://example.com:5000\"",
    ] {
        let text = release("a", body);
        assert!(failure(&text).starts_with("main.tf:1: helm_release.a.version is not set"), "{body}");
        assert_eq!(converted(&text, &supplied(json!("1.10"))).releases[0]["chart_version"], "1.10");
        for no_version in [json!(""), json!(null), json!(1.1)] {
            let message = convert_text("main.tf", &text, &supplied(no_version)).unwrap_err().to_string();
            assert!(message.ends_with("as a string in quotes"), "{message}");
        }
    }
    for chart in ["./c", "https://example.com/c.tgz", "oci://example.com/c:1.0.0", "oci://example.com/c@sha256:00"] {
        let conversion = converted(&release("a", &format!("chart = \"{chart}\"")), &Inputs::default());
        assert!(!conversion.releases[0].contains_key("chart_version"), "{chart}");
    }
}

#[test]
fn a_release_that_cannot_be_carried_over_whole_is_skipped_unless_values_takes_the_argument_away() {
    let flags = ["disable_openapi_validation", "force_update", "pass_credentials", "recreate_pods", "verify"];
    let texts = ["username", "password", "ca_file", "cert_file", "key_file"].map(|name| format!("repository_{name}"));
    let flags = flags.map(|name| (name, "true", "\"false\""));
    let texts = texts.iter().map(|name| (name.as_str(), "\"hunter2\"", "\"\""));
    for (name, on, off) in flags.into_iter().chain(texts).chain([("of_a_later_provider", "1", "null")]) {
        let text = |value: &str| release("a", &format!("chart = \"b/c\"; version = 1; {name} = {value}"));
        let conversion = converted(&text(on), &Inputs::default());
        assert!(conversion.releases.is_empty() && conversion.addresses.is_empty(), "{name}");
        assert!(conversion.skipped[0].reason.contains(&format!("values: {{'helm_release.a.{name}': null}}")));
        assert!(!warns(&conversion, "hunter2"));

        let waived =
            Inputs { values: json_object(json!({format!("helm_release.a.{name}"): null})), ..Inputs::default() };
        for conversion in [converted(&text(on), &waived), converted(&text(off), &Inputs::default())] {
            assert_eq!((conversion.releases.len(), conversion.warnings), (1, Vec::new()), "{name}");
        }
    }
    let undecided = release("a", "chart = \"./c\"; verify = var.strict") + "variable \"strict\" {}";
    assert!(failure(&undecided).contains("var.strict has no value"));
}

#[test]
fn a_post_renderer_is_carried_over_unless_it_has_arguments() {
    let rendered = |arguments| {
        release("a", &format!("chart = \"./c\"; postrender {{; binary_path = \"fix\"; args = {arguments}; }}"))
    };
    assert_eq!(converted(&rendered("[]"), &Inputs::default()).releases[0]["post_renderer"], "fix");
    let conversion = converted(&rendered("[1]"), &Inputs::default());
    assert!(
        conversion.releases.is_empty()
            && conversion.addresses.is_empty()
            && conversion.skipped[0].reason.contains("post-renderer")
    );
}

#[test]
fn a_fault_names_the_argument_and_quotes_no_value() {
    for (body, cause) in [
        ("values = [\"a: 1\", \"a: [hunter2\"]", "values[1]: line 1"),
        ("values = [\"hunter2\"]", "values[0]: it is not a mapping"),
        ("set_sensitive = [{ name = \"a\", value = \"b,hunter2\" }]", "set_sensitive: a key has no value"),
        ("set = [{ name = \"a\", value = \"hunter2\", type = \"json\" }]", "set: type must be"),
        ("timeout = \"hunter2\"", "timeout: expected a number"),
        ("count = 2", "another resource is the same release"),
    ] {
        let message = failure(&release("a", &format!("chart = \"./c\"; {body}")));
        assert!(message.starts_with("main.tf:1: helm_release.a") && message.contains(cause), "{message}");
        assert!(!message.contains("hunter2"));
    }
}

#[test]
fn the_json_syntax_may_write_set_as_an_object_a_list_or_a_dynamic_block() {
    let one = json!({"name": "a", "value": "1"});
    for body in
        [json!({"set": one}), json!({"set": [one]}), json!({"dynamic": {"set": {"for_each": [1], "content": one}}})]
    {
        let mut body: Value = body;
        body["name"] = json!("a");
        body["chart"] = json!("./c");
        let text = json!({"resource": {"helm_release": {"a": body}}}).to_string();
        let result = &convert_text("main.tf.json", &text, &Inputs::default()).unwrap().releases[0];
        assert_eq!(result["release_values"], json!({"a": 1}));
        assert_eq!(result["set_values"], json!([{"value": "a=1"}]));
    }
}

#[test]
fn releases_follow_the_chosen_provider_and_can_be_skipped() {
    let text = release("home", "chart = \"./c\"") + &release("away", "chart = \"./c\"; provider = helm.east");
    assert!(failure(&text).contains("several Kubernetes providers (helm, helm.east)"));
    for (provider, address) in
        [("kubernetes", "home"), ("kubernetes.east", "away"), ("east", "away"), ("helm.east", "away")]
    {
        let conversion = converted(&text, &Inputs { provider: Some(provider.into()), ..Inputs::default() });
        assert_eq!(conversion.addresses, vec![format!("helm_release.{address}")]);
        assert_eq!(conversion.skipped.len(), 1);
    }
    let conversion = converted(&text, &Inputs { skips_releases: true, ..Inputs::default() });
    assert_eq!(conversion.releases.len(), 0);
    assert_eq!(conversion.skipped.len(), 2);
}
