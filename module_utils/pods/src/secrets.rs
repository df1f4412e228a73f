//! The Secrets that a Pod can see, and so may print.

use std::collections::BTreeMap;

use cluster::{Address, Cluster, Resource};
use futures::future::join_all;
use manifest::{Object, items, secret};
use serde_json::Value;
use task::Task;

/// The fields of a Pod's spec that refer to a Secret, at any depth: of variables, volumes and their drivers.
const SECRET_REFERENCE_FIELDS: [&str; 5] = ["secretKeyRef", "secretRef", "secret", "nodePublishSecretRef", "azureFile"];
/// How a JSON Web Token begins: the base64 of `{"` and a letter.
const JWT_PREFIX: &str = "eyJ";

/// Conceals the values of each Secret that `pods` refer to. The error names one that cannot be read, and then no log
/// of theirs may be quoted.
pub async fn conceal(cluster: &Cluster, pods: &[&Value], task: &Task) -> Result<(), String> {
    let Some(namespace) = pods.first().map(|pod| pod.namespace()) else { return Ok(()) };
    let read = async |name: &str, is_optional: bool| {
        let address =
            Resource::builtin_named("v1", "Secret").and_then(|kind| Address::new(&kind, namespace, name).ok());
        let unreadable = || format!("the Secret {name} cannot be read");
        match cluster.get(&address.ok_or_else(unreadable)?).await {
            Ok(Some(found)) => {
                for value in &secret::values(&found) {
                    task.conceal(value);
                }
            }
            Ok(None) if is_optional => {}
            // The Pod has started, so it has seen values that cannot be read any more.
            Ok(None) => return Err(format!("the Secret {name} is gone")),
            Err(_) => return Err(unreadable()),
        }
        Ok(())
    };
    let reads = referenced_secrets(pods).into_iter().map(|(name, is_optional)| read(name, is_optional));
    join_all(reads).await.into_iter().collect()
}

/// Conceals what looks like a ServiceAccount's token in `log`. A projected token is in no Secret that could be read.
pub fn conceal_tokens_in(log: &str, task: &Task) {
    let words = log.split(|letter: char| !letter.is_ascii_alphanumeric() && !"._-".contains(letter));
    for word in words.filter(|word| word.starts_with(JWT_PREFIX) && word.contains('.')) {
        task.conceal(word);
    }
}

/// The name of each Secret that `pods` refer to, and whether they all start without it.
fn referenced_secrets<'p>(pods: &[&'p Value]) -> BTreeMap<&'p str, bool> {
    let mut found = BTreeMap::new();
    for pod in pods {
        // The kubelet only warns of a missing image pull Secret.
        for name in items(&pod["spec"]["imagePullSecrets"]).iter().filter_map(|entry| entry["name"].as_str()) {
            found.entry(name).or_insert(true);
        }
        find_references(&pod["spec"], &mut found);
    }
    found
}

fn find_references<'p>(value: &'p Value, found: &mut BTreeMap<&'p str, bool>) {
    for member in items(value) {
        find_references(member, found);
    }
    for (field, member) in value.as_object().into_iter().flatten() {
        match member["name"].as_str().or(member["secretName"].as_str()) {
            Some(name) if SECRET_REFERENCE_FIELDS.contains(&field.as_str()) => {
                // A Secret is optional only if every reference to it says so.
                *found.entry(name).or_insert(true) &= member["optional"] == true;
            }
            Some(_) | None => find_references(member, found),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_way_to_refer_to_a_secret_is_found() {
        let pod = json!({"spec": {
            "imagePullSecrets": [{"name": "pull"}],
            "initContainers": [{"name": "a", "envFrom": [{"secretRef": {"name": "all", "optional": true}}]}],
            "containers": [{"name": "b", "env": [
                {"name": "A", "valueFrom": {"secretKeyRef": {"name": "key", "key": "a", "optional": true}}},
                {"name": "B", "valueFrom": {"secretKeyRef": {"name": "key", "key": "b"}}},
                {"name": "C", "valueFrom": {"configMapKeyRef": {"name": "plain", "key": "c"}}},
            ]}],
            "volumes": [
                {"name": "c", "secret": {"secretName": "files"}},
                {"name": "d", "projected": {"sources": [{"secret": {"name": "part"}}]}},
                {"name": "e", "csi": {"nodePublishSecretRef": {"name": "driver"}}},
            ],
        }});
        let expected =
            [("all", true), ("driver", false), ("files", false), ("key", false), ("part", false), ("pull", true)];
        assert_eq!(referenced_secrets(&[&pod]), expected.into());
    }

    #[test]
    fn a_token_is_known_by_its_form() {
        let task = Task::default();
        let log = "Authorization: \"Bearer eyJhbGc.e30.c2ln\" for eyJust";
        conceal_tokens_in(log, &task);
        assert_eq!(task.redact(log), "Authorization: \"Bearer ********\" for eyJust");
    }
}
