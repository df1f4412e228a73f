//! What a manifest means, however it was saved, and what is refused.

use manifest::{load, load_for_helm, to_yaml};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn documents(bytes: impl AsRef<[u8]>) -> Vec<Value> {
    load("m.yaml", bytes.as_ref()).expect("a readable manifest").documents
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    format!("{:#}", load("m.yaml", bytes.as_ref()).expect_err("a refusal"))
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

#[test]
fn scalars_have_the_types_that_kubectl_and_pyyaml_give() {
    let typed = json!({
        "yes": true, "on": true, "Off": false, "~": null, "0644": 420, "0o644": 420, "007": 7, "0x1F": 31, "0b101": 5,
        "1_000": 1000, "1.0": 1, "1.10": 1.1, ".5": 0.5, "+12": 12, "-0.5e+1": -5, "\"yes\"": "yes", "!!str 12": "12",
        "!!int \"12\"": 12, "!!binary aGk=": "hi", "!unsafe 12": "12", "9223372036854775808": 9223372036854775808u64,
    });
    for (text, expected) in typed.as_object().into_iter().flatten() {
        assert_eq!(&documents(format!("a: {text}"))[0]["a"], expected, "{text}");
    }
    for text in "y n yEs nUll 089 1e3 12e03 1e999 1:30 2001-12-14 = << inf 100m 1.2.3 . 0x -x _1".split(' ') {
        assert_eq!(documents(format!("a: {text}"))[0]["a"], text);
    }
}

#[test]
fn a_tag_that_is_not_standard_is_refused_by_its_line_and_never_quoted() {
    for value in
        ["!hunter2", "!hunter2 x", "!!hunter2", "!hunter2 |\n  x", "!hunter2 [a]", "!hunter2\n  a: b", "! hunter2"]
    {
        let refusal = refusal(format!("a: 1\nb: {value}\n\nc: 3"));
        assert!(refusal.starts_with("m.yaml: line 2: a value begins with !"), "{value}: {refusal}");
        assert!(!refusal.contains("hunter2"), "{value}");
    }
    assert!(!refusal("b: !a!hunter2").contains("hunter2"));
    assert_eq!(documents("a: !!map {b: !!seq ['!c']}"), [json!({"a": {"b": ["!c"]}})]);
}

#[test]
fn a_value_that_is_only_an_anchor_is_refused_unless_an_alias_uses_it() {
    for text in ["a: 1\npassword: &hunter2", "a: 1\npassword: &hunter2\n\n# c\nb: 2", "a: 1\nb: {c: &hunter2 }"] {
        assert_eq!(
            refusal(text),
            "m.yaml: line 2: a value begins with &, so it would be read as null; put text in quotes"
        );
    }
    assert_eq!(documents("a: &none\nb: *none\nc: &spare null"), [json!({"a": null, "b": null, "c": null})]);
}

#[test]
fn structures_read_as_their_authors_meant() {
    for (text, expected) in [
        ("on: 1\ny: 2\n0644: 3", json!([{"true": 1, "y": 2, "420": 3}])),
        ("b: &b {a: 1, c: 1}\nm: {a: 2, <<: *b}", json!([{"b": {"a": 1, "c": 1}, "m": {"a": 2, "c": 1}}])),
        ("<<: [{a: 1}, {a: 2}]", json!([{"a": 1}])),
        ("a: |\n  text", json!([{"a": "text"}])),
        ("a: |\r\n  b\r\n  c\r\n", json!([{"a": "b\nc\n"}])),
        ("a:\t1", json!([{"a": 1}])),
        ("---\n# nothing\n---\na: 1\n---\n", json!([{"a": 1}])),
        ("\u{FEFF}a: 1\n---\n\u{FEFF}a: 2\n\u{FEFF}---\na: 3", json!([{"a": 1}, {"a": 2}, {"a": 3}])),
        ("{\n\t\"a\": \"\\ud83d\\ude00\"\n}{\"a\": 1.0}", json!([{"a": "😀"}, {"a": 1}])),
        ("{\"a\": 1}\n---\n{a: 2}", json!([{"a": 1}, {"a": 2}])),
        ("{\"a\": 1e3}\n---\n{\"a\": \"\\ud83d\\ude00\"}", json!([{"a": 1000}, {"a": "😀"}])),
        ("{\"a\": 1}\n\u{FEFF}{\"a\": 2}", json!([{"a": 1}, {"a": 2}])),
        ("", json!([])),
    ] {
        assert_eq!(json!(documents(text)), expected, "{text:?}");
    }
}

#[test]
fn what_kubectl_takes_although_yaml_forbids_it_is_read() {
    for (text, expected) in [
        ("é: \"x\"# c\nb: [1]#c\nc: |#c\n  d\n", json!({"é": "x", "b": [1], "c": "d\n"})),
        (r#"a: "it\'s \\' \" \'""#, json!({"a": r#"it's \' " '"#})),
        ("a: [-, {b: -}]", json!({"a": ["-", {"b": "-"}]})),
        ("a: &k b\n*k: 1\nc: {*k: 2}", json!({"a": "b", "b": 1, "c": {"b": 2}})),
        ("a:\n  b:\n  |\n    one\n  c: \n  >-\n   two\n", json!({"a": {"b": "one\n", "c": "two"}})),
        ("a:\r\n|\r\n  one\r\n", json!({"a": "one\n"})),
    ] {
        assert_eq!(documents(text), [expected], "{text:?}");
    }
    for text in ["a: 1\n|\n  one\n", r#"a: "\q""#, "*k: 1"] {
        assert!(refusal(text).starts_with("m.yaml: line "), "{text:?}");
    }
}

#[test]
fn helm_has_its_own_numbers_tags_and_merges() {
    let read = |text: &str| load_for_helm("v.yaml", text.as_bytes());
    for (text, expected) in [
        (
            "[0X1F, 0O17, 0B11, 089, 1E3, .5_0, ._5, 1e999, -.nan]",
            json!([31, 15, 3, 89, 1000, 0.5, "._5", "1e999", "-.nan"]),
        ),
        ("[!Ref 12, !Map {a: y}, !!bool y, !!int 0X1F]", json!(["12", {"a": true}, true, 31])),
        ("{<<: {a: 1, b: 1}, a: 2, c: 2, <<: {c: 3}}", json!({"a": 2, "b": 1, "c": 3})),
    ] {
        assert_eq!(read(text).expect("readable values").documents, [expected], "{text}");
    }
    assert!(read("a: !hunter2").expect("readable values").refuse_loss().is_err());
    assert!(read("a: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n").is_err());
}

#[test]
fn a_repeated_key_is_refused_unless_its_value_is_the_same() {
    let lost = "the key a is repeated with another value, so the first would be lost; keep one";
    assert_eq!(refusal("a: hunter2\na:\n  b: 2"), format!("m.yaml: line 2: {lost}"));
    assert_eq!(refusal(r#"{"b": {"a": 1, "a": 2}}"#), format!("m.yaml: {lost}"));
    for text in ["a: {b: 1}\na: {b: 1}", r#"{"a": {"b": 1}, "a": {"b": 1}}"#] {
        assert_eq!(documents(text), [json!({"a": {"b": 1}})]);
    }
    // What a chart renders is not the user's to mend.
    assert_eq!(manifest::load_for_helm("", b"a: 1\na: 2").expect("a readable text").documents, [json!({"a": 2})]);
}

#[test]
fn what_cannot_be_read_for_certain_is_refused_by_file_and_cause() {
    let bomb: String = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))).collect();
    let tower: String = (1..200).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();
    for (bytes, cause) in [
        (b"kind: A\nkind: B".to_vec(), "line 2: kind is repeated, so an object would be lost; is a --- missing"),
        (br#"{"kind": "A", "kind": "B"}"#.to_vec(), "kind is repeated"),
        (b"a: 1\nb: Z\xFCrich".to_vec(), "line 2: the text is neither UTF-8 nor UTF-16"),
        (b"\xFF\xFEa\0:".to_vec(), "line 1: the text is neither UTF-8 nor UTF-16"),
        (utf16("a: hunter2", u16::to_le_bytes), "is UTF-16 without a byte order mark; save it as UTF-8"),
        (utf16("a: Zürich", u16::to_be_bytes), "is UTF-16 without a byte order mark; save it as UTF-8"),
        (b"a: hunter2\n\0\0".to_vec(), "line 2: it holds a NUL byte"),
        (b"a:\n  b: hunter2\n\tc: 2".to_vec(), "line 3"),
        (b"a: .inf".to_vec(), "no infinity"),
        (b"a: {{ name }}".to_vec(), "template"),
        (b"a: &a [*a]".to_vec(), "alias"),
        (b"a: &a 1\n---\nb: *a".to_vec(), "line 3"),
        (format!("a0: &a0 x\n{bomb}").into(), "aliases expand"),
        (format!("a0: &a0 x\n{tower}").into(), "levels deep"),
        ("[".repeat(10_000).into(), "levels deep"),
        ("- ".repeat(121).into(), "levels deep"),
        ("---\n1\n".repeat(100_001).into(), "more than 100000 documents"),
        (format!("[{}1]", "[],".repeat(600_000)).into(), "memory"),
    ] {
        let message = refusal(bytes);
        assert!(
            message.starts_with("m.yaml: ") && message.contains(cause) && !message.contains("hunter2"),
            "{message}"
        );
    }
}

fn any_value() -> impl Strategy<Value = Value> {
    let text = prop_oneof![
        "\\PC{0,8}",
        "[ -~\n\t]{0,12}",
        "(yes|no|on|y|null|~|<<|=|0[0-9]{1,3}|0o7|1_0|1e3|1\\.0|1:30|\\.5)"
    ];
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        text.clone().prop_map(Value::from)
    ];
    scalar.prop_recursive(3, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text.clone(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..ProptestConfig::default() })]

    #[test]
    fn every_way_of_saving_gives_the_same_object(value in any_value()) {
        let object = json!({"a": value});
        let yaml = to_yaml(&object);
        for saved in [
            yaml.clone().into_bytes(),
            yaml.replace('\n', "\r\n").into_bytes(),
            utf16(&format!("\u{FEFF}{yaml}"), u16::to_le_bytes),
            utf16(&format!("\u{FEFF}{yaml}"), u16::to_be_bytes),
            format!("{object:#}").into_bytes(),
            format!("# a comment\n{object}").into_bytes(),
        ] {
            prop_assert_eq!(&documents(saved), std::slice::from_ref(&object), "{}", yaml);
        }
    }
}
