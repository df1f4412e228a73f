//! The views of the kinds that run Pods.

use anyhow::Result;
use k8s_openapi::api::apps::v1::{DaemonSetStatus, DeploymentStatus, StatefulSetStatus};
use k8s_openapi::api::batch::v1::JobStatus;
use manifest::Object;
use serde_json::Value;

use super::fields::Fields;
use super::pod::Pod;

/// An object that runs Pods, or is one.
pub enum Workload {
    /// A Deployment, or OpenShift's DeploymentConfig.
    Deployment(Deployment),
    /// A StatefulSet.
    StatefulSet(StatefulSet),
    /// A DaemonSet.
    DaemonSet(DaemonSet),
    /// A ReplicaSet or a ReplicationController.
    ReplicaSet(ReplicaSet),
    /// A Job.
    Job(Job),
    /// A Pod.
    Pod(Box<Pod>),
}

/// The fields of a Deployment that are used.
pub struct Deployment {
    /// `spec.replicas`.
    pub replicas: Option<i32>,
    /// `spec.paused`.
    pub paused: bool,
    /// The Deployment's `status`.
    pub status: DeploymentStatus,
}

/// The fields of a StatefulSet that are used.
pub struct StatefulSet {
    /// `spec.replicas`.
    pub replicas: Option<i32>,
    /// Whether the update strategy is `OnDelete`.
    pub is_on_delete: bool,
    /// `spec.updateStrategy.rollingUpdate.partition`.
    pub partition: i32,
    /// The StatefulSet's `status`.
    pub status: StatefulSetStatus,
}

/// The fields of a DaemonSet that are used.
pub struct DaemonSet {
    /// Whether the update strategy is `OnDelete`.
    pub is_on_delete: bool,
    /// The DaemonSet's `status`.
    pub status: DaemonSetStatus,
}

/// The fields of a ReplicaSet or a ReplicationController that are used.
pub struct ReplicaSet {
    /// `spec.replicas`.
    pub replicas: Option<i32>,
    /// `status.availableReplicas`.
    pub available_replicas: Option<i32>,
}

/// The fields of a Job that are used.
pub struct Job {
    /// `spec.parallelism`.
    pub parallelism: Option<i32>,
    /// `spec.completions`.
    pub completions: Option<i32>,
    /// The Job's `status`.
    pub status: JobStatus,
}

impl Workload {
    /// How many Pods the workload asks for at a time; `None` where its spec does not say.
    pub fn replicas(&self) -> Option<i32> {
        match self {
            Self::Deployment(deployment) => deployment.replicas,
            Self::StatefulSet(set) => set.replicas,
            Self::ReplicaSet(set) => set.replicas,
            Self::Job(job) => job.parallelism,
            Self::DaemonSet(_) | Self::Pod(_) => None,
        }
    }
}

/// Reads `object` as a workload; `None` for an object of any other kind.
pub fn workload(object: &Value) -> Result<Option<Workload>> {
    let fields = |api_version, kind| Fields::of(object, api_version, kind);
    Ok(Some(match (object.group(), object.kind()) {
        ("apps", "Deployment") => deployment(fields("apps/v1", "Deployment")?)?,
        // A DeploymentConfig counts its replicas in the same fields as a Deployment.
        ("apps.openshift.io", "DeploymentConfig") => deployment(Fields::of_any_type(object, "Deployment"))?,
        ("apps", "StatefulSet") => stateful_set(fields("apps/v1", "StatefulSet")?)?,
        ("apps", "DaemonSet") => daemon_set(fields("apps/v1", "DaemonSet")?)?,
        ("apps", "ReplicaSet") => replica_set(fields("apps/v1", "ReplicaSet")?)?,
        ("", "ReplicationController") => replica_set(fields("v1", "ReplicationController")?)?,
        ("batch", "Job") => job(fields("batch/v1", "Job")?)?,
        ("", "Pod") => Workload::Pod(Box::new(Pod::parse(object)?)),
        _ => return Ok(None),
    }))
}

/// Whether `object` is a Deployment whose controller is told to roll nothing out.
pub fn is_paused(object: &Value) -> bool {
    matches!(workload(object), Ok(Some(Workload::Deployment(Deployment { paused: true, .. }))))
}

fn deployment(object: Fields) -> Result<Workload> {
    let spec = object.child("spec")?;
    Ok(Workload::Deployment(Deployment {
        replicas: spec.get("replicas")?,
        paused: spec.get("paused")?,
        status: object.get("status")?,
    }))
}

fn stateful_set(object: Fields) -> Result<Workload> {
    let spec = object.child("spec")?;
    Ok(Workload::StatefulSet(StatefulSet {
        replicas: spec.get("replicas")?,
        is_on_delete: is_on_delete(spec)?,
        partition: spec.child("updateStrategy")?.child("rollingUpdate")?.get("partition")?,
        status: object.get("status")?,
    }))
}

fn daemon_set(object: Fields) -> Result<Workload> {
    let spec = object.child("spec")?;
    Ok(Workload::DaemonSet(DaemonSet { is_on_delete: is_on_delete(spec)?, status: object.get("status")? }))
}

fn replica_set(object: Fields) -> Result<Workload> {
    Ok(Workload::ReplicaSet(ReplicaSet {
        replicas: object.child("spec")?.get("replicas")?,
        available_replicas: object.child("status")?.get("availableReplicas")?,
    }))
}

fn job(object: Fields) -> Result<Workload> {
    let spec = object.child("spec")?;
    Ok(Workload::Job(Job {
        parallelism: spec.get("parallelism")?,
        completions: spec.get("completions")?,
        status: object.get("status")?,
    }))
}

fn is_on_delete(spec: Fields) -> Result<bool> {
    Ok(spec.child("updateStrategy")?.get::<String>("type")? == "OnDelete")
}
