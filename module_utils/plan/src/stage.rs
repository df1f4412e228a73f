//! The order in which objects are written when they need not keep the order of their documents.

use manifest::Object;
use serde_json::Value;

/// Objects of one stage depend on earlier stages alone. Deletion takes the stages in reverse.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Stage {
    /// Namespaces and CustomResourceDefinitions, which other objects live in or are instances of.
    Definitions,
    /// What the server looks up when it admits another object.
    Prerequisites,
    /// What Pods mount or run with; a binding also needs its role.
    Configuration,
    /// Workloads and all the rest.
    Workloads,
    /// Admission webhooks and APIServices. They make the server call a workload, and block writes until that runs.
    Interceptors,
}

/// The stage of `object`.
pub fn of(object: &Value) -> Stage {
    match (object.group(), object.kind()) {
        ("", "Namespace") | ("apiextensions.k8s.io", "CustomResourceDefinition") => Stage::Definitions,
        ("", "ServiceAccount" | "ResourceQuota" | "LimitRange")
        | ("rbac.authorization.k8s.io", "Role" | "ClusterRole")
        | ("scheduling.k8s.io" | "node.k8s.io" | "storage.k8s.io", _)
        | ("networking.k8s.io", "IngressClass") => Stage::Prerequisites,
        ("", "ConfigMap" | "Secret" | "Service" | "PersistentVolume" | "PersistentVolumeClaim")
        | ("rbac.authorization.k8s.io", _) => Stage::Configuration,
        ("admissionregistration.k8s.io" | "apiregistration.k8s.io", _) => Stage::Interceptors,
        _ => Stage::Workloads,
    }
}
