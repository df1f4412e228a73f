//! Keeps a task's values out of what helm prints when it fails.
//!
//! Any value may be a secret, but most are words such as `nginx`, whose masking everywhere would garble a diff or a
//! Pod's name. So every value is masked in helm's failures, and only those that look secret in all other output.

use base64::prelude::*;
use raw_module::{MASK, Task};
use serde_json::Value;

/// As in every message, a shorter text is not masked.
const SHORTEST: usize = 4;
/// A text of this length is not within another word by chance.
const NO_ACCIDENT: usize = 8;
const SECRET_ENDINGS: [&str; 8] = ["password", "passwd", "pass", "passphrase", "token", "secret", "key", "credentials"];

/// Conceals each text beneath a key that names a credential.
pub fn conceal_credentials(values: &Value, task: &Task) {
    match values {
        Value::Array(members) => members.iter().for_each(|member| conceal_credentials(member, task)),
        Value::Object(members) => {
            for (key, member) in members {
                match member {
                    Value::String(secret) if names_credential(key) => {
                        task.conceal(secret);
                        task.conceal(&BASE64_STANDARD.encode(secret));
                    }
                    other => conceal_credentials(other, task),
                }
            }
        }
        _ => {}
    }
}

fn names_credential(key: &str) -> bool {
    let key = key.to_lowercase();
    // These name a Secret, or the key of a label.
    let is_reference = key.starts_with("existing") || matches!(key.as_str(), "key" | "topologykey");
    !is_reference && SECRET_ENDINGS.iter().any(|ending| key.ends_with(ending))
}

/// Each text in `values`, in the forms in which a chart or a server may repeat it.
pub fn texts_in(values: &Value) -> Vec<String> {
    match values {
        Value::Array(members) => members.iter().flat_map(texts_in).collect(),
        Value::Object(members) => members.values().flat_map(texts_in).collect(),
        Value::String(text) if text.len() >= SHORTEST => {
            let escaped = values.to_string();
            let whole = [escaped[1..escaped.len() - 1].to_owned(), BASE64_STANDARD.encode(text)];
            text.lines().map(|line| line.trim().to_owned()).chain(whole).filter(|part| part.len() >= SHORTEST).collect()
        }
        _ => Vec::new(),
    }
}

/// `text` with each of `words` masked, except a short one within a longer word.
pub fn mask_words(text: &str, words: &[String]) -> String {
    let mut present: Vec<_> = words.iter().filter(|word| text.contains(*word)).collect();
    present.sort_by_key(|word| std::cmp::Reverse(word.len()));
    present.into_iter().fold(text.to_owned(), |text, word| {
        let (mut masked, mut done) = (String::new(), 0);
        for (start, _) in text.match_indices(word) {
            let end = start + word.len();
            // A quoted text has `\n` for a line break.
            let before = text[..start].strip_suffix("\\n").map_or(&text[..start], |_| "");
            let is_part = before.ends_with(char::is_alphanumeric) || text[end..].starts_with(char::is_alphanumeric);
            if !is_part || word.len() >= NO_ACCIDENT {
                masked += &text[done..start];
                masked += MASK;
                done = end;
            }
        }
        masked + &text[done..]
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_is_masked_as_a_word_in_each_of_its_forms() {
        let words = texts_in(&json!({"a": ["valid", "tw\"o"], "b": "one line\nand more", "short": "is"}));
        assert_eq!(
            mask_words(r#"x-valid is invalid: "tw\"o", dmFsaWQ=, "then\nand more""#, &words),
            r#"x-******** is invalid: "********", ********, "then\n********""#
        );
    }

    #[test]
    fn a_long_value_is_masked_within_a_word_too() {
        assert_eq!(mask_words("myopensesame1", &["opensesame".into()]), "my********1");
    }

    #[test]
    fn only_what_looks_like_a_credential_is_concealed_everywhere() {
        let task = Task::default();
        let values = json!({"image": "nginx", "db": [{"rootPassword": "hunter2", "existingSecret": "db-login"}]});
        conceal_credentials(&values, &task);
        assert_eq!(task.redact("nginx hunter2 aHVudGVyMg== db-login"), "nginx ******** ******** db-login");
    }
}
