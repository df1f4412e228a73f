//! Sends a number in quotes as a number where the kind's schema wants one, since templates produce these.

use serde_json::Value;

use crate::schema::{Shape, Type};

/// Converts quoted and whole-float numbers in the integer fields of `value`. Text fields are never altered.
pub fn integers(value: &mut Value, expected: Type) {
    match (expected.shape(), &mut *value) {
        // In a custom resource, int-or-string also stands for a quantity, and text is valid there.
        (Shape::IntOrString, _) if expected.name() != "IntOrString" => {}
        (Shape::Integer | Shape::IntOrString, Value::String(text)) => {
            // `0644` may be meant as octal or as decimal, so a leading zero is left for the server to refuse.
            if let Some(number) = text.parse::<i64>().ok().filter(|number| number.to_string() == *text) {
                *value = number.into();
            }
        }
        (Shape::Integer | Shape::IntOrString, Value::Number(number)) if number.is_f64() => {
            if let Some(whole) = number.as_f64().and_then(crate::scalar::from_float) {
                *value = whole;
            }
        }
        (Shape::Record | Shape::Map, Value::Object(entries)) => {
            for (key, member) in entries {
                if let Some(field) = expected.field(key) {
                    integers(member, field);
                }
            }
        }
        (Shape::List, Value::Array(items)) => {
            if let Some(item) = expected.item() {
                for member in items {
                    integers(member, item);
                }
            }
        }
        _ => {}
    }
}

/// Whether `value` holds anything that [`integers`] could convert, and so is worth fetching a schema for.
pub fn has_quoted_integer(value: &Value) -> bool {
    match value {
        Value::String(text) => text.parse::<i64>().is_ok(),
        Value::Array(items) => items.iter().any(has_quoted_integer),
        Value::Object(entries) => entries.iter().any(|(key, member)| key != "metadata" && has_quoted_integer(member)),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn deployment(number: Value, text: &str) -> Value {
        let container = json!({
            "ports": [{"containerPort": number}],
            "readinessProbe": {"httpGet": {"port": number}},
            "env": [{"name": "N", "value": text}],
            "resources": {"limits": {"cpu": text}},
        });
        let spec = json!({"replicas": number, "template": {"spec": {"containers": [container]}}});
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"labels": {"n": text}}, "spec": spec})
    }

    fn coerced(mut object: Value) -> Value {
        let expected = Type::of(&object).unwrap();
        integers(&mut object, expected);
        object
    }

    #[test]
    fn what_is_not_plainly_an_integer_stays() {
        for text in ["http", "25%", "0644", "1.5", "", "+1"] {
            assert_eq!(coerced(deployment(json!(text), text)), deployment(json!(text), text));
        }
        assert_eq!(coerced(deployment(json!(2.0), "")), deployment(json!(2), ""));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn only_integer_fields_lose_their_quotes(number: i32) {
            let text = number.to_string();
            prop_assert_eq!(coerced(deployment(json!(text), &text)), deployment(json!(number), &text));
        }
    }
}
