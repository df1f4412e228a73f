//! What is known of Kubernetes' own kinds without asking the server.

use std::rc::Rc;

use k8s_openapi::api::core::v1::{ConfigMap, Event, Node, Pod, Secret};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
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
    /// The built-in kind that a task means by these words, if the server has it. A short name is the server's to say.
    pub fn builtin_named(api_version: &str, kind: &str) -> Option<Rc<Self>> {
        let answers =
            |builtin: &Builtin| [builtin.kind, builtin.plural].iter().any(|own| own.eq_ignore_ascii_case(kind));
        let in_version = BUILTINS.iter().find(|builtin| builtin.api_version == api_version && answers(builtin));
        let without_group = || BUILTINS.iter().find(|builtin| builtin.kind == kind && builtin.is_in(api_version));
        in_version.or_else(without_group).map(|builtin| Rc::new(Self::of_builtin(builtin)))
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

    /// A kind that every cluster has.
    fn universal<K: k8s_openapi::Resource>(namespaced: bool) -> Rc<Self> {
        let (api_version, kind, plural) = (K::API_VERSION.into(), K::KIND.into(), K::URL_PATH_SEGMENT.into());
        Rc::new(Self { api_version, kind, plural, namespaced, ..Self::default() })
    }

    /// Pods.
    pub fn pods() -> Rc<Self> {
        Self::universal::<Pod>(true)
    }

    /// Secrets.
    pub fn secrets() -> Rc<Self> {
        Self::universal::<Secret>(true)
    }

    /// ConfigMaps.
    pub fn config_maps() -> Rc<Self> {
        Self::universal::<ConfigMap>(true)
    }

    /// Nodes.
    pub fn nodes() -> Rc<Self> {
        Self::universal::<Node>(false)
    }

    /// The Events of the core group.
    pub fn events() -> Rc<Self> {
        Self::universal::<Event>(true)
    }

    /// CustomResourceDefinitions.
    pub fn crds() -> Rc<Self> {
        Self::universal::<CustomResourceDefinition>(false)
    }
}
