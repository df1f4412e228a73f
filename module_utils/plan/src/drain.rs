//! Which of a node's Pods a drain removes, leaves, or refuses to go on for.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use manifest::Object;
use serde_json::Value;

use crate::typed::{self, each};

const DAEMONS: &str = "cannot delete DaemonSet-managed Pods (set ignore_daemonsets to leave them)";
const STORAGE: &str = "cannot delete Pods with local storage (set delete_emptydir_data to give it up)";
const UNMANAGED: &str = "cannot delete Pods not managed by ReplicationController, ReplicaSet, Job, DaemonSet or \
                         StatefulSet (set force to remove them for good)";
/// Marks the copy of a static Pod, which only its kubelet can remove.
const MIRROR: &str = "kubernetes.io/config.mirror";

/// What a drain may do with the Pods that would otherwise stop it.
#[derive(Clone, Copy, Default)]
pub struct DrainPolicy {
    /// Remove Pods that have no owner, which nothing will replace.
    pub removes_unmanaged: bool,
    /// Leave the Pods of DaemonSets, which would come straight back.
    pub leaves_daemons: bool,
    /// Remove Pods with an emptyDir volume, whose data is then lost.
    pub removes_local_data: bool,
}

/// The Pods of a node, sorted for a drain.
#[derive(Default)]
pub struct Sorted {
    /// Those to remove.
    pub to_remove: Vec<Value>,
    /// The names of the mirror Pods, which stay.
    pub mirrors: Vec<String>,
}

/// Such as `shop/web`.
pub fn full_name(pod: &Value) -> String {
    format!("{}/{}", pod.namespace(), pod.name())
}

impl DrainPolicy {
    /// Sorts `pods`, or fails and names every Pod that is in the way.
    pub fn sort(self, pods: Vec<Value>) -> Result<Sorted> {
        let mut sorted = Sorted::default();
        let mut in_the_way = BTreeMap::<_, Vec<_>>::new();
        for object in pods {
            let pod = typed::pod(&object)?;
            let owners = each(&pod.metadata.owner_references);
            let phase = pod.status.and_then(|status| status.phase);
            let mut refuse = |why| in_the_way.entry(why).or_default().push(full_name(&object));
            if pod.metadata.annotations.is_some_and(|annotations| annotations.contains_key(MIRROR)) {
                sorted.mirrors.push(full_name(&object));
            } else if matches!(phase.as_deref(), Some("Succeeded" | "Failed")) {
                sorted.to_remove.push(object);
            } else if owners.iter().any(|owner| owner.kind == "DaemonSet") {
                if !self.leaves_daemons {
                    refuse(DAEMONS);
                }
            } else {
                let volumes = pod.spec.and_then(|spec| spec.volumes);
                if each(&volumes).iter().any(|volume| volume.empty_dir.is_some()) && !self.removes_local_data {
                    refuse(STORAGE);
                }
                if owners.is_empty() && !self.removes_unmanaged {
                    refuse(UNMANAGED);
                }
                sorted.to_remove.push(object);
            }
        }
        let reasons: Vec<_> = in_the_way.iter().map(|(why, names)| format!("{why}: {}.", names.join(","))).collect();
        ensure!(reasons.is_empty(), "Pod deletion errors: {}", reasons.join(" "));
        Ok(sorted)
    }
}
