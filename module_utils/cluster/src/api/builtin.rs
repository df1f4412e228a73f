//! What is known of Kubernetes' own kinds without asking the server.

use std::rc::Rc;

use manifest::schema::{BUILTINS, Builtin};

use super::resource::Resource;

/// Each subresource that tasks ask about, with the kinds that have it.
const SUBRESOURCES: [(&str, &str); 2] = [
    ("scale", "Deployment ReplicaSet ReplicationController StatefulSet"),
    (
        "status",
        "APIService CertificateSigningRequest CronJob CustomResourceDefinition DaemonSet Deployment FlowSchema \
         HorizontalPodAutoscaler Ingress Job Namespace Node PersistentVolume PersistentVolumeClaim Pod \
         PodDisruptionBudget PriorityLevelConfiguration ReplicaSet ReplicationController ResourceClaim ResourceQuota \
         Service ServiceCIDR StatefulSet ValidatingAdmissionPolicy VolumeAttachment",
    ),
];

impl Resource {
    /// The built-in kind of this name or plural, which a given server may lack. Only discovery knows short names.
    pub fn builtin_named(api_version: &str, kind: &str) -> Option<Rc<Self>> {
        let is_named =
            |builtin: &Builtin| builtin.kind.eq_ignore_ascii_case(kind) || builtin.plural.eq_ignore_ascii_case(kind);
        let in_version = BUILTINS.iter().find(|builtin| builtin.api_version == api_version && is_named(builtin));
        // A task may leave the group out, as in `v1` for a Deployment, but must then spell the kind exactly.
        let without_group = || BUILTINS.iter().find(|builtin| builtin.kind == kind && builtin.is_in(api_version));
        let builtin = in_version.or_else(without_group)?;
        Some(Rc::new(Self::of_builtin(builtin)))
    }

    fn of_builtin(builtin: &Builtin) -> Self {
        let subresources = SUBRESOURCES.iter().filter(|(_, kinds)| kinds.split(' ').any(|kind| kind == builtin.kind));
        Self {
            api_version: builtin.api_version.into(),
            kind: builtin.kind.into(),
            plural: builtin.plural.into(),
            singular: builtin.kind.to_lowercase(),
            subresources: subresources.map(|&(name, _)| name.into()).collect(),
            namespaced: builtin.namespaced,
            ..Self::default()
        }
    }

    /// A kind that every cluster has. The test below shows that each is among the built-in ones.
    fn universal(api_version: &str, kind: &str) -> Rc<Self> {
        Self::builtin_named(api_version, kind).unwrap_or_default()
    }

    /// Pods.
    pub fn pods() -> Rc<Self> {
        Self::universal("v1", "Pod")
    }

    /// Secrets.
    pub fn secrets() -> Rc<Self> {
        Self::universal("v1", "Secret")
    }

    /// ConfigMaps.
    pub fn config_maps() -> Rc<Self> {
        Self::universal("v1", "ConfigMap")
    }

    /// Services.
    pub fn services() -> Rc<Self> {
        Self::universal("v1", "Service")
    }

    /// Service accounts.
    pub fn service_accounts() -> Rc<Self> {
        Self::universal("v1", "ServiceAccount")
    }

    /// Namespaces.
    pub fn namespaces() -> Rc<Self> {
        Self::universal("v1", "Namespace")
    }

    /// Nodes.
    pub fn nodes() -> Rc<Self> {
        Self::universal("v1", "Node")
    }

    /// The Events of the core group.
    pub fn events() -> Rc<Self> {
        Self::universal("v1", "Event")
    }

    /// CustomResourceDefinitions.
    pub fn crds() -> Rc<Self> {
        Self::universal("apiextensions.k8s.io/v1", "CustomResourceDefinition")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kinds_of_every_cluster_are_built_in() {
        for (resource, api_version, plural, namespaced) in [
            (Resource::pods(), "v1", "pods", true),
            (Resource::secrets(), "v1", "secrets", true),
            (Resource::config_maps(), "v1", "configmaps", true),
            (Resource::services(), "v1", "services", true),
            (Resource::service_accounts(), "v1", "serviceaccounts", true),
            (Resource::namespaces(), "v1", "namespaces", false),
            (Resource::nodes(), "v1", "nodes", false),
            (Resource::events(), "v1", "events", true),
            (Resource::crds(), "apiextensions.k8s.io/v1", "customresourcedefinitions", false),
        ] {
            assert_eq!(resource.api_version, api_version);
            assert_eq!(resource.plural, plural);
            assert_eq!(resource.namespaced, namespaced, "{plural}");
        }
    }
}
