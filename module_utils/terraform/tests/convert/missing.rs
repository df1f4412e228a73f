//! Values that only an apply gives: the failure that names them, and the option `values`.

use serde_json::{Value, json};
use terraform::{Error, Inputs, convert, convert_text};

use crate::{config_map_entry, config_map_with, converted, failure, folder, json_object, resource, warns};

const SOURCES: &str = "resource \"random_id\" \"a\" {}\nresource \"random_id\" \"b\" {}\ndata \"aws_x\" \"a\" {}\n";

/// The options that a failure ends in.
fn to_fill_in(error: &Error) -> Value {
    let yaml = error.to_fill_in().unwrap_or_else(|| panic!("{error}"));
    manifest::load("", yaml.as_bytes()).map_or(Value::Null, |loaded| loaded.documents[0].clone())
}

/// The references that the conversion of `text` asks for under `values`.
pub fn missing_references(text: &str) -> Vec<String> {
    let error = convert_text("main.tf", text, &Inputs::default()).expect_err(text);
    json_object(to_fill_in(&error)["values"].clone()).keys().cloned().collect()
}

pub fn with_values(values: Value) -> Inputs {
    Inputs { values: json_object(values), ..Inputs::default() }
}

#[test]
fn an_unknown_value_fails_until_it_is_supplied() {
    let rest = "resource \"random_id\" \"a\" {}\ndata \"aws_x\" \"a\" {}\nmodule \"far\" { source = \"a/b/c\" }\n"
        .to_owned()
        + &resource("service", "web", "spec {}");
    for (expression, reference) in [
        ("try(upper(random_id.a.hex), \"guess\")", "random_id.a.hex"),
        ("data.aws_x.a.ids.0", "data.aws_x.a.ids[0]"),
        ("module.far.name", "module.far.name"),
        ("kubernetes_service.web.spec.0.cluster_ip", "kubernetes_service.web.spec[0].cluster_ip"),
        ("timestamp()", "timestamp()"),
    ] {
        let text = config_map_with(expression, &rest);
        let inputs = |values| Inputs { skipped_modules: vec!["module.far".into()], ..with_values(values) };
        let error = convert_text("main.tf", &text, &inputs(json!({}))).unwrap_err();
        assert!(error.to_string().starts_with(&format!("main.tf:3: {reference} ")), "{error}");
        assert_eq!(to_fill_in(&error), json!({"values": {reference: "FILL_IN"}}));
        assert_eq!(config_map_entry(&converted(&text, &inputs(json!({reference: "X"})))), "X");
    }
}

#[test]
fn what_no_object_needs_may_be_unknown() {
    let rest =
        "variable \"token\" {}\nlocals {\n both = merge({ a = uuid() }, { b = \"known\" })\n odd = rsadecrypt(1, 2)\n}";
    assert_eq!(config_map_entry(&converted(&config_map_with("local.both.b", rest), &Inputs::default())), "known");
}

#[test]
fn every_form_of_expression_names_all_that_it_waits_for() {
    for form in [
        "\"${A}-${B}\"",
        "A + B",
        "A == 1 && B",
        "format(\"%s%s\", A, B)",
        "jsonencode({ (A) = B })",
        "jsonencode(merge(A, { b = [B] }))",
        "coalesce(A, B)",
        "A ? B : {}.nope",
        "join(\"\", [for it in A : B])",
        "join(\"\", [for it in [1] : B if A])",
        "\"%{ if A }${B}%{ endif }\"",
        "\"%{ for it in A }${it}${B}%{ endfor }\"",
        "templatestring(\"$${a}$${b}\", { a = A, b = B, c = data.aws_x.a.id })",
        "join(\"\", toset([A, B]))",
    ] {
        let expression = form.replace('A', "random_id.a.hex").replace('B', "random_id.b.hex");
        assert_eq!(
            missing_references(&config_map_with(&expression, SOURCES)),
            ["random_id.a.hex", "random_id.b.hex"],
            "{form}"
        );
    }
}

#[test]
fn one_failure_names_the_values_of_every_object_and_can_be_filled_in() {
    let main = format!(
        r#"{SOURCES}
        variable "team" {{}}
        variable "unneeded" {{}}
        resource "random_pet" "each" {{ for_each = toset(["it's"]) }}
        resource "kubernetes_namespace" "a" {{
          metadata {{ name = var.team }}
        }}
        resource "kubernetes_service" "a" {{
          count = data.aws_x.a.size
          metadata {{
            name      = random_pet.each["it's"].id
            namespace = kubernetes_namespace.a.id
          }}
          spec {{
            dynamic "port" {{
              for_each = data.aws_x.a.ports
              content {{ port = port.value + random_id.a.dec }}
            }}
          }}
        }}
        resource "helm_release" "a" {{
          name                = "a"
          chart               = data.aws_x.a.chart
          version             = "1.0.0"
          description         = data.aws_x.a.unneeded
        }}
        resource "kubectl_manifest" "a" {{ yaml_body = data.aws_x.a.yaml }}
        module "child" {{ source = "./child" }}"#
    );
    let root = folder(&[("main.tf", &main), ("child/main.tf", &config_map_with("random_id.b.hex", SOURCES))]).unwrap();
    let error = convert(root.path(), &Inputs::default()).unwrap_err();
    let message = error.to_string();
    assert!(
        message
            .contains("main.tf:5: var.team has no value, and 7 more values are missing. The easier way is state_file")
    );
    let values = json!({
        "data.aws_x.a.size": 1,
        "data.aws_x.a.ports": [80],
        "data.aws_x.a.chart": "a/b",
        "data.aws_x.a.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: a}}",
        "random_pet.each[\"it's\"].id": "web",
        "random_id.a.dec": 1,
        "module.child.random_id.b.hex": "ff",
    });
    let blank = json_object(values.clone()).keys().map(|key| (key.clone(), json!("FILL_IN"))).collect::<Value>();
    assert_eq!(to_fill_in(&error), json!({"vars": {"team": "FILL_IN"}, "values": blank}));

    let unfilled = convert(root.path(), &with_values(blank)).unwrap_err().to_string();
    assert_eq!(unfilled, "values: data.aws_x.a.chart is still FILL_IN");
    let filled =
        convert(root.path(), &Inputs { vars: json_object(json!({"team": "a"})), ..with_values(values) }).unwrap();
    assert_eq!(filled.resources.len(), 4);
    assert_eq!(filled.releases.len(), 1);
    assert_eq!(filled.resources[1].object["spec"]["ports"], json!([{"port": 81}]));
}

#[test]
fn what_has_no_instances_needs_no_value() {
    let rest = "resource \"random_id\" \"a\" { count = 0 }\ndata \"aws_x\" \"a\" { for_each = {} }\n\
        resource \"random_id\" \"b\" { count = 2 }";
    let text = config_map_with(
        "jsonencode([random_id.a[*].hex, try(random_id.a[0].hex, 1), data.aws_x.a, length(random_id.b)])",
        rest,
    );
    assert_eq!(config_map_entry(&converted(&text, &Inputs::default())), "[[],1,{},2]");
    assert_eq!(
        missing_references(&config_map_with("join(\"\", random_id.b[*].hex)", rest)),
        ["random_id.b[0].hex", "random_id.b[1].hex"]
    );
}

#[test]
fn a_value_may_be_supplied_whole_or_in_parts() {
    let rest = "data \"aws_x\" \"a\" {}\nresource \"random_id\" \"a\" { for_each = data.aws_x.a.keys }\n\
        resource \"random_id\" \"b\" { count = 1 }";
    let text = config_map_with("\"${random_id.a.k.hex}${random_id.b[0].hex}\"", rest);
    for values in [
        json!({"random_id.a[\"k\"].hex": "1", "random_id.b.0.hex": "2"}),
        json!({"random_id.a.k": {"hex": "1"}, "random_id.b[0]": {"hex": "2"}}),
        json!({"random_id.a": {"k": {"hex": "1"}}, "random_id.b": [{"hex": "0"}], "random_id.b[0].hex": "2"}),
        json!({"data.aws_x.a.keys": ["k"], "random_id.a.k.hex": "1", "random_id.b[0].hex": "2"}),
    ] {
        let conversion = converted(&text, &with_values(values.clone()));
        assert!(config_map_entry(&conversion) == "12" && !warns(&conversion, "nothing needed"), "{values}");
    }
}

#[test]
fn a_fault_that_comes_before_any_missing_value_is_reported() {
    let text = resource("secret", "a", "colour = 1") + &config_map_with("random_id.a.hex", SOURCES);
    assert!(failure(&text).contains("colour"));
}
