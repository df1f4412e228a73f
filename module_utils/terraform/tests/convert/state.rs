//! The option `state_file`.

use serde_json::{Value, json};
use terraform::{Conversion, Inputs, convert};

use crate::{config_map_entry, config_map_with, folder, json_object, resource, warns};

/// Converts `main` with `state` as its state file and with `values`. The folder `child` holds [`CHILD`].
pub fn with_state(main: &str, state: impl AsRef<[u8]>, values: Value) -> Result<Conversion, String> {
    let root = folder(&[("main.tf", main), ("child/main.tf", CHILD)]).map_err(|error| error.to_string())?;
    let path = root.path().join("state");
    std::fs::write(&path, state).map_err(|error| error.to_string())?;
    let inputs = Inputs { state_file: Some(path), values: json_object(values), ..Inputs::default() };
    convert(root.path(), &inputs).map_err(|error| error.to_string())
}

const CHILD: &str = "resource \"random_id\" \"a\" { count = 2 }\noutput \"hex\" { value = random_id.a[1].hex }";

/// A state of version 4 with one instance of each resource, by its address.
pub fn state(resources: Value) -> String {
    let stored = |(address, attributes): (String, Value)| {
        let (mode, address) = address.strip_prefix("data.").map_or(("managed", &*address), |rest| ("data", rest));
        let (kind, name) = address.split_once('.').unwrap_or_default();
        json!({"mode": mode, "type": kind, "name": name, "instances": [{"attributes": attributes}]})
    };
    json!({"version": 4, "resources": json_object(resources).into_iter().map(stored).collect::<Value>()}).to_string()
}

#[test]
fn both_forms_give_the_instances_of_modules_but_no_deposed_one() {
    let module = r#"module.child["a.\"b"]"#;
    let instances = json!([
        {"index_key": 1, "attributes": {"hex": "new"}},
        {"index_key": 1, "deposed": "00", "attributes": {"hex": "old"}},
    ]);
    let stored = json!({"version": 4, "resources": [{"module": module, "type": "random_id", "name": "a", "instances": instances}]});
    let resources = json!([
        {"type": "random_id", "name": "a", "index": 1, "values": {"hex": "new"}},
        {"type": "random_id", "name": "a", "index": 1, "deposed_key": "00", "values": {"hex": "old"}},
    ]);
    let root = json!({"child_modules": [{"address": module, "resources": resources}]});
    let shown = json!({"format_version": "1.0", "values": {"root_module": root}}).to_string();
    // As Windows PowerShell saves what a command prints.
    let utf16 = format!("\u{FEFF}{shown}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let main = config_map_with(
        "values(module.child)[0].hex",
        "module \"child\" {\n source = \"./child\"\n for_each = { \"a.\\\"b\" = 1 }\n}",
    );
    for state in [stored.to_string().into_bytes(), shown.into_bytes(), utf16] {
        let conversion = with_state(&main, state, json!({})).unwrap();
        assert!(config_map_entry(&conversion) == "new" && conversion.resources[0].is_sensitive);
    }
}

#[test]
fn values_beat_the_configuration_and_that_beats_the_state() {
    let rest = resource("service", "web", "spec {\n port { port = 2 }\n selector = { a = \"2\", b = \"2\" }\n}")
        + "resource \"aws_x\" \"a\" {\n size = \"2\"\n zone = timestamp()\n}";
    let spec = json!([{"cluster_ip": "1", "port": [{"port": 1}], "selector": {"a": "1"}}]);
    let state = state(
        json!({"kubernetes_service.web": {"spec": spec}, "aws_x.a": {"size": 1, "zone": "1", "tags": {"a": "1", "b": "1"}}}),
    );
    let reads = "[for it in kubernetes_service.web.spec : [it.cluster_ip, it.port[0].port, it.selector, it]][0]";
    let main = config_map_with(&format!("jsonencode(concat({reads}, [aws_x.a]))"), &rest);
    let expected = |ip, port, a, size, tag| {
        let selector = json!({"a": a, "b": "2"});
        let other = json!({"size": size, "zone": "1", "tags": {"a": tag, "b": "1"}});
        json!([ip, port, selector, {"cluster_ip": ip, "port": [{"port": port}], "selector": selector}, other])
            .to_string()
    };
    let message = with_state(&main, &state, json!({})).unwrap_err();
    assert!(message.contains("aws_x.a.size has one value in the configuration and another in the state"), "{message}");
    let conversion = with_state(&main, &state, json!({"aws_x.a.size": 2})).unwrap();
    assert_eq!(config_map_entry(&conversion), expected("1", 2, "2", 2, "1"));

    let values = json!({
        "kubernetes_service.web.spec[0].cluster_ip": "3",
        "kubernetes_service.web.spec[0].port[0].port": 3,
        "kubernetes_service.web.spec[0].selector.a": 3,
        "aws_x.a.size": 3,
        "aws_x.a.tags[\"a\"]": "3",
    });
    let conversion = with_state(&main, &state, values).unwrap();
    assert_eq!(config_map_entry(&conversion), expected("3", 3, "3", 3, "3"));
    assert!(!warns(&conversion, "aws_x.a.size") && !warns(&conversion, "nothing needed"), "{:?}", conversion.warnings);
}

#[test]
fn an_entry_of_values_that_nothing_reads_is_refused_where_another_value_took_its_place() {
    let main = config_map_with("random_id.a.hex", "resource \"random_id\" \"a\" {}");
    let state = state(json!({"random_id.a": {"hex": "old", "dec": "1"}}));
    for (reference, cause) in [
        ("random_id.a.hxe", "and the state has no such value"),
        ("kubernetes_config_map.it.data.it", "values does not change what a resource sets"),
    ] {
        let message = with_state(&main, &state, json!({reference: "hunter2"})).unwrap_err();
        assert!(message.contains(reference) && message.contains(cause) && !message.contains("hunter2"), "{message}");
    }
    let conversion = with_state(&main, &state, json!({"random_id.a.dec": "2"})).unwrap();
    assert!(config_map_entry(&conversion) == "old" && warns(&conversion, "values: nothing needed random_id.a.dec"));
}

#[test]
fn a_stored_value_has_its_recorded_or_its_likely_type() {
    let outputs = json!({"value": {"zones": ["b", "a"], "port": null}, "type": ["object", {"zones": ["set", "string"], "port": "string"}]});
    let state = state(json!({
        "data.terraform_remote_state.a": {"outputs": outputs},
        "data.aws_x.a": {"ids": ["b"], "tags": {}, "data": {"type": "string", "value": "a"}},
    }));
    let rest = "data \"terraform_remote_state\" \"a\" {}\ndata \"aws_x\" \"a\" {}\n".to_owned()
        + &resource("secret", "each", "for_each = data.aws_x.a.ids");
    for (expression, expected) in [
        ("[for key, zone in data.terraform_remote_state.a.outputs.zones : key]", r#"["a","b"]"#),
        ("coalesce(data.terraform_remote_state.a.outputs.port, 80)", r#""80""#),
        ("lookup(data.aws_x.a.tags, \"a\", 1)", r#""1""#),
        ("try(data.aws_x.a.tags.a, 1)", "1"),
        ("data.aws_x.a.data.value", r#""a""#),
        ("keys(kubernetes_secret.each)", r#"["b"]"#),
    ] {
        let main = config_map_with(&format!("jsonencode({expression})"), &rest);
        assert_eq!(config_map_entry(&with_state(&main, &state, json!({})).unwrap()), expected, "{expression}");
    }
}

#[test]
fn what_the_server_once_chose_is_kept_only_where_it_would_now_differ() {
    let main = resource("service", "web", "spec {\n port { port = 81 }\n port { port = 90 }\n}");
    let ports = json!([{"port": 80, "target_port": "80"}, {"port": 90, "target_port": "90"}]);
    let state = state(json!({"kubernetes_service.web": {"spec": [{"cluster_ip": "10.0.0.1", "port": ports}]}}));
    let conversion = with_state(&main, state, json!({})).unwrap();
    assert_eq!(
        conversion.resources[0].object["spec"],
        json!({"ports": [{"port": 81, "targetPort": 80}, {"port": 90}]})
    );
    assert!(conversion.warnings.len() == 1 && warns(&conversion, "port[0].target_port is not set"));
}

#[test]
fn a_generated_name_comes_from_the_state_and_is_sensitive_in_the_id_too() {
    let rest = "resource \"kubernetes_pod\" \"a\" {\n metadata { generate_name = \"a-\" }\n}";
    let state = state(json!({"kubernetes_pod.a": {"metadata": [{"name": "a-x1"}]}}));
    let conversion = with_state(&config_map_with("kubernetes_pod.a.id", rest), state, json!({})).unwrap();
    assert_eq!(crate::missing::missing_references(rest), ["kubernetes_pod.a.metadata[0].name"]);
    assert!(
        config_map_entry(&conversion) == "default/a-x1"
            && conversion.resources.iter().all(|resource| resource.is_sensitive)
    );
}

#[test]
fn an_entry_made_with_a_volatile_function_comes_from_the_state() {
    let state = state(json!({"kubernetes_config_map.it": {"data": {"it": "stored"}}}));
    let conversion = with_state(&config_map_with("\"at ${timestamp()}\"", ""), &state, json!({})).unwrap();
    assert!(config_map_entry(&conversion) == "stored" && warns(&conversion, "timestamp() is taken from the state"));
    let message =
        with_state(&config_map_with("data.aws_x.a.id", "data \"aws_x\" \"a\" {}"), &state, json!({})).unwrap_err();
    assert!(
        message.contains("main.tf:3: data.aws_x.a.id comes from a data source. state_file has no such"),
        "{message}"
    );
}

#[test]
fn a_file_that_is_no_readable_state_is_refused_and_not_quoted() {
    for (state, cause) in [
        (r#"{"encrypted_data": "hunter2", "encryption_version": "v0", "serial": 1}"#, "it is encrypted"),
        (r#"{"version": "ENC[hunter2]", "sops": {}}"#, "it is encrypted with SOPS"),
        ("$ANSIBLE_VAULT;1.1;AES256\nhunter2", "it is encrypted with Ansible Vault"),
        (r#"{"version": 3, "modules": ["hunter2"]}"#, "the state has version 3, and only version 4 is read"),
        (r#"{"version": 5}"#, "the state has version 5"),
        (r#"{"version": 3, "backend": {"key": "hunter2"}}"#, "it only names the backend"),
        (r#"{"format_version": "2.0"}"#, "its format_version is above 1"),
        (r#"{"format_version": "1.2", "planned_values": {}}"#, "it is a plan"),
        (r#"["hunter2"]"#, "it is JSON, but no state"),
        ("{\n\"version\": hunter2", "it is not JSON, at line 2"),
        ("", "it is not JSON"),
    ] {
        let message = with_state(&config_map_with("1", ""), state, json!({})).unwrap_err();
        assert!(message.starts_with("state_file /") && message.contains(&format!("state: {cause}")), "{message}");
        assert!(!message.contains("hunter2"));
    }
}

#[test]
fn a_state_that_is_not_text_is_refused() {
    let message = with_state(&config_map_with("1", ""), b"{\"version\": 4, \"a\": \"\xFF\"}", json!({})).unwrap_err();
    assert!(message.contains("state: it is not UTF-8 text"), "{message}");
}
