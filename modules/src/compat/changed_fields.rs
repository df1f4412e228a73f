//! The fields in which two objects differ, which is what kubernetes.core gives as a diff.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

/// What each of two objects of `kind` has and the other has not.
pub fn changed_fields(kind: &str, before: &Value, after: &Value) -> (Value, Value) {
    (own_part(kind, &[], before, after), own_part(kind, &[], after, before))
}

/// The part of `own` that differs in `other`. Both lie at `path`, in which the items of a list take no step.
fn own_part(kind: &str, path: &[&str], own: &Value, other: &Value) -> Value {
    match (own, other) {
        (Value::Object(own), Value::Object(other)) => {
            let changed = own.iter().filter_map(|(name, value)| match other.get(name) {
                None => Some((name.clone(), value.clone())),
                Some(twin) if twin == value => None,
                Some(twin) => Some((name.clone(), own_part(kind, &[path, &[name]].concat(), value, twin))),
            });
            changed.collect::<Map<_, _>>().into()
        }
        (Value::Array(items), Value::Array(others)) => {
            own_items(kind, path, items, others).unwrap_or_else(|| own.clone())
        }
        _ => own.clone(),
    }
}

/// The items that differ, each with its key. `None` where the list is shown whole: it has no keys, or just a new order.
fn own_items(kind: &str, path: &[&str], items: &[Value], others: &[Value]) -> Option<Value> {
    let key = item_key(kind, path)?;
    let twins = by_key(others, key)?;
    if by_key(items, key)? == twins {
        return None;
    }
    let changed = items.iter().filter_map(|item| match twins.get(&item[key].to_string()) {
        None => Some(item.clone()),
        Some(&twin) if twin == item => None,
        Some(twin) => {
            let mut part = own_part(kind, path, item, twin);
            part[key] = item[key].clone();
            Some(part)
        }
    });
    Some(changed.collect())
}

/// `None` unless each item has a key of its own. TCP and UDP may share the number of a port.
fn by_key<'a>(items: &'a [Value], key: &str) -> Option<BTreeMap<String, &'a Value>> {
    let keyed: BTreeMap<_, _> = items.iter().filter_map(|item| Some((item.get(key)?.to_string(), item))).collect();
    (keyed.len() == items.len()).then_some(keyed)
}

/// The lists that kubernetes.core compares item by item. They are fewer than those that a server merges so.
fn item_key(kind: &str, path: &[&str]) -> Option<&'static str> {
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
            let (before, after) = (service(before), service(after));
            assert_eq!(changed_fields("Service", &before, &after), (before, after));
        }
    }
}
