//! `helm_release`. How its values merge is compared with the real provider in tests/terraform.

use serde_json::{Value, json};
use terraform::{Inputs, convert, convert_text};

use crate::{converted, entry, failure, folder, holding, warns};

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
    assert_eq!((json!(conversion.releases), conversion.warnings), (expected, Vec::new()));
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
        let made = json!(convert(root.path(), &Inputs::default()).unwrap().releases[0]);
        assert_eq!(json!([made["chart_ref"], made["chart_repo_url"], made["chart_version"]]), expected, "{chart}");
    }
}

#[test]
fn without_a_version_it_stays_at_that_of_the_state() {
    let instances = json!([{"attributes": {"version": "2.0.1", "metadata": [{"revision": 7}]}}]);
    let state = json!({"version": 4, "resources": [{"type": "helm_release", "name": "a", "instances": instances}]});
    let text = release("a", "chart = \"b/c\"");
    assert!(warns(&converted(&text, &Inputs::default()), "helm_release.a: it has no version"));
    let main = holding("helm_release.a.metadata[0].revision", &text);
    let root = folder(&[("main.tf", &main), ("state", &state.to_string())]).unwrap();
    let conversion =
        convert(root.path(), &Inputs { state_file: Some(root.path().join("state")), ..Inputs::default() }).unwrap();
    assert_eq!((&conversion.releases[0]["chart_version"], entry(&conversion)), (&json!("2.0.1"), json!("7")));
}

#[test]
fn each_comes_after_those_that_it_waits_for_even_through_another_provider() {
    let text = release("last", "chart = \"b/c\"; depends_on = [time_sleep.a]")
        + "resource \"time_sleep\" \"a\" { depends_on = [helm_release.middle] }\n"
        + &release("middle", "chart = helm_release.first.chart")
        + &release("first", "chart = \"b/c\"");
    let names: Vec<_> =
        converted(&text, &Inputs::default()).releases.iter().map(|it| it["release_name"].clone()).collect();
    assert_eq!(names, ["first", "middle", "last"]);
}

#[test]
fn what_the_module_cannot_do_is_named() {
    let body =
        "chart = \"b/c\"; force_update = true; verify = true; recreate_pods = false; repository_password = \"hunter2\"";
    let conversion = converted(&release("a", &format!("{body}; version = 1")), &Inputs::default());
    assert!(["force_update", "verify", "repository_password"].iter().all(|name| warns(&conversion, name)));
    assert!(
        conversion.warnings.len() == 3
            && !warns(&conversion, "hunter2")
            && !conversion.releases[0].contains_key("force")
    );

    let rendered = |arguments| {
        release("a", &format!("chart = \"b/c\"; postrender {{; binary_path = \"fix\"; args = {arguments}; }}"))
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
        let message = failure(&release("a", &format!("chart = \"b/c\"; {body}")));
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
        (body["name"], body["chart"]) = (json!("a"), json!("b/c"));
        let text = json!({"resource": {"helm_release": {"a": body}}}).to_string();
        let made = &convert_text("main.tf.json", &text, &Inputs::default()).unwrap().releases[0];
        assert_eq!((&made["release_values"], &made["set_values"]), (&json!({"a": 1}), &json!([{"value": "a=1"}])));
    }
}

#[test]
fn releases_follow_the_chosen_provider_and_can_be_skipped() {
    let text = release("home", "chart = \"b/c\"") + &release("away", "chart = \"b/c\"; provider = helm.east");
    assert!(failure(&text).contains("several Kubernetes providers (helm, helm.east)"));
    for (provider, address) in
        [("kubernetes", "home"), ("kubernetes.east", "away"), ("east", "away"), ("helm.east", "away")]
    {
        let conversion = converted(&text, &Inputs { provider: Some(provider.into()), ..Inputs::default() });
        assert_eq!((conversion.addresses, conversion.skipped.len()), (vec![format!("helm_release.{address}")], 1));
    }
    let conversion = converted(&text, &Inputs { skips_releases: true, ..Inputs::default() });
    assert_eq!((conversion.releases.len(), conversion.skipped.len()), (0, 2));
}
