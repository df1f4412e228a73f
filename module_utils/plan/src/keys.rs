//! A ConfigMap or a Secret of which a task sets some keys. An annotation records which, so that it can remove them later.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use manifest::{OWN_KEYS, Object, items, text};
use serde_json::{Value, json};

use crate::merge::merge;
use crate::record;

const DATA_FIELDS: [&str; 2] = ["data", "binaryData"];
const TOKEN_TYPE: &str = "kubernetes.io/service-account-token";
/// The keys that the token controller puts into the Secret of a ServiceAccount's token.
const TOKEN_KEYS: [&str; 3] = ["ca.crt", "namespace", "token"];

/// What a task says of the keys, beside the values in its definition.
#[derive(Clone, Debug)]
pub struct KeyRules {
    /// The keys with generated values, which are used only while the object has none. The cluster has their only copy.
    pub generated: Vec<String>,
    /// The keys to remove, whoever set them.
    pub removed: Vec<String>,
    /// What becomes of the keys that the task does not mention.
    pub unlisted: UnlistedKeys,
}

/// What becomes of the keys that a task does not mention.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UnlistedKeys {
    /// Keep every such key.
    Keep,
    /// Remove the keys to which an earlier task gave a value.
    RemoveOwn,
    /// Remove every such key.
    RemoveAll,
}

/// `live` with `desired` merged into it, and with the record of the keys that the task then owns.
pub(crate) fn merge_keys(live: &Value, desired: &Value, rules: &KeyRules) -> Value {
    let mut kept = live.clone();
    let listed = keys_of(desired);
    let removed = keys_to_remove(live, desired, rules);
    for field in DATA_FIELDS {
        if let Some(Value::Object(entries)) = kept.get_mut(field) {
            // A key that is listed may move from one field to the other.
            entries.retain(|key, _| !removed.contains(key.as_str()) && !listed.contains(key.as_str()));
            if entries.is_empty() {
                kept.remove_at(&[field]);
            }
        }
    }
    let mut merged = merge(&kept, desired, &Value::Null, None);
    // A new random value must not replace the one that is in use.
    for key in &rules.generated {
        if !text(&live["data"][key]).is_empty() {
            merged.mapping_at(&["data"]).insert(key.clone(), live["data"][key].clone());
        }
    }

    let own = own_keys(live, desired, rules);
    if own != recorded_keys(live) {
        record::remove(&mut merged, &[OWN_KEYS]);
        if let Some(annotation) = annotation_of(&own, live, desired) {
            merged.mapping_at(&["metadata", "annotations"]).insert(OWN_KEYS.into(), annotation.into());
        }
    }
    merged
}

/// Fails where the task would empty `live` without saying so, or could not record its keys.
pub(crate) fn check(live: &Value, desired: &Value, rules: &KeyRules) -> Result<()> {
    if rules.unlisted == UnlistedKeys::RemoveOwn && keys_of(desired).is_empty() {
        ensure!(
            keys_to_remove(live, desired, rules).is_empty(),
            "data gives no key, so the task would remove every key that it has set; \
             to remove one give it as null, and to remove all set exclusive: true"
        );
    }
    let own = own_keys(live, desired, rules);
    ensure!(
        own.is_empty() || rules.unlisted == UnlistedKeys::RemoveAll || annotation_of(&own, live, desired).is_some(),
        "it has more keys than an annotation can record, so a later task could not remove one; set exclusive: true"
    );
    Ok(())
}

fn keys_of(object: &Value) -> BTreeSet<&str> {
    DATA_FIELDS
        .into_iter()
        .filter_map(|field| object[field].as_object())
        .flatten()
        .map(|(key, _)| key.as_str())
        .collect()
}

/// The keys of `live` that the task removes.
fn keys_to_remove<'a>(live: &'a Value, desired: &Value, rules: &KeyRules) -> BTreeSet<&'a str> {
    let recorded = recorded_keys(live);
    let listed = keys_of(desired);
    let remains_token_secret = desired["type"].is_null() || desired["type"] == TOKEN_TYPE;
    let is_removed = |key: &&str| {
        if live["type"] == TOKEN_TYPE && TOKEN_KEYS.contains(key) {
            return !remains_token_secret;
        }
        match rules.unlisted {
            _ if rules.removed.iter().any(|removed| removed == key) => true,
            UnlistedKeys::Keep => false,
            UnlistedKeys::RemoveOwn => recorded.contains(*key),
            UnlistedKeys::RemoveAll => true,
        }
    };
    keys_of(live).into_iter().filter(|key| !listed.contains(key)).filter(is_removed).collect()
}

/// The keys that a later task removes if it does not list them. A generated one is never among them.
fn own_keys(live: &Value, desired: &Value, rules: &KeyRules) -> BTreeSet<String> {
    let mut own = if rules.unlisted == UnlistedKeys::Keep { recorded_keys(live) } else { BTreeSet::new() };
    own.extend(keys_of(desired).into_iter().map(str::to_owned));
    own.retain(|key| !rules.generated.contains(key) && !rules.removed.contains(key));
    own
}

/// The keys that earlier tasks have set. Without a record there are none, since nothing else tells who set a key.
fn recorded_keys(live: &Value) -> BTreeSet<String> {
    items(&record::read(live, OWN_KEYS).unwrap_or_default()).iter().map(|key| text(key).to_owned()).collect()
}

/// The text of the annotation that records `own`; `None` where there is no key to record, or no room.
fn annotation_of(own: &BTreeSet<String>, live: &Value, desired: &Value) -> Option<String> {
    if own.is_empty() {
        return None;
    }
    record::pack(json!(own).to_string(), record::room(desired, live, &[OWN_KEYS]))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    type Entries = BTreeMap<String, String>;

    fn rules(generated: &[String], unlisted: UnlistedKeys) -> KeyRules {
        KeyRules { generated: generated.into(), removed: Vec::new(), unlisted }
    }

    fn data(object: &Value) -> Entries {
        serde_json::from_value(object["data"].clone()).unwrap_or_default()
    }

    #[test]
    fn the_record_is_a_json_list_and_is_compressed_where_it_must_be() {
        let own = rules(&[], UnlistedKeys::RemoveOwn);
        let few = merge_keys(&json!({}), &json!({"data": {"b": "", "a": ""}}), &own);
        assert_eq!(few["metadata"]["annotations"][OWN_KEYS], r#"["a","b"]"#);

        let many: Entries = (0..3000).map(|number| (format!("{number:0100}"), String::new())).collect();
        let live = merge_keys(&json!({}), &json!({"data": many}), &own);
        assert!(text(&live["metadata"]["annotations"][OWN_KEYS]).starts_with("gzip:"));
        assert_eq!(merge_keys(&live, &json!({"data": {"a": ""}}), &own)["data"], json!({"a": ""}));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn only_the_keys_go_that_an_earlier_task_gave_a_value(
            of_others in prop::collection::btree_map("[u-w]", "x", 0..3),
            old in prop::collection::btree_map("[a-d]", "y", 1..4),
            new in prop::collection::btree_map("[a-d]", "z", 1..4),
        ) {
            let generated = Vec::from_iter(old.keys().take(1).cloned());
            let live = merge_keys(&json!({"data": of_others}), &json!({"data": old}), &rules(&generated, UnlistedKeys::RemoveOwn));
            let desired = json!({"data": new});

            let mut expected = of_others;
            expected.insert(generated[0].clone(), "y".into());
            expected.extend(new.clone());
            let merged = merge_keys(&live, &desired, &rules(&[], UnlistedKeys::RemoveOwn));
            prop_assert_eq!(data(&merged), expected);
            prop_assert_eq!(&merge_keys(&merged, &desired, &rules(&[], UnlistedKeys::RemoveOwn)), &merged);
            prop_assert_eq!(data(&merge_keys(&live, &desired, &rules(&[], UnlistedKeys::RemoveAll))), new);
        }

        #[test]
        fn a_generated_value_stays_unless_it_is_empty(old in "[x]?") {
            let generated = rules(&["a".into()], UnlistedKeys::RemoveOwn);
            let merged = merge_keys(&json!({"data": {"a": old}}), &json!({"data": {"a": "z"}}), &generated);
            prop_assert_eq!(merged, json!({"data": {"a": if old.is_empty() { "z" } else { "x" }}}));
        }
    }
}
