//! Which Pods belong to a workload. Its selector does not tell, since that of another may match the same labels.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::{Context, Result};
use cluster::{Address, Cluster, Collection, Query, Resource, Selectors};
use manifest::selector::Selector;
use manifest::{Object, items, text};
use plan::revision::TEMPLATE_HASH;
use serde_json::Value;

/// The longest chain of owners that is followed. An operator's resource may own a Deployment, which owns a ReplicaSet,
/// which owns the Pods.
const MAX_OWNER_DEPTH: usize = 4;

/// The object by which a task names its Pods.
pub struct Owner {
    pub(crate) address: Address,
    /// The object as it was when the task began.
    pub(crate) object: Value,
    /// For the uid of each Pod's controller that was looked up, whether the object owns that controller.
    owns_controller: RefCell<HashMap<String, bool>>,
}

impl Owner {
    /// The owner `object`, which was read from `address`.
    pub fn new(address: Address, object: Value) -> Self {
        Self { address, object, owns_controller: RefCell::default() }
    }

    /// The `selected` Pods that the object owns. For an object that makes no Pods, such as a Service, all of them
    /// count.
    pub(crate) async fn own_pods(&self, cluster: &Cluster, selected: Vec<Value>) -> Result<Vec<Value>> {
        let makes_pods = ["template", "replicas"].iter().any(|field| !self.object["spec"][field].is_null());
        if !makes_pods {
            return Ok(selected);
        }
        let mut own = Vec::new();
        for pod in selected {
            if is_owned_by_reference(&pod, &self.object) || self.owns_controller_of(cluster, &pod).await? {
                own.push(pod);
            }
        }
        Ok(own)
    }

    /// Whether the object's selector has matched a Pod of another owner.
    pub(crate) fn has_seen_foreign_pods(&self) -> bool {
        self.owns_controller.borrow().values().any(|is_owned| !is_owned)
    }

    /// Whether the chain of controllers above `pod` leads to the object.
    async fn owns_controller_of(&self, cluster: &Cluster, pod: &Value) -> Result<bool> {
        let mut reference = controller_of(pod).clone();
        let controller_uid = text(&reference["uid"]).to_owned();
        if let Some(is_owned) = self.owns_controller.borrow().get(&controller_uid) {
            return Ok(*is_owned);
        }
        for _ in 1..MAX_OWNER_DEPTH {
            if reference.is_null() || reference["uid"] == self.object.uid() {
                break;
            }
            let controller = read_owner(cluster, &reference, pod.namespace()).await;
            let controller = controller.with_context(|| format!("Failed to find out who owns {}", pod.id()))?;
            reference = controller_of(&controller.unwrap_or_default()).clone();
        }
        let is_owned = reference["uid"] == self.object.uid();
        self.owns_controller.borrow_mut().insert(controller_uid, is_owned);
        Ok(is_owned)
    }
}

/// Whether the owner references of `pod` alone show that it belongs to `workload`. That spares a request, and the RBAC
/// permission to read ReplicaSets.
pub fn is_owned_by_reference(pod: &Value, workload: &Value) -> bool {
    // A Deployment names each ReplicaSet after itself and the hash that its Pods have as a label.
    let replica_set = format!("{}-{}", workload.name(), text(&pod["metadata"]["labels"][TEMPLATE_HASH]));
    items(&pod["metadata"]["ownerReferences"]).iter().any(|owner| {
        let is_its_replica_set =
            workload.kind() == "Deployment" && owner["kind"] == "ReplicaSet" && owner["name"] == replica_set;
        owner["uid"] == workload.uid() || is_its_replica_set
    })
}

/// The query for the revisions of `workload`, and any others that its selector matches; `None` if its kind keeps none.
pub fn history_query(workload: &Value) -> Result<Option<Query>> {
    let kind = plan::revision::kind_for(workload);
    let Some(resource) = kind.and_then(|kind| Resource::builtin_named("apps/v1", kind)) else { return Ok(None) };
    let selectors = Selectors::by_labels(Selector::of_pods_of(workload)?.as_ref());
    Ok(Some(Query::Matching(Collection::in_namespace(&resource, workload.namespace())?, selectors)))
}

/// The owner reference to the controller of `object`; null if it has none.
fn controller_of(object: &Value) -> &Value {
    let owners = items(&object["metadata"]["ownerReferences"]);
    owners.iter().find(|owner| owner["controller"] == true).unwrap_or(&Value::Null)
}

/// The object that an owner `reference` names; `None` if it is gone, or RBAC forbids reading it. Its Pods then count as
/// another owner's.
async fn read_owner(cluster: &Cluster, reference: &Value, namespace: &str) -> Result<Option<Value>> {
    let Some(resource) = cluster.resolve_in(reference.api_version(), reference.kind()).await? else { return Ok(None) };
    match cluster.get(&Address::new(&resource, namespace, text(&reference["name"]))?).await {
        Err(error) if error.is(403) => Ok(None),
        // An object of that name with another uid is not the owner.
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
        assert!(is_owned_by_reference(&pod, &deployment("web-canary")));
        assert!(!is_owned_by_reference(&pod, &deployment("web")));
        assert!(!is_owned_by_reference(&json!({"metadata": {}}), &deployment("web")));
    }
}
