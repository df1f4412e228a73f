//! Typed views of the built-in kinds, for reading alone. What is written stays JSON, so that no field is lost.
//!
//! A view holds `status` as k8s-openapi's type, and only those fields of `metadata` and `spec` that are used.
//! k8s-openapi's parser for a whole workload covers all of PodSpec, which would be nearly a tenth of the binary.

mod event;
mod fields;
mod pod;
mod workload;

use anyhow::Result;
use serde_json::Value;

pub use self::event::Event;
use self::fields::Fields;
pub use self::pod::{Pod, PodSpec};
pub use self::workload::{DaemonSet, Deployment, Job, ReplicaSet, StatefulSet, Workload, is_paused, workload};

/// A Node.
pub struct Node {
    /// The Node's `spec`.
    pub spec: Option<NodeSpec>,
}

/// The fields of a Node's `spec` that are used.
pub struct NodeSpec {
    /// Whether the Node is cordoned.
    pub unschedulable: Option<bool>,
}

/// The scale subresource of any kind.
pub struct Scale {
    /// The Scale's `spec`.
    pub spec: Option<ScaleSpec>,
}

/// A Scale's `spec`.
pub struct ScaleSpec {
    /// The desired number of replicas. The server leaves out a count of 0.
    pub replicas: Option<i32>,
}

/// Reads `object` as a Node.
pub fn node(object: &Value) -> Result<Node> {
    let spec = Fields::of(object, "v1", "Node")?.child("spec")?;
    Ok(Node { spec: spec.read_if_present(|spec| Ok(NodeSpec { unschedulable: spec.get("unschedulable")? }))? })
}

/// Reads `object` as a Scale.
pub fn scale(object: &Value) -> Result<Scale> {
    let spec = Fields::of(object, "autoscaling/v1", "Scale")?.child("spec")?;
    Ok(Scale { spec: spec.read_if_present(|spec| Ok(ScaleSpec { replicas: spec.get("replicas")? }))? })
}

/// The items of an optional list, as most lists in k8s-openapi's types are.
pub fn each<T>(list: &Option<Vec<T>>) -> &[T] {
    list.as_deref().unwrap_or_default()
}
