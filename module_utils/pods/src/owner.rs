//! Which Pods belong to a workload. Its selector does not tell, since that of another may match the same labels.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::{Context, Result};
use cluster::{Address, Cluster, Collection, Query, Resource, Selectors};
use manifest::selector::Selector;
use manifest::{Object, items, text};
use plan::revision::TEMPLATE_HASH;
use serde_json::Value;

/// An operator's resource may own a Deployment, which owns a ReplicaSet, which owns the Pods.
const MOST_LEVELS: usize = 4;

/// The object by which a task names its Pods.
pub struct Owner {
    pub(crate) address: Address,
    /// As it was when the task began.
    pub(crate) object: Value,
    /// By uid, whether each controller that was looked into belongs to it.
    known: RefCell<HashMap<String, bool>>,
}

impl Owner {
    /// `object` is what lies at `address`.
    pub fn new(address: Address, object: Value) -> Self {
        Self { address, object, known: RefCell::default() }
    }

    /// Those of the `selected` Pods that are its own. An object that makes no Pods, such as a Service, stands for all.
    pub(crate) async fn own_pods(&self, cluster: &Cluster, selected: Vec<Value>) -> Result<Vec<Value>> {
        let makes_pods = ["template", "replicas"].iter().any(|field| !self.object["spec"][field].is_null());
        if !makes_pods {
            return Ok(selected);
        }
        let mut own = Vec::new();
        for pod in selected {
            if is_plainly_owned(&pod, &self.object) || self.owns_controller_of(cluster, &pod).await? {
                own.push(pod);
            }
        }
        Ok(own)
    }

    /// Whether its selector has matched a Pod that is not its own.
    pub(crate) fn has_met_strangers(&self) -> bool {
        self.known.borrow().values().any(|is_owned| !is_owned)
    }

    async fn owns_controller_of(&self, cluster: &Cluster, pod: &Value) -> Result<bool> {
        let mut reference = controller_of(pod).clone();
        let first = text(&reference["uid"]).to_owned();
        if let Some(known) = self.known.borrow().get(&first) {
            return Ok(*known);
        }
        for _ in 1..MOST_LEVELS {
            if reference.is_null() || reference["uid"] == self.object.uid() {
                break;
            }
            let controller = read(cluster, &reference, pod.namespace()).await;
            let controller = controller.with_context(|| format!("Failed to find out who owns {}", pod.id()))?;
            reference = controller_of(&controller.unwrap_or_default()).clone();
        }
        let is_owned = reference["uid"] == self.object.uid();
        self.known.borrow_mut().insert(first, is_owned);
        Ok(is_owned)
    }
}

/// Whether `pod` itself shows that it is `workload`'s, which spares a request and the right to read ReplicaSets.
pub fn is_plainly_owned(pod: &Value, workload: &Value) -> bool {
    // A Deployment names each ReplicaSet after itself and the hash that its Pods have as a label.
    let replica_set = format!("{}-{}", workload.name(), text(&pod["metadata"]["labels"][TEMPLATE_HASH]));
    items(&pod["metadata"]["ownerReferences"]).iter().any(|owner| {
        let is_its_replica_set =
            workload.kind() == "Deployment" && owner["kind"] == "ReplicaSet" && owner["name"] == replica_set;
        owner["uid"] == workload.uid() || is_its_replica_set
    })
}

/// What finds the revisions of `workload`, and any others that its selector matches; `None` if its kind keeps none.
pub fn history_query(workload: &Value) -> Result<Option<Query>> {
    let kind = plan::revision::kind_for(workload);
    let Some(resource) = kind.and_then(|kind| Resource::builtin_named("apps/v1", kind)) else { return Ok(None) };
    let selectors = Selectors::by_labels(Selector::of_pods_of(workload)?.as_ref());
    Ok(Some(Query::Matching(Collection::in_namespace(&resource, workload.namespace())?, selectors)))
}

/// Null for an object that has none.
fn controller_of(object: &Value) -> &Value {
    let owners = items(&object["metadata"]["ownerReferences"]);
    owners.iter().find(|owner| owner["controller"] == true).unwrap_or(&Value::Null)
}

/// `None` for one that is gone, or that the account may not read. Its Pods then count as another's.
async fn read(cluster: &Cluster, reference: &Value, namespace: &str) -> Result<Option<Value>> {
    let Some(resource) = cluster.resolve_in(reference.api_version(), reference.kind()).await? else { return Ok(None) };
    match cluster.get(&Address::new(&resource, namespace, text(&reference["name"]))?).await {
        Err(error) if error.is(403) => Ok(None),
        found => Ok(found?.filter(|object| reference["uid"] == object.uid())),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_replica_set_is_known_by_its_whole_name() {
        let deployment = |name| json!({"kind": "Deployment", "metadata": {"name": name, "uid": name}});
        let owner = json!({"kind": "ReplicaSet", "name": "web-canary-5d", "uid": "set"});
        let pod = json!({"metadata": {"labels": {"pod-template-hash": "5d"}, "ownerReferences": [owner]}});
        assert!(is_plainly_owned(&pod, &deployment("web-canary")));
        assert!(!is_plainly_owned(&pod, &deployment("web")));
        assert!(!is_plainly_owned(&json!({"metadata": {}}), &deployment("web")));
    }
}
