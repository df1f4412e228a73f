//! The view of a Pod.

use std::collections::BTreeMap;

use anyhow::Result;
use k8s_openapi::api::core::v1::{ContainerPort, ContainerStatus, PodCondition, PodStatus};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{OwnerReference, Time};
use serde_json::Value;

use super::each;
use super::fields::Fields;

/// The fields of a Pod that are used.
pub struct Pod {
    /// `metadata.name`.
    pub name: String,
    /// `metadata.namespace`.
    pub namespace: String,
    /// `metadata.uid`.
    pub uid: Option<String>,
    /// `metadata.labels`.
    pub labels: BTreeMap<String, String>,
    /// `metadata.annotations`.
    pub annotations: BTreeMap<String, String>,
    /// `metadata.ownerReferences`.
    pub owner_references: Vec<OwnerReference>,
    /// `metadata.creationTimestamp`.
    pub creation_timestamp: Option<Time>,
    /// `metadata.deletionTimestamp`.
    pub deletion_timestamp: Option<Time>,
    /// The Pod's `spec`; `None` for a Pod that is known by its name alone.
    pub spec: Option<PodSpec>,
    /// The Pod's `status`.
    pub status: PodStatus,
}

/// The fields of a Pod's `spec` that are used.
pub struct PodSpec {
    /// The node that the Pod is scheduled on.
    pub node_name: Option<String>,
    /// The names of the init containers.
    pub init_containers: Vec<String>,
    /// The names of the main containers.
    pub containers: Vec<String>,
    /// The names of the ephemeral containers.
    pub ephemeral_containers: Vec<String>,
    /// The ports that the main and the init containers declare.
    pub ports: Vec<ContainerPort>,
    /// Whether any volume is an emptyDir.
    pub has_empty_dir: bool,
    /// The names of the PersistentVolumeClaims among the volumes.
    pub persistent_volume_claims: Vec<String>,
}

impl Pod {
    /// Reads `object` as a Pod.
    pub fn parse(object: &Value) -> Result<Self> {
        let pod = Fields::of(object, "v1", "Pod")?;
        let metadata = pod.child("metadata")?;
        Ok(Self {
            name: metadata.get("name")?,
            namespace: metadata.get("namespace")?,
            uid: metadata.get("uid")?,
            labels: metadata.get("labels")?,
            annotations: metadata.get("annotations")?,
            owner_references: metadata.get("ownerReferences")?,
            creation_timestamp: metadata.get("creationTimestamp")?,
            deletion_timestamp: metadata.get("deletionTimestamp")?,
            spec: pod.child("spec")?.read_if_present(PodSpec::parse)?,
            status: pod.get("status")?,
        })
    }

    /// The Pod's name in messages, such as `Pod shop/web`.
    pub fn id(&self) -> String {
        format!("Pod {}/{}", self.namespace, self.name)
    }

    /// The owner that is the Pod's controller.
    pub fn controller(&self) -> Option<&OwnerReference> {
        self.owner_references.iter().find(|owner| owner.controller == Some(true))
    }

    /// Whether the Pod is being deleted.
    pub fn is_terminating(&self) -> bool {
        self.deletion_timestamp.is_some()
    }

    /// Whether a node has been chosen for the Pod.
    pub fn is_scheduled(&self) -> bool {
        self.spec.as_ref().is_some_and(|spec| spec.node_name.is_some())
    }

    /// `status.phase`, or an empty text.
    pub fn phase(&self) -> &str {
        self.status.phase.as_deref().unwrap_or_default()
    }

    /// Whether the Pod is in a terminal phase, after which none of its containers runs again.
    pub fn has_finished(&self) -> bool {
        matches!(self.phase(), "Succeeded" | "Failed")
    }

    /// The entry of `status.conditions` with this type.
    pub fn condition(&self, type_: &str) -> Option<&PodCondition> {
        each(&self.status.conditions).iter().find(|condition| condition.type_ == type_)
    }

    /// Whether the condition `Ready` is `True`.
    pub fn is_ready(&self) -> bool {
        self.condition("Ready").is_some_and(|ready| ready.status == "True")
    }

    /// The names of the containers, without the init and ephemeral ones.
    pub fn main_containers(&self) -> Vec<&str> {
        self.spec.iter().flat_map(|spec| &spec.containers).map(String::as_str).collect()
    }

    /// The names of the init, main and ephemeral containers, in that order.
    pub fn all_containers(&self) -> Vec<&str> {
        let Some(spec) = &self.spec else { return Vec::new() };
        let lists = [&spec.init_containers, &spec.containers, &spec.ephemeral_containers];
        lists.into_iter().flatten().map(String::as_str).collect()
    }

    /// The status of the init, main or ephemeral container `name`.
    pub fn container_status(&self, name: &str) -> Option<&ContainerStatus> {
        let status = &self.status;
        let lists = [&status.container_statuses, &status.init_container_statuses, &status.ephemeral_container_statuses];
        lists.into_iter().flat_map(each).find(|container| container.name == name)
    }

    /// Whether the container `name` is running.
    pub fn is_container_running(&self, name: &str) -> bool {
        let state = self.container_status(name).and_then(|status| status.state.as_ref());
        state.is_some_and(|state| state.running.is_some())
    }
}

impl PodSpec {
    fn parse(spec: Fields) -> Result<Self> {
        let names = |list: &str| -> Result<Vec<String>> {
            spec.children(list)?.into_iter().map(|container| container.get("name")).collect()
        };
        let mut ports = Vec::new();
        // A sidecar is among the init containers.
        for container in spec.children("containers")?.into_iter().chain(spec.children("initContainers")?) {
            ports.extend(container.get::<Vec<ContainerPort>>("ports")?);
        }
        let mut has_empty_dir = false;
        let mut persistent_volume_claims = Vec::new();
        for volume in spec.children("volumes")? {
            has_empty_dir |= volume.child("emptyDir")?.is_present();
            let claim = volume.child("persistentVolumeClaim")?;
            if claim.is_present() {
                persistent_volume_claims.push(claim.get("claimName")?);
            }
        }
        Ok(Self {
            node_name: spec.get("nodeName")?,
            init_containers: names("initContainers")?,
            containers: names("containers")?,
            ephemeral_containers: names("ephemeralContainers")?,
            ports,
            has_empty_dir,
            persistent_volume_claims,
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn containers_and_volumes_are_read_from_the_spec() -> Result<()> {
        let pod = Pod::parse(&json!({"spec": {
            "ephemeralContainers": [{"name": "debug"}],
            "containers": [{"name": "app"}],
            "initContainers": [{"name": "setup"}],
            "volumes": [{"emptyDir": {}}, {"persistentVolumeClaim": {"claimName": "data"}}, {"emptyDir": null}],
        }}))?;
        assert_eq!(pod.all_containers(), ["setup", "app", "debug"]);
        let spec = pod.spec.unwrap();
        assert!(spec.has_empty_dir);
        assert_eq!(spec.persistent_volume_claims, ["data"]);
        Ok(())
    }

    #[test]
    fn a_field_of_the_wrong_type_is_refused_as_k8s_openapi_refuses_it() {
        for object in [
            json!(null),
            json!({"kind": "Node"}),
            json!({"apiVersion": "v2"}),
            json!({"metadata": []}),
            json!({"metadata": {"labels": {"a": 1}}}),
            json!({"metadata": {"deletionTimestamp": "soon"}}),
            json!({"spec": {"containers": {}}}),
            json!({"spec": {"containers": [null]}}),
            json!({"spec": {"volumes": [{"emptyDir": true}]}}),
            json!({"status": {"phase": 1}}),
        ] {
            assert!(serde_json::from_value::<k8s_openapi::api::core::v1::Pod>(object.clone()).is_err(), "{object}");
            let error = Pod::parse(&object).err().unwrap();
            assert_eq!(error.to_string(), "the server's answer is not a valid Pod");
        }
    }
}
