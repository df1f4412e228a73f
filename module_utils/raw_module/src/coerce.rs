//! Converts a value to an option's type as Ansible does: ad-hoc arguments all arrive as text.

use serde_json::{Map, Value};

use crate::schema::names;

/// The value in the type that `schema` names. One that does not convert is left for validation to refuse.
pub(crate) fn coerce(value: Value, schema: &Value) -> Value {
    let converted = match (schema["type"].as_str(), &value) {
        // A `$` or a `~` in a document is its content, and must not be expanded.
        (None, Value::String(text)) if is_document(text) => None,
        (Some("string") | None, Value::String(text)) if schema["format"] == "path" => Some(expand_path(text).into()),
        (None, Value::Array(items)) if schema["format"] == "path" => {
            Some(items.iter().map(|item| coerce(item.clone(), schema)).collect())
        }
        // YAML reads an unquoted choice `true` or `false` as a boolean.
        (Some("string"), Value::Bool(flag)) if names(schema, "enum").any(|choice| choice == flag.to_string()) => {
            Some(flag.to_string().into())
        }
        // Ansible converts with Python's `str`.
        (Some("string"), Value::Bool(flag)) => Some(if *flag { "True" } else { "False" }.into()),
        (Some("string"), Value::Number(number)) => Some(number.to_string().into()),
        (Some("boolean"), Value::String(text)) => boolean(text),
        (Some("boolean"), Value::Number(number)) => boolean(number.to_string().trim_end_matches(".0")),
        (Some("integer"), Value::String(text)) => integer(text),
        (Some("integer"), Value::Number(number)) => integer(&number.to_string()),
        (Some("number"), Value::String(text)) => serde_json::from_str(text).ok().map(Value::Number),
        (Some("array"), Value::String(text)) => Some(list(text)),
        (Some("array"), Value::Bool(_) | Value::Number(_) | Value::Object(_)) => Some(vec![value.clone()].into()),
        (Some("object"), Value::String(text)) => dictionary(text),
        _ => None,
    };
    converted.unwrap_or(value)
}

/// Whether an option that takes a path or a document was given the document: a dictionary arrives as text from an
/// ad-hoc call, and a file's contents from a lookup.
pub fn is_document(text: &str) -> bool {
    text.trim_start().starts_with('{') || text.trim().contains('\n')
}

/// `path` with its `~` and its variables expanded, as for an option of the format `path`.
pub fn expand_path(path: &str) -> String {
    host::account::expand_home(&expand_variables(path))
}

/// `text` with each `$VARIABLE` that is set replaced.
pub fn expand_variables(text: &str) -> String {
    shellexpand::env_with_context_no_errors(text, |name| std::env::var(name).ok()).into()
}

/// The name of the first `$VARIABLE` in `text` that is set.
pub fn first_variable_in(text: &str) -> Option<String> {
    for after_dollar in text.split('$').skip(1) {
        let name: String = after_dollar
            .trim_start_matches('{')
            .chars()
            .take_while(|letter| letter.is_ascii_alphanumeric() || *letter == '_')
            .collect();
        if !name.is_empty() && std::env::var_os(&name).is_some() {
            return Some(name);
        }
    }
    None
}

fn boolean(text: &str) -> Option<Value> {
    match text.trim().to_lowercase().as_str() {
        "y" | "yes" | "on" | "1" | "true" | "t" => Some(true.into()),
        "n" | "no" | "off" | "0" | "false" | "f" => Some(false.into()),
        _ => None,
    }
}

/// A whole number, which may be written as `3.0`.
fn integer(text: &str) -> Option<Value> {
    let (whole, fraction) = text.trim().split_once('.').unwrap_or((text.trim(), ""));
    if fraction.bytes().any(|digit| digit != b'0') {
        return None;
    }
    whole.parse::<i64>().ok().map(Value::from)
}

/// A JSON list, one JSON dictionary, or entries separated by commas.
fn list(text: &str) -> Value {
    match serde_json::from_str(text) {
        Ok(list @ Value::Array(_)) => list,
        Ok(only @ Value::Object(_)) => vec![only].into(),
        _ => text.split(',').collect(),
    }
}

/// JSON, or `key=value` pairs separated by commas or spaces.
fn dictionary(text: &str) -> Option<Value> {
    if text.trim_start().starts_with('{') {
        return serde_json::from_str(text).ok();
    }
    let mut pairs = vec![String::new()];
    let mut quote = None;
    for character in text.chars() {
        match (quote, character) {
            (None, '"' | '\'') => quote = Some(character),
            (None, ',' | ' ') => pairs.push(String::new()),
            (Some(open), _) if open == character => quote = None,
            _ => pairs.last_mut()?.push(character),
        }
    }
    let mut map = Map::new();
    for pair in pairs.iter().filter(|pair| !pair.is_empty()) {
        let (key, value) = pair.split_once('=')?;
        map.insert(key.into(), value.into());
    }
    if map.is_empty() { None } else { Some(map.into()) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn coerce_to(type_name: &str, value: Value) -> Value {
        coerce(value, &json!({"type": type_name}))
    }

    #[test]
    fn converts_as_ansible_does() {
        for (name, given, expected) in [
            ("boolean", json!("Yes"), json!(true)),
            ("boolean", json!(0), json!(false)),
            ("boolean", json!("perhaps"), json!("perhaps")),
            ("integer", json!(" 3"), json!(3)),
            ("integer", json!(3.0), json!(3)),
            ("integer", json!("3.5"), json!("3.5")),
            ("string", json!(true), json!("True")),
            ("string", json!(1.5), json!("1.5")),
            ("array", json!("a,b"), json!(["a", "b"])),
            ("array", json!(r#"[{"port": 80}]"#), json!([{"port": 80}])),
            ("object", json!("a=1, b='x y'"), json!({"a": "1", "b": "x y"})),
            ("object", json!(r#"{"a": 1}"#), json!({"a": 1})),
            ("object", json!("word"), json!("word")),
        ] {
            assert_eq!(coerce_to(name, given.clone()), expected, "{given} as {name}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn an_integer_survives_being_text(number: i64) {
            prop_assert_eq!(coerce_to("integer", coerce_to("string", json!(number))), json!(number));
        }

        #[test]
        fn coercing_twice_changes_nothing(text in "[ -~]{0,12}", name in "string|boolean|integer|array|object") {
            let once = coerce_to(&name, json!(text));
            prop_assert_eq!(coerce_to(&name, once.clone()), once);
        }
    }
}
