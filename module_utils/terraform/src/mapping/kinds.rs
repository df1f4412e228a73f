//! The provider's resource types.

/// What a typed resource describes.
#[derive(Clone, Copy)]
pub(crate) struct ResourceKind {
    pub api_version: &'static str,
    pub name: &'static str,
    pub is_namespaced: bool,
    /// The resource type, without `kubernetes_`.
    pub resource: &'static str,
}

const ADMISSION: &str = "admissionregistration.k8s.io/v1";
const NETWORKING: &str = "networking.k8s.io/v1";
const RBAC: &str = "rbac.authorization.k8s.io/v1";

/// An API version, a kind, and the resource types that describe it, separated by spaces.
type Row = (&'static str, &'static str, &'static str);

const NAMESPACED: &[Row] = &[
    ("v1", "ConfigMap", "config_map config_map_v1"),
    ("v1", "Endpoints", "endpoints endpoints_v1"),
    ("v1", "LimitRange", "limit_range limit_range_v1"),
    ("v1", "PersistentVolumeClaim", "persistent_volume_claim persistent_volume_claim_v1"),
    ("v1", "Pod", "pod pod_v1"),
    ("v1", "ReplicationController", "replication_controller replication_controller_v1"),
    ("v1", "ResourceQuota", "resource_quota resource_quota_v1"),
    ("v1", "Secret", "secret secret_v1"),
    ("v1", "Service", "service service_v1"),
    ("v1", "ServiceAccount", "service_account service_account_v1 default_service_account default_service_account_v1"),
    ("apps/v1", "DaemonSet", "daemonset daemon_set_v1"),
    ("apps/v1", "Deployment", "deployment deployment_v1"),
    ("apps/v1", "StatefulSet", "stateful_set stateful_set_v1"),
    ("autoscaling/v1", "HorizontalPodAutoscaler", "horizontal_pod_autoscaler_v1"),
    (
        "autoscaling/v2",
        "HorizontalPodAutoscaler",
        "horizontal_pod_autoscaler horizontal_pod_autoscaler_v2 horizontal_pod_autoscaler_v2beta2",
    ),
    ("batch/v1", "CronJob", "cron_job cron_job_v1"),
    ("batch/v1", "Job", "job job_v1"),
    ("discovery.k8s.io/v1", "EndpointSlice", "endpoint_slice_v1"),
    (NETWORKING, "Ingress", "ingress ingress_v1"),
    (NETWORKING, "NetworkPolicy", "network_policy network_policy_v1"),
    ("policy/v1", "PodDisruptionBudget", "pod_disruption_budget pod_disruption_budget_v1"),
    (RBAC, "Role", "role role_v1"),
    (RBAC, "RoleBinding", "role_binding role_binding_v1"),
];

const CLUSTER_WIDE: &[Row] = &[
    ("v1", "Namespace", "namespace namespace_v1"),
    ("v1", "PersistentVolume", "persistent_volume persistent_volume_v1"),
    (ADMISSION, "MutatingWebhookConfiguration", "mutating_webhook_configuration mutating_webhook_configuration_v1"),
    (ADMISSION, "ValidatingAdmissionPolicy", "validating_admission_policy_v1"),
    (
        ADMISSION,
        "ValidatingWebhookConfiguration",
        "validating_webhook_configuration validating_webhook_configuration_v1",
    ),
    ("apiregistration.k8s.io/v1", "APIService", "api_service api_service_v1"),
    (NETWORKING, "IngressClass", "ingress_class ingress_class_v1"),
    ("node.k8s.io/v1", "RuntimeClass", "runtime_class_v1"),
    (RBAC, "ClusterRole", "cluster_role cluster_role_v1"),
    (RBAC, "ClusterRoleBinding", "cluster_role_binding cluster_role_binding_v1"),
    ("scheduling.k8s.io/v1", "PriorityClass", "priority_class priority_class_v1"),
    ("storage.k8s.io/v1", "CSIDriver", "csi_driver csi_driver_v1"),
    ("storage.k8s.io/v1", "StorageClass", "storage_class storage_class_v1"),
];

fn all() -> impl Iterator<Item = ResourceKind> {
    [(NAMESPACED, true), (CLUSTER_WIDE, false)].into_iter().flat_map(|(rows, is_namespaced)| {
        rows.iter().flat_map(move |&(api_version, name, resources)| {
            resources.split(' ').map(move |resource| ResourceKind { api_version, name, is_namespaced, resource })
        })
    })
}

/// The kind that `resource`, a resource type without `kubernetes_`, describes.
pub(crate) fn find(resource: &str) -> Option<ResourceKind> {
    all().find(|kind| kind.resource == resource)
}

/// Whether `kind` is built in and has no namespace. Nothing here tells the scope of a custom resource.
pub(crate) fn is_cluster_wide(api_version: &str, kind: &str) -> bool {
    const WITHOUT_RESOURCE_TYPE: &str = "CSINode CustomResourceDefinition DeviceClass FlowSchema IPAddress Node \
        MutatingAdmissionPolicy MutatingAdmissionPolicyBinding PriorityLevelConfiguration ResourceSlice ServiceCIDR \
        CertificateSigningRequest ValidatingAdmissionPolicyBinding VolumeAttachment VolumeAttributesClass";
    let is_built_in = api_version.split_once('/').is_none_or(|(group, _)| group.ends_with(".k8s.io"));
    is_built_in
        && CLUSTER_WIDE
            .iter()
            .map(|(_, kind, _)| *kind)
            .chain(WITHOUT_RESOURCE_TYPE.split(' '))
            .any(|listed| listed == kind)
}

/// The resource types that are converted, without `kubernetes_`.
pub(crate) fn names<'a>() -> impl Iterator<Item = &'a str> {
    all().map(|kind| -> &'a str { kind.resource }).chain(["manifest"])
}

/// Why `resource` is not converted, if it is one of the provider's types that own no object.
pub(crate) fn reason_to_skip(resource: &str) -> Option<&'static str> {
    match resource {
        "token_request_v1" => Some("a token request stores no object"),
        "certificate_signing_request" | "certificate_signing_request_v1" => {
            Some("the provider deletes a signing request once it is answered, and only the state has its certificate")
        }
        "labels" | "annotations" | "env" | "node_taint" | "config_map_v1_data" | "secret_v1_data" => {
            Some("it patches an object that something else owns")
        }
        _ => None,
    }
}
