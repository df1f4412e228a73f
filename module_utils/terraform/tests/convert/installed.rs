//! Modules from a registry or from git.

use serde_json::{Value, json};
use terraform::{Conversion, Inputs, convert};

use crate::{config_map_entry, config_map_with, folder, json_object, resource, warns};

const SITE: &str = "module \"inner\" { source = \"./inner\" }\noutput \"name\" { value = path.module }";
const INNER: &str = "module \"deep\" { source = \"git::https://user:hunter2@example.com/deep.git?ref=v1\" }";
/// A module of another provider's resources. Its `count` needs a data source, so converting it whole would fail.
const CLOUD: &str = "data \"aws_x\" \"a\" {}\nresource \"aws_y\" \"a\" {}\noutput \"name\" { value = \"cloud\" }\n\
    module \"zones\" {\n source = \"./zones\"\n count = data.aws_x.a.size\n}";

/// A `modules.json` in which the module `site.inner.deep` was installed from the source `deep`.
fn records(deep: &str) -> String {
    let record = |key, source, folder| json!({"Key": key, "Source": source, "Version": "1.2.0", "Dir": folder});
    let records = [
        record("site", "registry.terraform.io/a/site/kubernetes", "store/site"),
        record("site.inner.deep", deep, "store/deep"),
        record("cloud", "registry.opentofu.org/a/cloud/aws", "store/cloud"),
        record("removed", "registry.terraform.io/a/site/kubernetes", "store/removed"),
    ];
    json!({"Modules": records}).to_string()
}

fn with_records(main: &str, records: &str, inputs: &Inputs) -> Result<Conversion, String> {
    let data_folder = inputs.environment.get("TF_DATA_DIR").map_or(".terraform", String::as_str);
    let root = folder(&[
        ("main.tf", main),
        (&format!("{data_folder}/modules/modules.json"), records),
        ("store/site/main.tf", SITE),
        ("store/site/inner/main.tf", INNER),
        ("store/deep/main.tf", &resource("secret", "deep", "")),
        ("store/cloud/main.tf", CLOUD),
        ("store/cloud/zones/main.tf", "resource \"aws_y\" \"a\" {}"),
    ]);
    convert(root.map_err(|error| error.to_string())?.path(), inputs).map_err(|error| error.to_string())
}

fn call(name: &str, source: &str, version: &str) -> String {
    format!("module \"{name}\" {{\n source = \"{source}\"\n version = \"{version}\"\n}}\n")
}

const DEEP: &str = "git::https://user:hunter2@example.com/deep.git?ref=v1";

#[test]
fn nested_modules_are_read_from_where_init_put_them() {
    let main = config_map_with("module.site.name", &call("site", "a/site/kubernetes", ">= 1, < 2"));
    let elsewhere = Inputs { environment: [("TF_DATA_DIR".into(), "data".into())].into(), ..Inputs::default() };
    for (records, inputs) in [(records(DEEP), Inputs::default()), (format!("\u{FEFF}{}\r\n", records(DEEP)), elsewhere)]
    {
        let conversion = with_records(&main, &records, &inputs).unwrap();
        assert_eq!(config_map_entry(&conversion), "store/site");
        assert_eq!(conversion.addresses[1..], ["module.site.module.inner.module.deep.kubernetes_secret.deep"]);
        assert_eq!(conversion.warnings, [""; 0]);
    }
}

fn skipping(modules: &[&str]) -> Inputs {
    Inputs { skipped_modules: modules.iter().map(|address| (*address).into()).collect(), ..Inputs::default() }
}

#[test]
fn a_module_that_is_missing_or_out_of_date_fails_unless_it_is_named_to_be_skipped() {
    for (main, deep, address, reason) in [
        (call("other", "a/site/kubernetes", "1.2.0"), DEEP, "module.other", "it is not installed"),
        (call("removed", "a/site/kubernetes", "1.2.0"), DEEP, "module.removed", "it is not installed"),
        (call("site", "a/site/kubernetes", "~> 1.3"), DEEP, "module.site", "another version of it is installed"),
        (
            call("site", "a/site/kubernetes", "1.2.0"),
            &DEEP.replace("v1", "v2"),
            "module.site.module.inner.module.deep",
            "it was installed from another source",
        ),
    ] {
        let message = with_records(&main, &records(deep), &Inputs::default()).unwrap_err();
        let advice = format!("run `terraform init`, or leave it out with skip_modules: [{address}]");
        assert!(message.ends_with(&format!("{address}: {reason}; {advice}")), "{message}");

        let conversion = with_records(&main, &records(deep), &skipping(&[address])).unwrap();
        assert_eq!(conversion.skipped.iter().map(|skipped| &skipped.address).collect::<Vec<_>>(), [address]);
        assert!(conversion.resources.is_empty() && !warns(&conversion, "hunter2"));
    }
    let message =
        with_records(&call("site", "a/site/kubernetes", "1"), "{\"Modules\": \"hunter2\"}", &Inputs::default());
    assert!(message.unwrap_err().ends_with("modules.json: it is not a valid list of modules; run `terraform init`"));
}

#[test]
fn a_module_without_objects_is_read_only_for_its_outputs() {
    let main = config_map_with("module.cloud.name", &call("cloud", "a/cloud/aws", "1.2.0"));
    let conversion = with_records(&main, &records(DEEP), &Inputs::default()).unwrap();
    assert_eq!(config_map_entry(&conversion), "cloud");
    assert_eq!(conversion.skipped.iter().map(|skipped| &skipped.address).collect::<Vec<_>>(), ["module.cloud"]);
}

#[test]
fn values_still_stand_in_for_the_outputs() {
    let main = config_map_with("module.cloud.name", &call("cloud", "a/cloud/aws", "1.2.0"));
    let supplied = |values: Value| Inputs { values: json_object(values), ..Inputs::default() };
    for values in [json!({"module.cloud.name": "given"}), json!({"module.cloud": {"name": "given"}})] {
        assert_eq!(config_map_entry(&with_records(&main, &records(DEEP), &supplied(values)).unwrap()), "given");
    }
}

#[test]
fn no_other_missing_value_hides_a_module_that_is_not_installed() {
    let rest = call("other", "a/site/kubernetes", "1.2.0") + "variable \"unset\" {}";
    for expression in ["var.unset", "try(module.other.name, 1)", "true ? 1 : module.other.name"] {
        let message =
            with_records(&config_map_with(expression, &rest), &records(DEEP), &Inputs::default()).unwrap_err();
        assert!(message.contains("module.other: it is not installed"), "{message}");
    }
}

#[test]
fn a_named_module_is_skipped_though_it_is_installed_and_in_every_instance() {
    let main = "module \"site\" {\n source = \"a/site/kubernetes\"\n count = 2\n}\n\
        module \"near\" {\n source = \"./store/deep\"\n}";
    let inputs = skipping(&["module.site.module.inner.module.deep", "module.near"]);
    assert_eq!(with_records(main, &records(DEEP), &inputs).unwrap().addresses, [""; 0]);
}

#[test]
fn a_name_to_skip_that_is_no_module_is_refused() {
    let main = call("site", "a/site/kubernetes", "1.2.0");
    for address in ["site", "module.sight", "module.site[0]", "module.site.module.deep", ""] {
        let message = with_records(&main, &records(DEEP), &skipping(&[address])).unwrap_err();
        assert!(message.starts_with(&format!("skip_modules: {address} names no module")), "{message}");
    }
}
