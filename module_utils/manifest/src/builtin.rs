//! The kinds that Kubernetes itself defines.

use k8s_openapi::api::*;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions;
use k8s_openapi::kube_aggregator::pkg::apis::apiregistration;
use k8s_openapi::{ClusterResourceScope, NamespaceResourceScope, Resource};
use schemars::{JsonSchema, Schema, SchemaGenerator};

/// A built-in kind, with the way to its schema.
pub struct Builtin {
    /// Its group and version.
    pub api_version: &'static str,
    /// Its name.
    pub kind: &'static str,
    /// Its name in URLs.
    pub plural: &'static str,
    /// Whether its objects live in namespaces.
    pub namespaced: bool,
    pub(crate) schema: fn(&mut SchemaGenerator) -> Schema,
}

impl Builtin {
    /// Whether `api_version` is its own, in full or without the group.
    pub fn is_in(&self, api_version: &str) -> bool {
        self.api_version == api_version || self.api_version.rsplit('/').next() == Some(api_version)
    }
}

/// k8s-openapi's scopes are types.
trait Scope {
    const NAMESPACED: bool;
}

impl Scope for NamespaceResourceScope {
    const NAMESPACED: bool = true;
}

impl Scope for ClusterResourceScope {
    const NAMESPACED: bool = false;
}

const fn builtin<T: Resource<Scope: Scope> + JsonSchema>() -> Builtin {
    Builtin {
        api_version: T::API_VERSION,
        kind: T::KIND,
        plural: T::URL_PATH_SEGMENT,
        namespaced: T::Scope::NAMESPACED,
        schema: SchemaGenerator::subschema_for::<T>,
    }
}

macro_rules! kinds {
    ($($group:ident $version:ident: $($kind:ident)+;)+) => { &[$($(builtin::<$group::$version::$kind>(),)+)+] };
}

/// Every stable built-in kind that is stored. Alpha and beta kinds are left to the server.
pub const BUILTINS: &[Builtin] = kinds! {
    core v1: ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume PersistentVolumeClaim Pod PodTemplate
        ReplicationController ResourceQuota Secret Service ServiceAccount;
    apps v1: ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet;
    admissionregistration v1: MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding
        ValidatingWebhookConfiguration;
    apiextensions v1: CustomResourceDefinition;
    apiregistration v1: APIService;
    autoscaling v2: HorizontalPodAutoscaler;
    autoscaling v1: HorizontalPodAutoscaler;
    batch v1: CronJob Job;
    certificates v1: CertificateSigningRequest;
    coordination v1: Lease;
    discovery v1: EndpointSlice;
    events v1: Event;
    flowcontrol v1: FlowSchema PriorityLevelConfiguration;
    networking v1: IPAddress Ingress IngressClass NetworkPolicy ServiceCIDR;
    node v1: RuntimeClass;
    policy v1: PodDisruptionBudget;
    rbac v1: ClusterRole ClusterRoleBinding Role RoleBinding;
    resource v1: DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice;
    scheduling v1: PriorityClass;
    storage v1: CSIDriver CSINode CSIStorageCapacity StorageClass VolumeAttachment VolumeAttributesClass;
};
