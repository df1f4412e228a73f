//! Which of a node's Pods a drain removes, leaves, or refuses to go on for.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use manifest::{items, text};
use raw_module::Task;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::full_name;

const DAEMONS: &str = "cannot delete DaemonSet-managed Pods (set ignore_daemonsets to leave them)";
const STORAGE: &str = "cannot delete Pods with local storage (set delete_emptydir_data to give it up)";
const UNMANAGED: &str = "cannot delete Pods not managed by ReplicationController, ReplicaSet, Job, DaemonSet or \
                         StatefulSet (set force to remove them for good)";

#[derive(Default, Deserialize, JsonSchema)]
pub struct Consent {
    /// Also remove Pods that have no owner, which nothing will replace.
    #[serde(default)]
    force: bool,
    /// Leave the Pods of DaemonSets where they are, in place of failing.
    #[serde(default)]
    ignore_daemonsets: bool,
    /// Also remove Pods with an emptyDir volume, whose data is then lost.
    #[serde(default)]
    delete_emptydir_data: bool,
}

impl Consent {
    /// The Pods to remove, or an error that names every Pod in the way.
    pub fn select(&self, pods: Vec<Value>, task: &Task) -> Result<Vec<Value>> {
        let (mut selected, mut mirrors) = (Vec::new(), Vec::new());
        let mut refused = BTreeMap::<_, Vec<_>>::new();
        for pod in pods {
            let owners = items(&pod["metadata"]["ownerReferences"]);
            let mut refuse = |why| refused.entry(why).or_default().push(full_name(&pod));
            if pod["metadata"]["annotations"].get("kubernetes.io/config.mirror").is_some() {
                mirrors.push(full_name(&pod));
            } else if matches!(text(&pod["status"]["phase"]), "Succeeded" | "Failed") {
                selected.push(pod);
            } else if owners.iter().any(|owner| owner["kind"] == "DaemonSet") {
                if !self.ignore_daemonsets {
                    refuse(DAEMONS);
                }
            } else {
                let has_storage = items(&pod["spec"]["volumes"]).iter().any(|volume| volume["emptyDir"].is_object());
                if has_storage && !self.delete_emptydir_data {
                    refuse(STORAGE);
                }
                if owners.is_empty() && !self.force {
                    refuse(UNMANAGED);
                }
                selected.push(pod);
            }
        }
        let reasons: Vec<_> = refused.iter().map(|(why, names)| format!("{why}: {}.", names.join(","))).collect();
        ensure!(reasons.is_empty(), "Pod deletion errors: {}", reasons.join(" "));
        if !mirrors.is_empty() {
            task.warn(format!("cannot delete mirror Pods using API server: {}.", mirrors.join(",")));
        }
        Ok(selected)
    }
}
