//! `kubectl_manifest` and its data sources, beyond what tests/terraform compares with the real provider.

use serde_json::json;
use terraform::{Inputs, convert};

use crate::{config_map_entry, config_map_with, converted, failure, folder, warns};

const SECRET: &str = "{apiVersion: v1, kind: Secret, metadata: {name: a}}";

fn manifest(name: &str, yaml: &str) -> String {
    format!("resource \"kubectl_manifest\" \"{name}\" {{ yaml_body = {} }}\n", json!(yaml))
}

#[test]
fn an_object_without_a_namespace_goes_to_default_unless_it_can_have_none() {
    let text =
        manifest("a", SECRET) + &manifest("b", "{apiVersion: v1, kind: Namespace, metadata: {name: b, namespace: c}}");
    let result: Vec<_> = converted(&text, &Inputs::default())
        .resources
        .iter()
        .map(|resource| resource.object["metadata"].clone())
        .collect();
    assert_eq!(result, [json!({"name": "a", "namespace": "default"}), json!({"name": "b"})]);
}

#[test]
fn later_documents_are_left_out_with_a_warning() {
    let conversion =
        converted(&manifest("a", &format!("{SECRET}\n---\n{}", SECRET.replace("a}", "b}"))), &Inputs::default());
    assert!(conversion.resources.len() == 1 && warns(&conversion, "only the first document of kubectl_manifest.a"));
}

#[test]
fn one_object_may_be_written_twice_only_if_both_agree() {
    let conversion = converted(&(manifest("a", SECRET) + &manifest("b", SECRET)), &Inputs::default());
    assert_eq!(conversion.resources.len(), 1);
    assert_eq!(conversion.addresses.len(), 2);
    let other = manifest("b", &SECRET.replace("kind", "type: b, kind"));
    assert!(
        failure(&(manifest("a", SECRET) + &other))
            .ends_with("kubectl_manifest.b and kubectl_manifest.a are the same Secret")
    );
}

#[test]
fn a_fault_names_the_resource_and_quotes_no_value() {
    let documents = |yaml: &str| {
        let source = format!("data \"kubectl_file_documents\" \"a\" {{ content = {} }}", json!(yaml));
        config_map_with("length(data.kubectl_file_documents.a.documents)", &source)
    };
    for (text, expected) in [
        (manifest("a", "data: [hunter2"), "main.tf:1: kubectl_manifest.a: yaml_body: the text: line 1"),
        (manifest("a", "kind: hunter2"), "main.tf:1: kubectl_manifest.a: yaml_body: the manifest needs apiVersion"),
        (
            documents("kind: A\r---\rkind: B"),
            "main.tf:5: data.kubectl_file_documents.a: document 1: the provider would lose",
        ),
        (documents("a: hunter2"), "main.tf:5: data.kubectl_file_documents.a: document 1: it has no kind"),
        (
            documents(&format!("{SECRET}\n---\n{SECRET}")),
            "main.tf:5: data.kubectl_file_documents.a: document 2: an earlier",
        ),
    ] {
        assert!(failure(&text).starts_with(expected) && !failure(&text).contains("hunter2"), "{}", failure(&text));
    }
}

#[test]
fn files_are_templates_unless_that_is_disabled_and_pass_sensitivity_on() {
    for (arguments, expected, is_sensitive) in [
        ("vars = { a = 1 }", "# 1", false),
        ("sensitive_vars = { a = 2 }", "# 2", true),
        ("disable_template = true", "# ${a}", false),
    ] {
        let source = format!("data \"kubectl_path_documents\" \"a\" {{\n pattern = \"files/*.y?ml\"\n {arguments}\n}}");
        let main = config_map_with("join(\"|\", data.kubectl_path_documents.a.documents)", &source);
        let root =
            folder(&[("main.tf", &main), ("files/a.yaml", "kind: A # ${a}\n"), ("files/deeper/b.yaml", "kind: B")])
                .unwrap();
        let conversion = convert(root.path(), &Inputs::default()).unwrap();
        assert_eq!(config_map_entry(&conversion), json!(format!("kind: A {expected}")));
        assert_eq!(conversion.resources[0].is_sensitive, is_sensitive);
    }
}
