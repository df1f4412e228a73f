//! Reads the objects of known kinds as k8s-openapi's types, so that a misspelt field does not compile.
//!
//! They are for reading alone: a type drops the fields that it does not know, so what is written stays JSON.
//! Each parser is large and is compiled once for each crate that names it, so no other crate calls one.

use anyhow::{Result, anyhow};
use k8s_openapi::api::apps::v1::{DaemonSet, Deployment, ReplicaSet, StatefulSet};
use k8s_openapi::api::autoscaling::v1::Scale;
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{Event, Node, Pod, ReplicationController};
use manifest::Object;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// An object that runs Pods, or is one.
pub enum Workload {
    /// A Deployment, or OpenShift's DeploymentConfig.
    Deployment(Deployment),
    /// A StatefulSet.
    StatefulSet(StatefulSet),
    /// A DaemonSet.
    DaemonSet(DaemonSet),
    /// A ReplicaSet.
    ReplicaSet(ReplicaSet),
    /// A ReplicationController.
    ReplicationController(ReplicationController),
    /// A Job.
    Job(Job),
    /// A Pod.
    Pod(Pod),
}

impl Workload {
    /// How many Pods it asks for at a time; `None` for a kind in which that is not set.
    pub fn replicas(&self) -> Option<i32> {
        match self {
            Self::Deployment(deployment) => deployment.spec.as_ref()?.replicas,
            Self::StatefulSet(set) => set.spec.as_ref()?.replicas,
            Self::ReplicaSet(set) => set.spec.as_ref()?.replicas,
            Self::ReplicationController(controller) => controller.spec.as_ref()?.replicas,
            Self::Job(job) => job.spec.as_ref()?.parallelism,
            Self::DaemonSet(_) | Self::Pod(_) => None,
        }
    }
}

/// `None` for an object of any other kind.
pub fn workload(object: &Value) -> Result<Option<Workload>> {
    Ok(Some(match (object.group(), object.kind()) {
        ("apps", "Deployment") => Workload::Deployment(parse(object)?),
        ("apps", "StatefulSet") => Workload::StatefulSet(parse(object)?),
        ("apps", "DaemonSet") => Workload::DaemonSet(parse(object)?),
        ("apps", "ReplicaSet") => Workload::ReplicaSet(parse(object)?),
        ("", "ReplicationController") => Workload::ReplicationController(parse(object)?),
        ("batch", "Job") => Workload::Job(parse(object)?),
        ("", "Pod") => Workload::Pod(pod(object)?),
        ("apps.openshift.io", "DeploymentConfig") => {
            // It counts its replicas in the same fields as a Deployment.
            let mut fields = object.clone();
            fields.remove_at(&["apiVersion"]);
            fields.remove_at(&["kind"]);
            Workload::Deployment(parse(&fields)?)
        }
        _ => return Ok(None),
    }))
}

/// Whether `object` is a Deployment whose controller is told to roll nothing out.
pub fn is_paused(object: &Value) -> bool {
    let Ok(Some(Workload::Deployment(deployment))) = workload(object) else { return false };
    deployment.spec.is_some_and(|spec| spec.paused == Some(true))
}

/// A Pod.
pub fn pod(object: &Value) -> Result<Pod> {
    parse(object)
}

/// A Node.
pub fn node(object: &Value) -> Result<Node> {
    parse(object)
}

/// The scale subresource of any kind.
pub fn scale(object: &Value) -> Result<Scale> {
    parse(object)
}

/// An Event of the core group.
pub fn event(object: &Value) -> Result<Event> {
    parse(object)
}

/// The items of a list that may be missing, as most lists in these types may.
pub fn each<T>(list: &Option<Vec<T>>) -> &[T] {
    list.as_deref().unwrap_or_default()
}

fn parse<K: DeserializeOwned + k8s_openapi::Resource>(object: &Value) -> Result<K> {
    // serde's own error quotes the value, which may be a secret.
    K::deserialize(object).map_err(|_| anyhow!("the server's answer is not a valid {}", K::KIND))
}
