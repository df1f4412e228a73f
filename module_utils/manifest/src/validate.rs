//! Checks an object against its kind's schema. Playbooks match on the wording of these faults.

use std::fmt;

use base64::prelude::*;
use serde_json::{Map, Value};
use text::suggest::did_you_mean;

use crate::schema::{Shape, Type};
use crate::secret::is_secret;
use crate::{field_path, items, unknown_fields};

/// Which faults count, beside a value of the wrong type.
#[derive(Clone, Copy)]
pub struct Rules {
    /// A field that the schema does not know.
    pub unknown_fields: bool,
    /// A required field that is missing. A patch may leave such fields out.
    pub missing_fields: bool,
}

/// One way in which an object does not fit its schema. It shows as its message.
#[derive(Debug)]
pub struct Fault {
    /// The path of the field, and what is wrong with it.
    pub message: String,
    /// Whether the field takes text and has a value of another type, which quotes would mend.
    pub needs_text: bool,
}

impl From<String> for Fault {
    fn from(message: String) -> Self {
        Self { message, needs_text: false }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

/// The message of each of `faults`.
pub fn messages(faults: Vec<Fault>) -> Vec<String> {
    faults.into_iter().map(|fault| fault.message).collect()
}

/// Every fault of `object`.
pub fn faults(object: &Value, expected: Type, rules: Rules) -> Vec<Fault> {
    let mut check = Check { rules, may_quote: !is_secret(object), faults: Vec::new() };
    if rules.unknown_fields {
        check.faults = unknown_fields::faults(object, expected).into_iter().map(Fault::from).collect();
    }
    check.value(object, expected, "");
    check.faults
}

/// `; did you mean NAME?` for the unknown field at `path`, or nothing.
pub fn hint_for(path: &str, root: Type) -> String {
    let steps = field_path::steps(path).unwrap_or_default();
    let Some((unknown, parents)) = steps.split_last() else { return String::new() };
    let parent = parents.iter().try_fold(root, |parent, step| parent.item().or_else(|| parent.field(step)));
    parent.map(|parent| did_you_mean(unknown, parent.fields().into_keys())).unwrap_or_default()
}

/// Whether the schema keeps a field at `path`.
pub fn keeps(path: &str, root: Type) -> bool {
    let mut parent = root;
    for step in field_path::steps(path).unwrap_or_default() {
        match parent.item().or_else(|| parent.field(&step)) {
            Some(child) => parent = child,
            None => return parent.keyword("x-kubernetes-preserve-unknown-fields") == true,
        }
    }
    true
}

struct Check {
    rules: Rules,
    /// Whether a fault may show the value, which it must not for a Secret.
    may_quote: bool,
    faults: Vec<Fault>,
}

impl Check {
    fn value(&mut self, value: &Value, expected: Type, path: &str) {
        let is_whole = value.is_i64() || value.is_u64();
        let wanted = match (expected.shape(), value) {
            (_, Value::Null) | (Shape::Any, _) => return,
            (Shape::Record | Shape::Map, Value::Object(entries)) => return self.mapping(entries, expected, path),
            (Shape::List, Value::Array(members)) => {
                let Some(item) = expected.item() else { return };
                for (index, member) in members.iter().enumerate() {
                    self.value(member, item, &format!("{path}[{index}]"));
                }
                return;
            }
            // The server's decoder passes over line breaks.
            (Shape::Bytes, Value::String(text)) if !is_base64(&text.replace(['\r', '\n'], "")) => {
                return self.faults.push(format!("{path}: the value is not base64").into());
            }
            (Shape::Text | Shape::Bytes | Shape::IntOrString | Shape::Quantity, Value::String(_))
            | (Shape::Number | Shape::Quantity, Value::Number(_))
            | (Shape::Boolean, Value::Bool(_)) => return self.scalar(value, expected, path),
            (Shape::Integer | Shape::IntOrString, _) if is_whole => return self.scalar(value, expected, path),
            (Shape::Record | Shape::Map, _) => "object",
            (Shape::List, _) => "array",
            (Shape::Text | Shape::Bytes | Shape::Quantity, _) => "string",
            (Shape::Integer | Shape::IntOrString, _) => "integer",
            (Shape::Number, _) => "number",
            (Shape::Boolean, _) => "boolean",
        };
        let message = format!("{path}: {} is not of type '{wanted}'", self.shown(value));
        self.faults.push(Fault { message, needs_text: wanted == "string" });
    }

    /// Checks `enum`, `minimum` and `maximum`, which only the schemas of custom resources have.
    fn scalar(&mut self, value: &Value, expected: Type, path: &str) {
        let choices = items(expected.keyword("enum"));
        let beyond = |keyword, order| {
            let limit = expected.keyword(keyword);
            let actual_order = value.as_f64()?.partial_cmp(&limit.as_f64()?)?;
            if actual_order == order { Some(limit) } else { None }
        };
        let fault = if !choices.is_empty() && !choices.contains(value) {
            format!("is not one of {}", expected.keyword("enum"))
        } else if let Some(minimum) = beyond("minimum", std::cmp::Ordering::Less) {
            format!("is less than the minimum of {minimum}")
        } else if let Some(maximum) = beyond("maximum", std::cmp::Ordering::Greater) {
            format!("is greater than the maximum of {maximum}")
        } else {
            return;
        };
        self.faults.push(format!("{path}: {} {fault}", self.shown(value)).into());
    }

    fn mapping(&mut self, entries: &Map<String, Value>, expected: Type, path: &str) {
        let below = |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
        for (key, member) in entries {
            if let Some(field) = expected.field(key) {
                self.value(member, field, &below(key));
            }
        }
        if !self.rules.missing_fields {
            return;
        }
        for key in expected.required() {
            let has_default = expected.field(key).is_some_and(|field| !field.keyword("default").is_null());
            if !entries.contains_key(key) && !has_default {
                self.faults.push(format!("{}: '{key}' is a required property", below(key)).into());
            }
        }
    }

    fn shown(&self, value: &Value) -> String {
        match value {
            Value::Array(_) => "a list".into(),
            Value::Object(_) => "a mapping".into(),
            Value::String(text) if self.may_quote && text.len() <= 80 => format!("'{text}'"),
            Value::Bool(_) | Value::Number(_) if self.may_quote => value.to_string(),
            _ => "the value".into(),
        }
    }
}

fn is_base64(text: &str) -> bool {
    // The server does not mind what the unused bits of the last character are.
    matches!(BASE64_STANDARD.decode(text), Ok(_) | Err(base64::DecodeError::InvalidLastSymbol { .. }))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn faults_of(object: Value) -> Vec<String> {
        messages(faults(&object, Type::of(&object).unwrap(), Rules { unknown_fields: true, missing_fields: true }))
    }

    #[test]
    fn each_fault_names_its_field() {
        let spec = json!({"replicas": "lots", "pasued": true, "template": {"spec": {"containers": [{"image": 1}]}}});
        assert_eq!(
            faults_of(json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {}, "spec": spec})),
            [
                "spec.pasued: unknown field; did you mean paused? ('pasued' was unexpected)",
                "spec.replicas: 'lots' is not of type 'integer'",
                "spec.template.spec.containers[0].image: 1 is not of type 'string'",
                "spec.template.spec.containers[0].name: 'name' is a required property",
                "spec.selector: 'selector' is a required property",
            ]
        );
    }

    #[test]
    fn a_secrets_value_is_not_quoted() {
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {}, "stringData": {"pin": 1234}});
        assert_eq!(faults_of(secret), ["stringData.pin: the value is not of type 'string'"]);
        let secret =
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": {}, "data": {"a": "cl ear", "b": "eA\n=="}});
        assert_eq!(faults_of(secret), ["data.a: the value is not base64"]);
    }
}
