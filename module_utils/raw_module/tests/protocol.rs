//! The protocol, seen from outside: args in, one reply out.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use raw_module::{Failure, Module, answer, call, schema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Echoes its options.
#[derive(Deserialize, JsonSchema, Serialize)]
struct Echo {
    name: String,
    #[schemars(extend("default" = 5))]
    count: u32,
    #[schemars(extend("x-aliases" = ["inline"], "x-excludes" = ["src"]))]
    definition: Option<Value>,
    src: Option<String>,
    #[schemars(extend("writeOnly" = true))]
    token: Option<String>,
    state: Option<State>,
    nested: Option<Nested>,
    #[schemars(extend("x-empty" = "omit", "x-aliases" = ["remark"], "x-excludes" = ["src"]))]
    note: Option<String>,
    #[schemars(extend("x-empty" = "omit", "default" = ["default"]))]
    tags: Vec<String>,
    #[schemars(extend("x-empty" = "refuse"))]
    hosts: Option<Vec<String>>,
    #[schemars(extend("x-empty" = "refuse"))]
    one_or_several: Option<Value>,
}

#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "lowercase")]
enum State {
    /// A variant with a doc comment, which makes schemars write `oneOf`.
    Present,
    Absent,
}

#[derive(Deserialize, JsonSchema, Serialize)]
struct Nested {
    #[schemars(extend("x-empty" = "refuse"))]
    manager: String,
    #[serde(default)]
    force: bool,
}

const ECHO: Module = Module {
    name: "echo",
    action_group: None,
    source: "",
    examples: "",
    options: schema::of_options::<Echo>,
    result: schema::of_result::<Echo>,
    complete_failure: std::convert::identity,
    run: |options, task| {
        call(options, task, |args: Echo| match args.name.as_str() {
            "panic" => panic!("on request"),
            "leak" => Err(Failure::new(task, format!("refused\n{}", args.token.unwrap_or_default()))),
            _ => Ok(args),
        })
    },
};

fn reply_to(args: &[u8]) -> Value {
    serde_json::from_str(&answer(args, &[ECHO])).expect("one JSON reply")
}

fn reply(args: Value) -> Value {
    reply_to(args.to_string().as_bytes())
}

#[test]
fn aliases_nulls_text_and_defaults_are_resolved() {
    let echoed = reply(
        json!({"name": 7, "inline": {"a": null}, "src": null, "nested": "manager=me force=yes", "_ansible_new": 1}),
    );
    assert_eq!(echoed["name"], "7");
    assert_eq!(echoed["count"], 5);
    assert_eq!(echoed["definition"], json!({"a": null}));
    assert_eq!(echoed["nested"], json!({"manager": "me", "force": true}));
}

#[test]
fn each_fault_is_named() {
    for (args, message) in [
        (json!({}), "missing required arguments: name"),
        (json!({"name": "a", "nested": {}}), "missing required arguments: manager found in nested"),
        (json!({"name": "a", "inline": {}, "src": "b"}), "parameters are mutually exclusive: definition|src"),
        (json!({"name": "a", "state": "gone"}), "value of state must be one of: absent, present, got: gone"),
        (json!({"name": "a", "count": "lots"}), "argument 'count' is of type str and we were unable to convert to int"),
        (json!({"name": "a", "count": -1}), "value of count must be at least 0, got: -1"),
        (json!({"name": "a", "cuont": 1}), "Unsupported parameters for (echo) module: cuont. Did you mean count?"),
        (json!({"name": "leak", "token": "hunter2"}), "refused ********"),
        (json!([]), "The task's arguments must be a JSON object."),
    ] {
        assert_eq!(reply(args), json!({"failed": true, "changed": false, "msg": message}));
    }
}

#[test]
fn a_blank_text_counts_as_omitted_only_where_the_schema_says_so() {
    for blank in ["", " ", "\n\t"] {
        let echoed = reply(json!({"name": "a", "remark": blank, "src": blank, "tags": blank}));
        assert_eq!(echoed["note"], Value::Null);
        assert_eq!(echoed["src"], blank);
        assert_eq!(echoed["tags"], json!(["default"]));
    }
    assert_eq!(reply(json!({"name": "a", "note": " b "}))["note"], " b ");
    assert_eq!(reply(json!({"name": "a", "tags": ["b", " "]}))["tags"], json!(["b"]));
    assert_eq!(reply(json!({"name": "a", "tags": []}))["tags"], json!([]));
}

#[test]
fn a_blank_text_is_refused_where_the_schema_says_so() {
    for blank in ["", " ", "\n\t"] {
        for (option, value, message) in [
            ("nested", json!({"manager": blank}), "value of nested.manager must not be empty"),
            ("hosts", json!(["b", blank]), "an entry of hosts must not be empty"),
            ("hosts", json!(blank), "an entry of hosts must not be empty"),
            ("one_or_several", json!(blank), "value of one_or_several must not be empty"),
            ("one_or_several", json!(["b", blank]), "an entry of one_or_several must not be empty"),
        ] {
            assert_eq!(reply(json!({"name": "a", option: value}))["msg"], message);
        }
    }
    assert_eq!(reply(json!({"name": "a", "hosts": []}))["hosts"], json!([]));
}

/// Not a test: the program that the next one runs.
#[test]
#[ignore = "it ends the process"]
fn echo_as_a_program() {
    raw_module::main(&[ECHO]);
}

#[test]
fn a_panic_is_answered_with_its_place_and_without_its_text() {
    // The first argument is both the test to run and the path of the args file.
    let name = "echo_as_a_program";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), r#"{"name": "panic"}"#).unwrap();
    let mut program = std::process::Command::new(std::env::current_exe().unwrap());
    let output = program.args([name, "--ignored", "--nocapture"]).current_dir(&folder).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    let reply: Value = serde_json::from_str(&printed[printed.find('{').unwrap()..]).unwrap();
    assert!(output.status.success() && reply["failed"] == true && !printed.contains("on request"));
    assert!(reply["msg"].as_str().unwrap().starts_with(&format!("Internal error at {}:", file!())));
}

#[test]
fn what_python_writes_and_json_lacks_is_explained() {
    for args in [r#"{"name": NaN}"#, r#"{"name": "\udcff"}"#] {
        assert!(reply_to(args.as_bytes())["msg"].to_string().contains("Infinity, NaN and text that is not UTF-8"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_secret_never_shows_in_a_refusal(option in "count|src|nested|other|name", text in "[ -~]{0,10}") {
        let refused = reply(json!({"name": "a", "token": "s3cr3t-value", "state": "s3cr3t-value", option: text}));
        prop_assert_eq!(&refused["failed"], true);
        prop_assert!(!refused.to_string().contains("s3cr3t"));
    }
}
