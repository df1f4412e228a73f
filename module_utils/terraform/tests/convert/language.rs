//! The language and the typed resources, and the expressions whose answers OpenTofu gave.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use terraform::{Conversion, Inputs, convert, convert_text, document};

use crate::{config_map_entry, config_map_with, converted, failure, folder, json_object, resource, warns};

const ANSWERS: &str = include_str!("../../../../tests/terraform/expressions.json");
const VARIABLES: &str = include_str!("../../../../tests/terraform/variables.tf");

#[test]
fn expressions_agree_with_opentofu() {
    let answers: BTreeMap<String, Value> = serde_json::from_str(ANSWERS).unwrap();
    assert!(answers.len() >= 150);
    let mut wrong = String::new();
    for (expression, answer) in answers {
        let text = config_map_with(&format!("try(jsonencode({expression}), null)"), VARIABLES);
        let ours = match convert_text("main.tf", &text, &Inputs::default()) {
            Ok(conversion) => config_map_entry(&conversion),
            Err(error) => error.to_string().into(),
        };
        if ours != answer {
            wrong += &format!("{expression}\n  gives {ours}\n  not   {answer}\n");
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn a_fault_names_its_line_and_cause() {
    let rule =
        "variable \"n\" {\n default = 0\n validation {\n condition = var.n > 0\n error_message = \"Too few.\"\n }\n}";
    for (text, expected) in [
        (config_map_with("try(uper(1), 1)", ""), "main.tf:3: the function uper is not supported; did you mean upper?"),
        (config_map_with("try(var.nope, 1)", ""), "main.tf:3: var.nope is not declared"),
        (config_map_with("var.a", "variable \"a\" {}"), "main.tf:5: var.a has no value"),
        (
            config_map_with("1", "locals {\n a = local.b\n b = local.a\n}"),
            "main.tf:7: there is a cycle: local.a -> local.b -> local.a",
        ),
        (config_map_with("1", rule), "main.tf:7: var.n fails its validation: Too few."),
        (config_map_with("1 +", ""), "main.tf:3: syntax error"),
        (config_map_with("<<END\n END x", ""), "main.tf:3: syntax error: the heredoc has no end"),
        (
            config_map_with(&format!("{{ {} }}", "a = 1, ".repeat(102)), ""),
            "main.tf:3: syntax error: more than 100 keys are repeated",
        ),
        (config_map_with("{ a = 1, a = <<-A\nA\n}.a + {}.b", ""), "main.tf:5: there is no attribute b"),
        (config_map_with("<<END \nEND", ""), "main.tf:3: syntax error: a heredoc's marker must end its line"),
        (config_map_with("1", "").replace('\n', "\r"), "main.tf:1: syntax error: its lines end in CR alone"),
        (config_map_with("try(1 / 0, 1)", ""), "main.tf:3: operator /: division by zero is not supported"),
        (config_map_with("try(textencodebase64(1, \"IBM037\"), 1)", ""), "main.tf:3: textencodebase64: this encoding"),
        (
            config_map_with("issensitive({ a = sensitive(1), b = 2 }.b)", ""),
            "main.tf:3: issensitive is not supported for this",
        ),
        (
            resource("service", "a", "spec { clustr_ip = 1 }"),
            "main.tf:3: kubernetes_service.a.spec[0] has no attribute or block clustr_ip; did you mean cluster_ip?",
        ),
        (
            resource("deployment", "a", "spec { replicas = \"x\" }"),
            "main.tf:3: kubernetes_deployment.a.spec[0].replicas: expected a number",
        ),
        (
            resource("deployment", "a", "spec {}"),
            "main.tf:1: kubernetes_deployment.a: spec.selector: 'selector' is a required",
        ),
        (
            resource("secrets", "a", ""),
            "main.tf:1: the provider has no resource type kubernetes_secrets; did you mean kubernetes_secret?",
        ),
        (
            resource("secret", "a", "count = 2"),
            "main.tf:1: kubernetes_secret.a[1] and kubernetes_secret.a[0] are the same Secret",
        ),
    ] {
        assert!(failure(&text).starts_with(expected), "{}", failure(&text));
    }
}

#[test]
fn try_catches_only_what_would_fail_in_terraform_too() {
    for (expression, cause) in [
        ("parseint(\"1\", 40)", "a base outside 2 to 36 is not supported"),
        ("cidrsubnet(\"10.0.0.0/8\", -1, 0)", "a negative number of bits is not supported"),
        ("cidrsubnet(\"10.0.0.0/8\", 1, -1)", "a negative number of a subnet is not supported"),
        ("pow(10, 400)", "an infinite number is not supported"),
        ("1e300 * 1e300", "a number this far out of range is not supported"),
        ("urldecode(\"%ff\")", "a result that is not UTF-8 text is not supported"),
        ("yamldecode(\"!custom a\")", "the text has a tag that is not supported"),
        ("indent(1e9, \"a\")", "the result is too large"),
    ] {
        let message = failure(&config_map_with(&format!("try({expression}, 1)"), ""));
        assert!(message.ends_with(cause), "{message}");
    }
    let caught = converted(&config_map_with("try(0 / 0, parseint(\"z\", 2), \"caught\")", ""), &Inputs::default());
    assert_eq!(config_map_entry(&caught), "caught");
}

#[test]
fn a_workspace_that_cannot_be_read_is_not_taken_for_the_default() {
    let main = config_map_with("try(terraform.workspace, \"caught\")", "");
    let root = folder(&[("main.tf", &main), (".terraform/environment", "prod\n")]).unwrap();
    assert_eq!(config_map_entry(&convert(root.path(), &Inputs::default()).unwrap()), "prod");
    std::fs::write(root.path().join(".terraform/environment"), b"\xFF").unwrap();
    let message = convert(root.path(), &Inputs::default()).unwrap_err().to_string();
    assert!(message.ends_with("environment: the file is not UTF-8 text"), "{message}");
}

#[test]
fn growth_without_bound_is_refused() {
    let doubling = |step: &str| {
        let locals: String =
            (1..200).map(|at| format!("a{at} = {}\n", step.replace('@', &format!("local.a{}", at - 1)))).collect();
        config_map_with("jsonencode(local.a199)", &format!("locals {{\na0 = 7\n{locals}}}"))
    };
    for (text, expected) in [
        (doubling("[@, @]"), "too large"),
        (doubling("[@]"), "too deeply nested"),
        (doubling("\"${@}${@}\""), "too long"),
        (doubling("@ * @"), "out of range"),
        (config_map_with("format(\"%99999999999s\", 1)", ""), "too large"),
        (config_map_with("1e999999999", ""), "main.tf:3"),
        (config_map_with(&format!("{}1{}", "[".repeat(5000), "]".repeat(5000)), ""), "syntax error"),
        (config_map_with("templatefile(\"main.tf\", {})", "# ${templatefile(\"main.tf\", {})}"), "nested too deeply"),
        (doubling("true ? null : [@, @]"), "too large"),
        (config_map_with(&format!("{}1{}", "<<A\n${".repeat(17), "}\nA\n".repeat(17)), ""), "nested too deeply"),
        (resource("secret", "a", "count = 1e12"), "instances"),
    ] {
        assert!(failure(&text).contains(expected), "{}", failure(&text));
    }
}

#[test]
fn a_long_chain_comes_out_in_dependency_order() {
    let link = |at: usize| {
        resource("config_map", &format!("n{at}"), &format!("data = {{ next = kubernetes_config_map.n{}.id }}", at + 1))
    };
    let text = (0..999).map(link).collect::<String>()
        + &resource("config_map", "n999", "depends_on = [kubernetes_secret.first]")
        + &resource("secret", "first", "");
    let names: Vec<_> = converted(&text, &Inputs::default())
        .resources
        .iter()
        .map(|resource| resource.object["metadata"]["name"].clone())
        .collect();
    assert_eq!(
        names,
        ["first".to_owned()].into_iter().chain((0..1000).rev().map(|at| format!("n{at}"))).collect::<Vec<_>>()
    );
}

#[test]
fn a_byte_order_mark_and_crlf_are_kept_where_opentofu_keeps_them() {
    let reads = "jsonencode([templatefile(\"marked\", { accent = \"\\u0301\" }), file(\"marked\"), local.windows])";
    let root = folder(&[
        ("main.tf", &config_map_with(reads, "")),
        ("marked", "\u{FEFF}cafe${accent} cafe\u{301}\r\n"),
        ("windows.tf", "\u{FEFF}locals {\r\n  windows = <<-END\r\n    one\r\n\r\n      two\r\n  END\r\n}\r\n"),
    ]);
    let expected = json!(["café café\r\n", "\u{FEFF}cafe${accent} café\r\n", "one\r\n\r\n  two\r\n"]);
    assert_eq!(config_map_entry(&convert(root.unwrap().path(), &Inputs::default()).unwrap()), expected.to_string());
}

#[test]
fn a_resource_may_be_named_with_its_prefix() {
    let rest = resource("secret", "a", "depends_on = [resource.kubernetes_secret.b]") + &resource("secret", "b", "");
    let conversion = converted(&config_map_with("resource.kubernetes_secret.a.id", &rest), &Inputs::default());
    assert_eq!(config_map_entry(&conversion), json!("default/a"));
    assert_eq!(conversion.addresses[0].as_str(), "kubernetes_secret.b");
}

#[test]
fn variables_follow_terraforms_precedence() {
    let declared: String =
        "abcdef".chars().map(|name| format!("variable \"{name}\" {{ default = \"default\" }}\n")).collect();
    let set = |names: &str, text: &str| names.chars().map(|name| format!("{name} = \"{text}\"\n")).collect::<String>();
    let root = folder(&[
        ("main.tf", &config_map_with("join(\" \", [var.a, var.b, var.c, var.d, var.e, var.f])", &declared)),
        ("terraform.tfvars", &set("cdef", "tfvars")),
        ("z.auto.tfvars", &set("def", "auto")),
        ("chosen.json", r#"{"e": "file", "f": "file"}"#),
    ])
    .unwrap();
    let inputs = Inputs {
        environment: "bcdef".chars().map(|name| (format!("TF_VAR_{name}"), "environment".into())).collect(),
        var_files: vec![root.path().join("chosen.json")],
        vars: json_object(json!({"f": "vars"})),
        ..Inputs::default()
    };
    assert_eq!(config_map_entry(&convert(root.path(), &inputs).unwrap()), "default environment tfvars auto file vars");
}

#[test]
fn several_providers_are_refused_until_one_is_picked() {
    let main = "provider \"kubernetes\" { config_context = \"a\" }\nprovider \"kubernetes\" { alias = \"east\" }\n\
        module \"child\" {\n source = \"./child\"\n providers = { kubernetes = kubernetes.east }\n}\n";
    let root = folder(&[
        ("main.tf", &(resource("secret", "home", "") + main)),
        ("child/main.tf", &resource("secret", "away", "")),
    ])
    .unwrap();
    let pick = |provider: Option<&str>| {
        convert(root.path(), &Inputs { provider: provider.map(Into::into), ..Inputs::default() })
    };
    assert!(pick(None).unwrap_err().to_string().contains("several Kubernetes providers (kubernetes, kubernetes.east)"));
    assert!(pick(Some("west")).unwrap_err().to_string().contains("west is none of"));
    assert!(pick(Some("kubernetes")).unwrap().warnings[0].contains("connection settings"));
    let east = pick(Some("kubernetes.east")).unwrap();
    assert_eq!(
        east.resources.iter().map(|resource| &resource.address).collect::<Vec<_>>(),
        ["module.child.kubernetes_secret.away"]
    );
    assert_eq!(east.skipped[0].address, "kubernetes_secret.home");
}

#[test]
fn modules_may_feed_each_other_but_not_call_themselves() {
    let calls = "module \"a\" {\n source = \"./child\"\n given = module.b.fixed\n}\nmodule \"b\" {\n source = \"./child\"\n given = module.a.echo\n}";
    let child =
        "variable \"given\" {}\noutput \"fixed\" { value = \"x\" }\noutput \"echo\" { value = \"${var.given}!\" }\n";
    let root = folder(&[("main.tf", &config_map_with("module.b.echo", calls)), ("child/main.tf", child)]).unwrap();
    assert_eq!(config_map_entry(&convert(root.path(), &Inputs::default()).unwrap()), "x!!");
    assert!(failure("module \"a\" { source = \"./\" }").contains("nested too deeply"));
}

#[test]
fn fileset_follows_links_as_deep_as_its_pattern_and_passes_over_dangling_ones() {
    let main = config_map_with("join(\" \", fileset(\"child\", \"*/*/*.txt\"))", "");
    let root = folder(&[("main.tf", &main), ("child/a.txt", "")]).unwrap();
    for (target, link) in [(".", "child/loop"), ("missing", "child/dangling.txt"), ("a.txt", "child/b.txt")] {
        std::os::unix::fs::symlink(target, root.path().join(link)).unwrap();
    }
    assert_eq!(config_map_entry(&convert(root.path(), &Inputs::default()).unwrap()), "loop/loop/a.txt loop/loop/b.txt");
}

#[test]
fn what_is_left_out_gets_a_warning() {
    let claim = "spec { storage_class_name = \"\" }";
    let text = resource("persistent_volume_claim", "a", claim)
        + &resource("labels", "b", "")
        + &resource("token_request_v1", "c", "")
        + &resource("certificate_signing_request_v1", "d", "");
    let Conversion { resources, skipped, warnings, .. } = converted(&text, &Inputs::default());
    assert_eq!(resources[0].object["spec"], json!({}));
    assert_eq!(skipped.len(), 3);
    assert_eq!(warnings.len(), 4);
    let subjects = ["storage_class_name", "kubernetes_labels.b", "token_request_v1.c", "signing_request_v1.d"];
    assert!(warnings.iter().zip(subjects).all(|(warning, subject)| warning.contains(subject)), "{warnings:?}");
}

#[test]
fn base64gzip_warns_where_an_object_needs_it() {
    let unused = "locals {\n unused = base64gzip(1)\n}";
    assert!(warns(
        &converted(&config_map_with("base64gzip(1)", unused), &Inputs::default()),
        "main.tf:3: base64gzip gives other"
    ));
    assert_eq!(converted(&config_map_with("1", unused), &Inputs::default()).warnings, [""; 0]);
}

#[test]
fn a_conditional_needs_its_other_result_only_where_that_decides_its_type() {
    let source = "data \"aws_x\" \"a\" {}";
    let undecided = config_map_with("jsonencode(true ? 1 : data.aws_x.a.size)", source);
    assert!(failure(&undecided).starts_with("main.tf:3: data.aws_x.a.size comes from a data source"));
    for (size, expected) in [(json!(2), "1"), (json!("2"), "\"1\"")] {
        let inputs = Inputs { values: json_object(json!({"data.aws_x.a.size": size})), ..Inputs::default() };
        assert_eq!(config_map_entry(&converted(&undecided, &inputs)), expected);
    }
    let message = failure(&config_map_with("try(jsonencode(true ? { a = true } : { a = rsadecrypt(1, 2) }), 1)", ""));
    assert!(message.starts_with("main.tf:3: a conditional is not supported where"), "{message}");

    for (expression, expected) in [
        ("true ? 1 : data.aws_x.a.size", "1"),
        ("upper(\"n${true ? 1 : data.aws_x.a.size}\")", "N1"),
        ("jsonencode(true ? \"1\" : data.aws_x.a.size)", "\"1\""),
        ("jsonencode(true ? { a = 1, b = \"\" } : { a = 2, b = data.aws_x.a.size })", r#"{"a":1,"b":""}"#),
        ("length([for it in [] : it if(true ? true : it)])", "0"),
    ] {
        let conversion = converted(&config_map_with(expression, source), &Inputs::default());
        assert_eq!(config_map_entry(&conversion), json!(expected));
        assert_eq!(conversion.warnings, [""; 0]);
    }
}

#[test]
fn enabled_switches_a_resource_or_a_module_off() {
    let off = "lifecycle { enabled = false }";
    let rest = format!("module \"a\" {{\n source = \"./child\"\n {off}\n}}\n{}", resource("secret", "b", off));
    let main = config_map_with("jsonencode([module.a, kubernetes_secret.b])", &rest);
    let root = folder(&[("main.tf", &main), ("child/main.tf", &resource("secret", "a", ""))]).unwrap();
    let conversion = convert(root.path(), &Inputs::default()).unwrap();
    assert_eq!(config_map_entry(&conversion), json!("[null,null]"));
    assert_eq!(conversion.resources.len(), 1);
}

#[test]
fn the_old_ingress_is_upgraded() {
    let backend = |port: &str| format!("backend {{\n service_name = \"web\"\n service_port = {port}\n}}");
    let spec =
        format!("spec {{\n{}\nrule {{\nhttp {{\npath {{\n{}\n}}\n}}\n}}\n}}", backend("80"), backend("\"http\""));
    let object = &converted(&resource("ingress", "a", &spec), &Inputs::default()).resources[0].object;
    assert_eq!(object["apiVersion"], "networking.k8s.io/v1");
    assert_eq!(object["spec"]["defaultBackend"], json!({"service": {"name": "web", "port": {"number": 80}}}));
    let path = json!({"pathType": "ImplementationSpecific", "backend": {"service": {"name": "web", "port": {"name": "http"}}}});
    assert_eq!(object["spec"]["rules"][0]["http"]["paths"], json!([path]));
}

#[test]
fn sensitivity_follows_values_and_keeps_them_out_of_messages_and_diffs() {
    let rest = "variable \"pin\" {\n default = \"hunter2\"\n sensitive = true\n}\n".to_owned()
        + &resource("secret", "login", "data = { pin = var.pin }");
    let conversion = |expression| converted(&config_map_with(expression, &rest), &Inputs::default()).resources;
    let is_sensitive = |expression| {
        conversion(expression).iter().any(|resource| resource.object["kind"] == "ConfigMap" && resource.is_sensitive)
    };
    assert!(
        ["upper(var.pin)", "kubernetes_secret.login.data.pin", "[for it in [var.pin] : it][0]"].map(is_sensitive)
            == [true; 3]
    );
    assert!(["nonsensitive(var.pin)", "kubernetes_secret.login.metadata[0].name"].map(is_sensitive) == [false; 2]);
    for expression in
        ["tonumber(var.pin)", "file(var.pin)", "{}[var.pin]", "jsondecode(var.pin)", "templatefile(var.pin, {})"]
    {
        assert!(!failure(&config_map_with(expression, &rest)).contains("hunter2"));
    }
    let (before, after) = document::for_diff(&document::render(&conversion("var.pin")), &conversion("1"));
    assert!(!(before + &after).contains("hunter2") && !after.contains("aHVudGVyMg"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text_survives_the_encoders_and_the_file(text in "[ a\"#:\\\\\n\té😀-]{0,200}") {
        let inputs = Inputs { vars: json_object(json!({"text": text})), ..Inputs::default() };
        let source = config_map_with("yamldecode(yamlencode({ a = jsondecode(jsonencode([var.text])) })).a[0]", "variable \"text\" {}");
        let conversion = converted(&source, &inputs);
        prop_assert_eq!(config_map_entry(&conversion), json!(text));
        let loaded = manifest::load("", document::render(&conversion.resources).as_bytes()).unwrap();
        prop_assert_eq!(&loaded.documents[0], &conversion.resources[0].object);
    }

    #[test]
    fn a_heredoc_holds_every_line_before_its_marker(lines in prop::collection::vec("( |END|[a#/*\"<{}\\\\=]){0,5}", 0..5)) {
        prop_assume!(lines.iter().all(|line| line.trim() != "END"));
        let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
        let source = config_map_with(&format!("[<<END\n{text} END\n, <<END\nmore\nEND\n][0]"), "");
        prop_assert_eq!(config_map_entry(&converted(&source, &Inputs::default())), json!(text));
    }

    #[test]
    fn a_damaged_configuration_converts_or_fails_on_one_line(at in 0..3000usize, cut in 0..9usize, added in "[]\\[{}\"$%.,*~<0a\n-]{0,3}") {
        let source = include_str!("../../../../tests/terraform/cases/network/main.tf");
        let damaged = format!("{}{added}{}", &source[..at], &source[at + cut..]);
        match convert_text("main.tf", &damaged, &Inputs::default()) {
            Ok(conversion) => prop_assert!(conversion.resources.iter().all(|resource| resource.object["kind"].is_string())),
            Err(error) => prop_assert!(error.to_string().starts_with("main.tf:") && !error.to_string().contains('\n')),
        }
    }
}
