//! A ConfigMap or a Secret that is to have exactly the keys of its definition.

use manifest::{Object, text};
use serde_json::Value;

use crate::merge::merge;

/// What the cluster itself puts into the Secret of a service account's token.
const TOKEN_KEYS: [&str; 3] = ["ca.crt", "namespace", "token"];

/// `live` with `desired` laid over it, and with no other keys. One of the `generated` keeps a value that it has.
pub(crate) fn lay_over(live: &Value, desired: &Value, generated: &[String]) -> Value {
    let mut keyless = live.clone();
    keyless.remove_at(&["data"]);
    keyless.remove_at(&["binaryData"]);
    let mut merged = merge(&keyless, desired, &Value::Null, None);
    let of_cluster: &[&str] = if merged["type"] == "kubernetes.io/service-account-token" { &TOKEN_KEYS } else { &[] };
    for key in generated.iter().map(String::as_str).chain(of_cluster.iter().copied()) {
        if !text(&live["data"][key]).is_empty() {
            merged.mapping_at(&["data"]).insert(key.into(), live["data"][key].clone());
        }
    }
    merged
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_keys_are_the_definitions_and_a_generated_value_stays(
            old in prop::collection::btree_map("[a-d]", "[xy]?", 0..4),
            new in prop::collection::btree_map("[a-d]", "z", 1..4),
        ) {
            let generated = Vec::from_iter(new.keys().take(1).cloned());
            let (live, desired) = (json!({"data": old, "binaryData": {"e": ""}, "other": 1}), json!({"data": new}));
            let mut expected = new.clone();
            expected.extend(old.into_iter().filter(|(key, value)| generated.contains(key) && !value.is_empty()));
            let merged = lay_over(&live, &desired, &generated);
            prop_assert_eq!(&merged, &json!({"data": expected, "other": 1}));
            prop_assert_eq!(lay_over(&merged, &desired, &generated), merged);
        }
    }
}
