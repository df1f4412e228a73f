//! The fields in which two objects differ, which is what kubernetes.core gives as a diff.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

/// The part of `before` that differs in `after`, and the part of `after` that differs in `before`.
pub fn changed_fields(kind: &str, before: &Value, after: &Value) -> (Value, Value) {
    (differing_part(kind, &[], before, after), differing_part(kind, &[], after, before))
}

/// The part of `own` that differs in `other`. Both lie at `path`, which has field names and no list indexes.
fn differing_part(kind: &str, path: &[&str], own: &Value, other: &Value) -> Value {
    match (own, other) {
        (Value::Object(own_fields), Value::Object(other_fields)) => {
            let mut differing = Map::new();
            for (name, value) in own_fields {
                let part = match other_fields.get(name) {
                    None => value.clone(),
                    Some(counterpart) if counterpart == value => continue,
                    Some(counterpart) => differing_part(kind, &[path, &[name]].concat(), value, counterpart),
                };
                differing.insert(name.clone(), part);
            }
            differing.into()
        }
        (Value::Array(items), Value::Array(others)) => {
            differing_items(kind, path, items, others).unwrap_or_else(|| own.clone())
        }
        _ => own.clone(),
    }
}

/// The items that differ, each with its merge key. `None` where the list is shown whole: it has no merge key, or only
/// its order differs.
fn differing_items(kind: &str, path: &[&str], items: &[Value], others: &[Value]) -> Option<Value> {
    let key = merge_key(kind, path)?;
    let counterparts = by_key(others, key)?;
    if by_key(items, key)? == counterparts {
        return None;
    }
    let mut differing = Vec::new();
    for item in items {
        match counterparts.get(&item[key].to_string()) {
            None => differing.push(item.clone()),
            Some(&counterpart) if counterpart == item => {}
            Some(counterpart) => {
                let mut part = differing_part(kind, path, item, counterpart);
                part[key] = item[key].clone();
                differing.push(part);
            }
        }
    }
    Some(differing.into())
}

/// The items by the value of their field `key`. `None` if one lacks it or two share it, as a TCP and a UDP port may.
fn by_key<'a>(items: &'a [Value], key: &str) -> Option<BTreeMap<String, &'a Value>> {
    let mut keyed = BTreeMap::new();
    for item in items {
        if keyed.insert(item.get(key)?.to_string(), item).is_some() {
            return None;
        }
    }
    Some(keyed)
}

/// The field that identifies an item, for a list that kubernetes.core compares item by item. A strategic merge patch
/// knows more such lists.
fn merge_key(kind: &str, path: &[&str]) -> Option<&'static str> {
    let in_pod = match (kind, path) {
        ("Service", ["spec", "ports"]) => return Some("port"),
        ("ServiceAccount", ["secrets"])
        | ("MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration", ["webhooks"]) => return Some("name"),
        ("Pod", ["spec", rest @ ..])
        | ("DaemonSet" | "Deployment" | "Job" | "StatefulSet", ["spec", "template", "spec", rest @ ..]) => rest,
        _ => return None,
    };
    match in_pod {
        ["imagePullSecrets" | "volumes"] => Some("name"),
        ["containers" | "ephemeralContainers" | "initContainers", in_container @ ..] => match in_container {
            [] | ["env"] => Some("name"),
            ["ports"] => Some("containerPort"),
            ["volumeDevices"] => Some("devicePath"),
            ["volumeMounts"] => Some("mountPath"),
            _ => None,
        },
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_side_keeps_what_the_other_lacks() {
        let before = json!({"same": 1, "data": {"a": "1", "gone": "x"}, "labels": {"a": "b"}, "list": [1, 2]});
        let after = json!({"same": 1, "data": {"a": "2"}, "labels": {"a": "b", "new": "c"}, "list": [1, 3]});
        assert_eq!(
            changed_fields("Thing", &before, &after),
            (
                json!({"data": {"a": "1", "gone": "x"}, "labels": {}, "list": [1, 2]}),
                json!({"data": {"a": "2"}, "labels": {"new": "c"}, "list": [1, 3]})
            )
        );
        assert_eq!(changed_fields("Thing", &json!({}), &after), (json!({}), after));
    }

    #[test]
    fn containers_are_compared_one_by_one() {
        let pod = |containers| json!({"spec": {"containers": containers}});
        let before = pod(json!([{"name": "a", "image": "1", "env": [{"name": "A"}]}, {"name": "b"}]));
        let after = pod(json!([{"name": "a", "image": "1", "env": [{"name": "A"}, {"name": "B"}]}, {"name": "b"}]));
        assert_eq!(
            changed_fields("Pod", &before, &after),
            (pod(json!([{"name": "a", "env": []}])), pod(json!([{"name": "a", "env": [{"name": "B"}]}])))
        );
    }

    #[test]
    fn a_list_whose_keys_do_not_tell_the_change_is_shown_whole() {
        let service = |ports| json!({"spec": {"ports": ports}});
        for (before, after) in [
            (json!([{"port": 53}]), json!([{"port": 53, "protocol": "UDP"}, {"port": 53}])),
            (json!([{"port": 1}, {"port": 2}]), json!([{"port": 2}, {"port": 1}])),
            (json!([{"port": 1}]), json!([{"port": 1}, "text"])),
        ] {
            let before = service(before);
            let after = service(after);
            assert_eq!(changed_fields("Service", &before, &after), (before, after));
        }
    }
}
