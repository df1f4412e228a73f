//! A field to wait for, by JSONPath.

use anyhow::{Result, anyhow};
use jsonpath_rust::parser::model::JpQuery;
use jsonpath_rust::parser::parse_json_path;
use jsonpath_rust::query::js_path_process;
use manifest::secret::is_secret;
use manifest::to_text;
use serde_json::Value;

use super::verdict::Verdict;

/// A field that is to exist, or to have a value.
#[derive(Clone, Debug)]
pub struct FieldTest {
    path: String,
    query: JpQuery,
    value: Option<Value>,
}

impl FieldTest {
    /// Parses `path` in kubectl's form, `{.status.phase}`, with or without the braces and the first dot, or in RFC
    /// 9535's.
    pub fn new(path: &str, value: Option<Value>) -> Result<Self> {
        let query = parse_json_path(&to_rfc_9535(path)).ok().filter(|query| !query.segments.is_empty());
        let query = query.ok_or_else(|| anyhow!("wait_fields: '{path}' is not a JSONPath such as .status.phase"))?;
        Ok(Self { path: path.into(), query, value })
    }

    /// Whether `object` has the field. Where the path selects several, all must have the value.
    pub fn verdict(&self, object: &Value) -> Verdict {
        let selected = js_path_process(&self.query, object).unwrap_or_default();
        let found: Vec<_> = selected.into_iter().map(|field| field.val()).filter(|field| !field.is_null()).collect();
        let path = &self.path;
        if found.is_empty() {
            return Verdict::Waiting(format!("{path} is not set"));
        }
        let Some(expected) = &self.value else { return Verdict::Ready };
        let Some(other) = found.iter().find(|field| !is_same(field, expected)) else { return Verdict::Ready };
        // A list or a mapping may hold a secret too.
        if is_secret(object) || other.is_array() || other.is_object() || expected.is_object() {
            return Verdict::Waiting(format!("{path} has another value"));
        }
        Verdict::Waiting(format!("{path} is {}, not {}", to_text(other), to_text(expected)))
    }
}

/// Whether `field` has the `expected` value. The two are compared as texts, since templates turn numbers and booleans
/// into text, and YAML turns `True` into a boolean.
fn is_same(field: &Value, expected: &Value) -> bool {
    if field.is_boolean() || expected.is_boolean() {
        to_text(field).eq_ignore_ascii_case(&to_text(expected))
    } else {
        to_text(field) == to_text(expected)
    }
}

/// `path` in the syntax of RFC 9535. kubectl lets a key after a dot hold `-`, `/` and escaped dots; the standard wants
/// such a key in brackets.
fn to_rfc_9535(path: &str) -> String {
    let path = path.trim();
    let unbraced = path.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(path);
    let path = unbraced.trim().trim_start_matches('$');
    let mut standard = String::from("$");
    let mut characters = path.chars().peekable();
    // What stands in brackets is in the standard syntax already, but for an escaped dot.
    let mut depth = 0;
    while let Some(character) = characters.next() {
        match character {
            '[' => depth += 1,
            ']' => depth -= 1,
            '.' if depth == 0 && characters.next_if_eq(&'.').is_some() => standard.push('.'),
            '.' if depth == 0 => continue,
            '*' if depth == 0 => {
                standard += "[*]";
                continue;
            }
            first if depth == 0 => {
                let mut key = String::from(first);
                while let Some(next) = characters.next_if(|next| !matches!(next, '.' | '[')) {
                    key.extend(if next == '\\' { characters.next() } else { Some(next) });
                }
                standard += &format!("['{key}']");
                continue;
            }
            '\\' if characters.peek() == Some(&'.') => continue,
            _ => {}
        }
        standard.push(character);
    }
    standard
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn kubectls_paths_and_standard_ones_are_read() {
        let conditions = json!([{"type": "Ready", "status": "True"}, {"type": "Full", "status": "False"}]);
        let object =
            json!({"metadata": {"labels": {"x.io/a-b": "3"}}, "status": {"up": true, "conditions": conditions}});
        for (path, value, ready) in [
            ("{.status.up}", Some(json!("True")), true),
            ("status.up", Some(json!(false)), false),
            ("$.status.down", None, false),
            (r".metadata.labels.x\.io/a-b", Some(json!(3)), true),
            (r".metadata.labels['x\.io/a-b']", None, true),
            (r#".status.conditions[?(@.type=="Ready")].status"#, Some(json!(true)), true),
            (".status.conditions[*].status", Some(json!("True")), false),
            ("..conditions[1].type", Some(json!("Full")), true),
        ] {
            assert_eq!(FieldTest::new(path, value).unwrap().verdict(&object) == Verdict::Ready, ready, "{path}");
        }
        for path in ["", "{}", ".status[", ".a[?(@.b=]"] {
            assert!(FieldTest::new(path, None).is_err(), "{path}");
        }
    }
}
