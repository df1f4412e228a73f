//! Keeps a task's values out of what helm prints when it fails.
//!
//! Any value may be a secret, but most are words such as `nginx`, whose masking everywhere would garble a diff or a
//! Pod's name. So every value is masked in helm's failures, and only those that look secret in all other output.

use std::ops::Range;

use base64::prelude::*;
use manifest::schema::BUILTINS;
use regex::Regex;
use serde_json::Value;
use task::{Secrets, Task};

/// A value of this many bytes is not part of another word by chance, so it is masked there too.
const LONG_VALUE: usize = 8;
/// Phrases of helm's that playbooks match on. They stay readable even if a value is one of their words.
const HELMS_PHRASES: [&str; 11] = [
    "Error: ",
    "UPGRADE FAILED",
    "INSTALLATION FAILED",
    // Without its first letter, the phrase is found with `K` and with `k`.
    "ubernetes cluster unreachable",
    "another operation (install/upgrade/rollback) is in progress",
    "has no deployed releases",
    "release: not found",
    "no matches for kind",
    "invalid ownership metadata",
    "timed out waiting for the condition",
    "context deadline exceeded",
];
/// The patterns in which helm and the server name an object or its template. `NAME` and `KIND` are placeholders.
const OBJECT_NAME_PATTERNS: [&str; 9] = [
    r"NAME(/charts/NAME)*/templates/[\w./-]+",
    r#"KIND "NAME" in namespace "(NAME)?""#,
    r#""NAME" with kind KIND"#,
    r#"name: "NAME" namespace: "(NAME)?""#,
    r#"for kind "KIND" in version "[a-z0-9./-]+""#,
    r#"resource KIND/(NAME)?/NAME"#,
    r#"object (NAME)?/NAME [a-z0-9./-]+, Kind=KIND"#,
    r#"\b[A-Z]\w+(\.[a-z0-9.-]+) "NAME" is invalid:"#,
    r#"\b(ConfigMap|Secret|Service|ServiceAccount|Pod|PersistentVolumeClaim) "NAME" is invalid:"#,
];

/// Adds each text in `values` to `secrets`, also in base64, as a chart's Secret repeats it.
pub fn add_texts(values: &Value, secrets: &mut Secrets) {
    match values {
        Value::Array(members) => {
            for member in members {
                add_texts(member, secrets);
            }
        }
        Value::Object(members) => {
            for member in members.values() {
                add_texts(member, secrets);
            }
        }
        Value::String(text) => secrets.add_with_encoding(text, &BASE64_STANDARD.encode(text)),
        _ => {}
    }
}

/// `text` with each of `words` masked. A short word within a longer one stays, and so do the kinds and names of
/// objects.
pub fn mask_words(text: &str, words: &Secrets, task: &Task) -> String {
    let mut secret = words.places_in(text);
    secret.retain(|place| place.len() >= LONG_VALUE || !is_within_word(text, place));
    if secret.is_empty() {
        return text.into();
    }
    let kinds = BUILTINS.iter().map(|builtin| builtin.kind);
    let vocabulary: Vec<_> = kinds.chain(HELMS_PHRASES).map(str::to_owned).collect();
    let mut readable = task::places_of(&vocabulary, text);
    readable.extend(task.readable_places(text));
    readable.extend(object_names_in(text));
    task::cover(text, secret, &readable)
}

fn is_within_word(text: &str, place: &Range<usize>) -> bool {
    let before = &text[..place.start];
    // A quoted text has `\n` for a line break, and that `n` belongs to no word.
    let continues_word = before.ends_with(char::is_alphanumeric) && !before.ends_with("\\n");
    continues_word || text[place.end..].starts_with(char::is_alphanumeric)
}

/// The places in `text` at which an object or a template is named.
fn object_names_in(text: &str) -> Vec<Range<usize>> {
    let pattern =
        OBJECT_NAME_PATTERNS.join("|").replace("KIND", "[A-Z][A-Za-z0-9]+").replace("NAME", "[a-z0-9][a-z0-9.:-]*");
    let Ok(regex) = Regex::new(&format!("(?-u){pattern}")) else { return Vec::new() };
    regex.find_iter(text).map(|found| found.range()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn texts_in(values: &Value) -> Secrets {
        let mut secrets = Secrets::default();
        add_texts(values, &mut secrets);
        secrets
    }

    #[test]
    fn a_value_is_masked_as_a_word_in_each_of_its_forms() {
        let words = texts_in(&json!({"a": ["valid", "tw\"o"], "b": "one line\nand more", "short": "is"}));
        assert_eq!(
            mask_words(r#"x-valid is invalid: "tw\"o", dmFsaWQ=, "then\nand more""#, &words, &Task::default()),
            r#"x-******** is invalid: "********", ********, "then\n********""#
        );
    }

    #[test]
    fn a_long_value_is_masked_within_a_word_too() {
        assert_eq!(mask_words("myopensesame1", &texts_in(&json!("opensesame")), &Task::default()), "my********1");
    }

    #[test]
    fn kinds_names_and_helms_phrases_stay_readable() {
        let words = texts_in(&json!(["ConfigMap", "Widget", "store", "cluster", "kind", "hunter2"]));
        let mask = |text| mask_words(text, &words, &Task::default());
        for text in [
            r#"ConfigMap "store-web" in namespace "store" exists"#,
            r#"cannot patch "store" with kind Widget: Widget.a.test "store" is invalid: spec"#,
            r#"name: "store" namespace: "" from "": no matches for kind "Widget" in version "a.test/v1""#,
            "Error: Kubernetes cluster unreachable",
            "template: store/charts/cluster/templates/kind.yaml:1:2",
        ] {
            assert_eq!(mask(text), text);
        }
        assert_eq!(mask(r#"Password "hunter2" is invalid: no"#), r#"Password "********" is invalid: no"#);
    }
}
