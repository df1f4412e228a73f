//! Lays values over a chart's defaults, and compares them.

use serde_json::Value;

/// What a chart sees of the `given` values. A null removes a default.
pub fn over_defaults(defaults: Value, given: Value) -> Value {
    match (defaults, given) {
        (Value::Object(mut merged), Value::Object(given)) => {
            for (key, value) in given {
                match merged.remove(&key) {
                    Some(_) if value.is_null() => {}
                    default => {
                        merged.insert(key, over_defaults(default.unwrap_or_default(), value));
                    }
                }
            }
            merged.into()
        }
        (_, given) => given,
    }
}

/// `values` without the nulls in its mappings. This is for comparisons, since helm keeps some nulls and drops others,
/// by its version and its flags.
pub fn without_nulls(values: Value) -> Value {
    let Value::Object(members) = values else { return values };
    members
        .into_iter()
        .filter(|(_, member)| !member.is_null())
        .map(|(key, member)| (key, without_nulls(member)))
        .collect()
}

/// Whether two values are equal with their numbers taken as floats, which is how helm keeps them.
pub fn is_same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(one), Value::Number(other)) => one.as_f64() == other.as_f64(),
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| is_same(one, other))
        }
        (Value::Object(one), Value::Object(other)) => {
            let is_in_other = |(key, value)| other.get::<String>(key).is_some_and(|other| is_same(value, other));
            one.len() == other.len() && one.iter().all(is_in_other)
        }
        _ => one == other,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;
    use text::chart_values::overlay;

    use super::*;

    fn values() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![Just(Value::Null), (0..3).prop_map(Value::from), Just(json!([1]))];
        let mapping = |inner| prop::collection::btree_map("[abc]", inner, 0..3).prop_map(|members| json!(members));
        mapping(leaf.prop_recursive(3, 12, 3, move |inner| mapping(inner.boxed())).boxed())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn laying_the_same_values_over_again_changes_nothing(lower in values(), upper in values()) {
            let once = overlay(lower, upper.clone());
            prop_assert!(is_same(&overlay(once.clone(), upper), &once));
        }
    }

    #[test]
    fn a_null_is_kept_among_values_and_removes_a_default() {
        let lower = json!({"a": {"b": 1, "c": [1, 2]}, "d": 1});
        let upper = json!({"a": {"b": null, "c": [3]}, "e": null});
        assert_eq!(overlay(lower.clone(), upper.clone()), json!({"a": {"b": null, "c": [3]}, "d": 1, "e": null}));
        assert_eq!(over_defaults(lower, upper), json!({"a": {"c": [3]}, "d": 1, "e": null}));
    }
}
