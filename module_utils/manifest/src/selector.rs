//! Label selectors, for objects that the server has not seen yet.

use anyhow::{Result, anyhow};
use serde_json::Value;

use crate::{items, text};

/// Requirements that must all hold.
#[derive(Clone, Debug, Default)]
pub struct Selector {
    requirements: Vec<(String, Test)>,
    source: String,
}

#[derive(Clone, Debug)]
enum Test {
    Exists(bool),
    In(Vec<String>),
    NotIn(Vec<String>),
    Above(i64),
    Below(i64),
}

impl Selector {
    /// Parses the items of a `label_selectors` option. Blank items are passed over.
    pub fn parse(parts: &[String]) -> Result<Self> {
        let source = parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(",");
        let mut in_set = false;
        let between_requirements = |character| {
            in_set = (in_set || character == '(') && character != ')';
            character == ',' && !in_set
        };
        let requirements = source.split(between_requirements).filter(|_| !source.is_empty()).map(|part| {
            requirement(part.trim()).ok_or_else(|| {
                anyhow!("label_selectors: cannot read '{part}'; write key=value, key!=value, key in (a,b), key or !key")
            })
        });
        Ok(Self { requirements: requirements.collect::<Result<_>>()?, source: source.clone() })
    }

    /// The selector in a workload's or a Service's `spec.selector`, in either of its forms.
    pub fn from_spec(selector: &Value) -> Result<Self> {
        let structured = selector["matchLabels"].is_object() || selector["matchExpressions"].is_array();
        let labels = if structured { &selector["matchLabels"] } else { selector };
        let equalities = labels.as_object().into_iter().flatten().map(|(key, value)| format!("{key}={}", text(value)));
        let expressions = items(&selector["matchExpressions"]).iter().map(|expression| {
            let key = text(&expression["key"]);
            let values = items(&expression["values"]).iter().map(text).collect::<Vec<_>>().join(",");
            match text(&expression["operator"]) {
                "Exists" => key.to_owned(),
                "DoesNotExist" => format!("!{key}"),
                operator => format!("{key} {} ({values})", operator.to_lowercase()),
            }
        });
        Self::parse(&equalities.chain(expressions).collect::<Vec<_>>())
    }

    /// Whether it selects everything.
    pub fn is_empty(&self) -> bool {
        self.requirements.is_empty()
    }

    /// The text to send to a server.
    pub fn as_str(&self) -> &str {
        &self.source
    }

    /// Whether the labels of `object` meet every requirement.
    pub fn matches(&self, object: &Value) -> bool {
        self.requirements.iter().all(|(key, test)| {
            let label = object["metadata"]["labels"][key].as_str();
            let among = |values: &[String]| values.iter().any(|value| label == Some(value));
            let number = label.and_then(|label| label.parse::<i64>().ok());
            match test {
                Test::Exists(wanted) => label.is_some() == *wanted,
                Test::In(values) => among(values),
                Test::NotIn(values) => !among(values),
                Test::Above(bound) => number.is_some_and(|number| number > *bound),
                Test::Below(bound) => number.is_some_and(|number| number < *bound),
            }
        })
    }
}

fn in_label(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-_./".contains(character)
}

fn requirement(part: &str) -> Option<(String, Test)> {
    let value = |text: &str| text.trim().chars().all(in_label).then(|| text.trim().to_owned());
    if let Some(key) = part.strip_prefix('!') {
        return value(key).filter(|key| !key.is_empty()).map(|key| (key, Test::Exists(false)));
    }
    let (key, rest) = part.split_at(part.find(|character| !in_label(character)).unwrap_or(part.len()));
    let rest = rest.trim_start();
    let set = |text: &str| {
        text.trim().strip_prefix('(')?.strip_suffix(')')?.split(',').map(value).collect::<Option<Vec<_>>>()
    };
    let operator =
        ["==", "!=", "=", ">", "<", "in", "notin", ""].into_iter().find(|operator| rest.starts_with(operator))?;
    let operand = &rest[operator.len()..];
    let test = match operator {
        "==" | "=" => Test::In(vec![value(operand)?]),
        "!=" => Test::NotIn(vec![value(operand)?]),
        ">" => Test::Above(operand.trim().parse().ok()?),
        "<" => Test::Below(operand.trim().parse().ok()?),
        "in" => Test::In(set(operand)?),
        "notin" => Test::NotIn(set(operand)?),
        _ => rest.is_empty().then_some(Test::Exists(true))?,
    };
    (!key.is_empty()).then(|| (key.to_owned(), test))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_form_of_requirement_is_read() {
        let object = json!({"metadata": {"labels": {"app": "web", "x.io/rank": "3"}}});
        for (text, expected) in [
            ("app=web", true),
            ("app == web, x.io/rank", true),
            ("app!=web", false),
            ("tier!=db", true),
            ("app in (db, web),x.io/rank>2", true),
            ("app notin (db,web)", false),
            ("!app", false),
            ("x.io/rank<3", false),
            ("app=", false),
            (" ", true),
        ] {
            assert_eq!(Selector::parse(&[text.into()]).unwrap().matches(&object), expected, "{text}");
        }
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["=web", "app web", "app in web", "a=b=c", "!", "a,,b", "app in (a"] {
            assert!(Selector::parse(&[text.into()]).is_err(), "{text}");
        }
    }

    #[test]
    fn a_workloads_selector_becomes_text() {
        let spec = json!({"matchLabels": {"a": "b"}, "matchExpressions": [{"key": "c", "operator": "NotIn", "values": ["d", "e"]}]});
        assert_eq!(Selector::from_spec(&spec).unwrap().as_str(), "a=b,c notin (d,e)");
        assert_eq!(Selector::from_spec(&json!({"a": "b"})).unwrap().as_str(), "a=b");
    }
}
