//! Label selectors, which must also judge objects that the server has not seen yet.
//!
//! kube matches and prints them. It cannot parse one and lacks `<` and `>`, so those two things are done here.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube_core::{Expression, SelectorExt};
use serde::Deserialize;
use serde_json::Value;

/// Requirements that must all hold. There is at least one, so a selector never stands for every object.
#[derive(Clone, Debug)]
pub struct Selector {
    requirements: Vec<Requirement>,
    text: String,
}

#[derive(Clone, Debug)]
enum Requirement {
    Expression(Expression),
    /// The label is a number that compares with the bound in this way.
    Compares {
        key: String,
        order: Ordering,
        bound: i64,
    },
}

/// The items of a list of label or field selectors as one text; `None` if all are blank.
pub fn join(parts: &[String]) -> Option<String> {
    let parts: Vec<_> = parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty()).collect();
    if parts.is_empty() { None } else { Some(parts.join(",")) }
}

impl Selector {
    /// Parses a list of selectors; `None` if all are blank. An error does not name the option, which the caller adds.
    pub fn parse(parts: &[String]) -> Result<Option<Self>> {
        let Some(text) = join(parts) else { return Ok(None) };
        // A comma within the brackets of `in (a,b)` parts values, and not requirements.
        let mut in_set = false;
        let is_between_requirements = |character| {
            in_set = (in_set || character == '(') && character != ')';
            character == ',' && !in_set
        };
        let mut requirements = Vec::new();
        for part in text.split(is_between_requirements) {
            requirements.push(requirement(part.trim()).with_context(|| {
                format!("cannot read '{part}'; write key=value, key!=value, key in (a,b), key or !key")
            })?);
        }
        Ok(Some(Self { requirements, text }))
    }

    /// Selects the objects whose label `key` has this value.
    pub fn equal(key: &str, value: &str) -> Self {
        let expression = Expression::Equal(key.into(), value.into());
        Self { text: expression.to_string(), requirements: vec![Requirement::Expression(expression)] }
    }

    /// Narrows the selector to the objects that `other` matches too.
    pub fn and(mut self, other: &Self) -> Self {
        self.requirements.extend(other.requirements.iter().cloned());
        self.text = format!("{},{}", self.text, other.text);
        self
    }

    /// What a workload or a Service selects its Pods by; `None` for an object that selects none.
    pub fn of_pods_of(object: &Value) -> Result<Option<Self>> {
        const INVALID: &str = "its spec.selector is not a label selector";
        let given = &object["spec"]["selector"];
        let selector = if given["matchLabels"].is_object() || given["matchExpressions"].is_array() {
            LabelSelector::deserialize(given).context(INVALID)?.try_into().context(INVALID)?
        } else {
            // A Service and a ReplicationController have the labels alone.
            kube_core::Selector::from_iter(texts_in(given))
        };
        if selector.selects_all() {
            return Ok(None);
        }
        Ok(Some(Self {
            text: selector.to_string(),
            requirements: selector.into_iter().map(Requirement::Expression).collect(),
        }))
    }

    /// The text to send to a server.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether the labels of `object` meet every requirement.
    pub fn matches(&self, object: &Value) -> bool {
        let labels = texts_in(&object["metadata"]["labels"]);
        self.requirements.iter().all(|requirement| match requirement {
            Requirement::Expression(expression) => expression.matches(&labels),
            Requirement::Compares { key, order, bound } => {
                let number = labels.get(key).and_then(|label| label.parse::<i64>().ok());
                number.is_some_and(|number| number.cmp(bound) == *order)
            }
        })
    }
}

/// The entries of `mapping` that are text. A definition may hold a null for a label that it removes.
fn texts_in(mapping: &Value) -> BTreeMap<String, String> {
    let entries = mapping.as_object().into_iter().flatten();
    entries.filter_map(|(key, value)| Some((key.clone(), value.as_str()?.to_owned()))).collect()
}

fn requirement(part: &str) -> Option<Requirement> {
    if let Some(key) = part.strip_prefix('!') {
        let key = word(key).filter(|key| !key.is_empty())?;
        return Some(Requirement::Expression(Expression::DoesNotExist(key)));
    }
    let (key, rest) = part.split_at(part.find(|character| !is_in_word(character)).unwrap_or(part.len()));
    if key.is_empty() {
        return None;
    }
    let key = key.to_owned();
    let rest = rest.trim_start();
    if rest.is_empty() {
        return Some(Requirement::Expression(Expression::Exists(key)));
    }
    // `==` is tried before `=`, which it begins with.
    let operator =
        ["==", "!=", "=", ">", "<", "in", "notin"].into_iter().find(|operator| rest.starts_with(operator))?;
    let operand = rest[operator.len()..].trim();
    Some(match operator {
        ">" => Requirement::Compares { key, order: Ordering::Greater, bound: operand.parse().ok()? },
        "<" => Requirement::Compares { key, order: Ordering::Less, bound: operand.parse().ok()? },
        "in" => Requirement::Expression(Expression::In(key, set(operand)?)),
        "notin" => Requirement::Expression(Expression::NotIn(key, set(operand)?)),
        "!=" => Requirement::Expression(Expression::NotEqual(key, word(operand)?)),
        _ => Requirement::Expression(Expression::Equal(key, word(operand)?)),
    })
}

/// The values in `(a, b)`.
fn set(text: &str) -> Option<BTreeSet<String>> {
    text.strip_prefix('(')?.strip_suffix(')')?.split(',').map(word).collect()
}

/// A label's key or value.
fn word(text: &str) -> Option<String> {
    let word = text.trim();
    if word.chars().all(is_in_word) { Some(word.to_owned()) } else { None }
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-_./".contains(character)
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
        ] {
            assert_eq!(Selector::parse(&[text.into()]).unwrap().unwrap().matches(&object), expected, "{text}");
        }
        assert!(Selector::parse(&[" ".into()]).unwrap().is_none());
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
        let text =
            |selector| Selector::of_pods_of(&json!({"spec": {"selector": selector}})).unwrap().map(|found| found.text);
        assert_eq!(text(spec).unwrap(), "a=b,c notin (d,e)");
        assert_eq!(text(json!({"a": "b"})).unwrap(), "a=b");
        assert_eq!([text(json!({"matchLabels": {}})), text(Value::Null)], [None, None]);
    }
}
