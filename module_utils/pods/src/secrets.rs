//! The Secrets that a Pod can see, and so may print.

use std::collections::BTreeMap;

use cluster::{Address, Cluster, Resource};
use futures::future::join_all;
use manifest::{Object, items, secret};
use serde_json::Value;
use task::Task;

/// The fields of a Pod's spec that refer to a Secret, at any depth: of variables, volumes and their drivers.
const REFERENCES: [&str; 5] = ["secretKeyRef", "secretRef", "secret", "nodePublishSecretRef", "azureFile"];
/// How the header of a JSON Web Token begins.
const TOKEN_START: &str = "eyJ";

/// Conceals the values of each Secret that `pods` refer to. The error names one that cannot be read, and then no log
/// of theirs may be quoted.
pub async fn conceal(cluster: &Cluster, pods: &[&Value], task: &Task) -> Result<(), String> {
    let Some(namespace) = pods.first().map(|pod| pod.namespace()) else { return Ok(()) };
    let read = async |name: &str, may_be_missing: bool| {
        let address =
            Resource::builtin_named("v1", "Secret").and_then(|kind| Address::new(&kind, namespace, name).ok());
        let unreadable = || format!("the Secret {name} cannot be read");
        match cluster.get(&address.ok_or_else(unreadable)?).await {
            Ok(Some(found)) => secret::values(&found).iter().for_each(|value| task.conceal(value)),
            Ok(None) if may_be_missing => {}
            // The Pod has started, so it has seen values that can no longer be told.
            Ok(None) => return Err(format!("the Secret {name} is gone")),
            Err(_) => return Err(unreadable()),
        }
        Ok(())
    };
    let reads = referred_to(pods).into_iter().map(|(name, may_be_missing)| read(name, may_be_missing));
    join_all(reads).await.into_iter().collect()
}

/// Conceals what looks like a service account's token in `log`. That is in no Secret, and so cannot be read.
pub fn conceal_tokens_in(log: &str, task: &Task) {
    let words = log.split(|letter: char| !letter.is_ascii_alphanumeric() && !"._-".contains(letter));
    for word in words.filter(|word| word.starts_with(TOKEN_START) && word.contains('.')) {
        task.conceal(word);
    }
}

/// The name of each, and whether a Pod starts without it.
fn referred_to<'p>(pods: &[&'p Value]) -> BTreeMap<&'p str, bool> {
    let mut found = BTreeMap::new();
    for pod in pods {
        for name in items(&pod["spec"]["imagePullSecrets"]).iter().filter_map(|entry| entry["name"].as_str()) {
            found.entry(name).or_insert(true);
        }
        find_references(&pod["spec"], &mut found);
    }
    found
}

fn find_references<'p>(value: &'p Value, found: &mut BTreeMap<&'p str, bool>) {
    items(value).iter().for_each(|member| find_references(member, found));
    for (field, member) in value.as_object().into_iter().flatten() {
        match member["name"].as_str().or(member["secretName"].as_str()) {
            Some(name) if REFERENCES.contains(&field.as_str()) => {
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
        assert_eq!(referred_to(&[&pod]), expected.into());
    }

    #[test]
    fn a_token_is_known_by_its_form() {
        let (task, log) = (Task::default(), "Authorization: \"Bearer eyJhbGc.e30.c2ln\" for eyJust");
        conceal_tokens_in(log, &task);
        assert_eq!(task.redact(log), "Authorization: \"Bearer ********\" for eyJust");
    }
}
