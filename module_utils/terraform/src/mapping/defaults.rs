//! What the provider fills in for attributes that are not set. Its schema does not reveal these.

use serde_json::{Map, Value as Json};

use super::kinds::ResourceKind;

/// Attributes by the provider's names, each with its default as a string.
type Defaults = &'static [(&'static str, &'static str)];

/// The defaults that change the stored object. `parent` is the API type above `api_type`.
pub(crate) fn sent(kind: ResourceKind, parent: &str, api_type: &str) -> Defaults {
    match api_type {
        "ObjectMeta" if parent == kind.name && kind.resource.starts_with("default_") => {
            &[("name", "default"), ("namespace", "default")]
        }
        // A StatefulSet's claim templates get a namespace too, and the server refuses a change to them.
        "ObjectMeta" if (parent == kind.name && kind.is_namespaced) || parent == "PersistentVolumeClaim" => {
            &[("namespace", "default")]
        }
        "ObjectReference" if parent != "ServiceAccount" => &[("namespace", "default")],
        "LocalObjectReference" if parent == "ServiceAccount" => &[("name", "")],
        "Subject" => &[("namespace", "default")],
        "PodSpec" => {
            const AUTOMOUNT: (&str, &str) = ("automount_service_account_token", "true");
            const SERVICE_LINKS: (&str, &str) = ("enable_service_links", "true");
            const SHARED_PROCESSES: (&str, &str) = ("share_process_namespace", "false");
            match kind.name {
                "Job" | "CronJob" => &[("restart_policy", "Never"), AUTOMOUNT, SERVICE_LINKS, SHARED_PROCESSES],
                "ReplicationController" => {
                    &[AUTOMOUNT, SERVICE_LINKS, SHARED_PROCESSES, ("termination_grace_period_seconds", "0")]
                }
                _ => &[AUTOMOUNT, SERVICE_LINKS, SHARED_PROCESSES],
            }
        }
        "PodSecurityContext" => &[("run_as_non_root", "false")],
        "SecurityContext" => &[
            ("allow_privilege_escalation", "true"),
            ("privileged", "false"),
            ("read_only_root_filesystem", "false"),
            ("run_as_non_root", "false"),
        ],
        "WindowsSecurityContextOptions" => &[
            ("gmsa_credential_spec", ""),
            ("gmsa_credential_spec_name", ""),
            ("host_process", "false"),
            ("run_as_username", ""),
        ],
        "SeccompProfile" => &[("type", "Unconfined")],
        "VolumeMount" => &[("mount_propagation", "None")],
        "Toleration" => &[("operator", "Equal")],
        "TopologySpreadConstraint" => &[("max_skew", "1"), ("when_unsatisfiable", "DoNotSchedule")],
        "ConfigMapEnvSource"
        | "SecretEnvSource"
        | "ConfigMapVolumeSource"
        | "SecretVolumeSource"
        | "ConfigMapProjection"
        | "SecretProjection"
        | "ConfigMapKeySelector"
        | "SecretKeySelector" => &[("optional", "false")],
        "AzureDiskVolumeSource" | "CSIVolumeSource" => &[("fs_type", ""), ("read_only", "false")],
        "ISCSIVolumeSource" | "ISCSIPersistentVolumeSource" => &[("lun", "0")],
        "ResourceFieldSelector" => &[("divisor", "1")],
        "HTTPHeader" | "PodDNSConfigOption" => &[("value", "")],
        "PodFailurePolicyOnPodConditionsPattern" => &[("status", "True")],
        "JobSpec" => {
            &[("backoff_limit", "6"), ("completions", "1"), ("manual_selector", "false"), ("parallelism", "1")]
        }
        "StatefulSetSpec" => &[("revision_history_limit", "0")],
        "StatefulSetUpdateStrategy" => &[("type", "RollingUpdate")],
        "HPAScalingRules" => &[("stabilization_window_seconds", "0")],
        "HTTPIngressPath" => &[("path_type", "ImplementationSpecific")],
        "EndpointConditions" => &[("ready", "false"), ("serving", "false"), ("terminating", "false")],
        "ConfigMap" => &[("immutable", "false")],
        "ServiceAccount" => &[("automount_service_account_token", "true")],
        "StorageClass" => &[("allow_volume_expansion", "true")],
        _ => &[],
    }
}

/// Whether the provider sends this block bare when nothing is set in it.
pub(crate) fn stays_empty_if_unset(api_type: &str) -> bool {
    matches!(api_type, "PodSecurityContext" | "WindowsSecurityContextOptions" | "EndpointConditions")
}

/// Whether the provider leaves this block out when nothing in it has a value, such as an `env` whose name is empty.
pub(crate) fn is_dropped_if_blank(api_type: &str) -> bool {
    const API_TYPES: &str = "ConfigMapProjection DownwardAPIProjection EnvVar IngressRule PodAffinityTerm \
        PodReadinessGate SecretProjection TopologySelectorTerm";
    API_TYPES.split(' ').any(|listed| listed == api_type)
}

/// The defaults that the API shares. They stay out of the object, but a reference sees them.
pub(crate) fn implied(api_type: &str) -> Defaults {
    match api_type {
        "ContainerPort" | "ServicePort" | "EndpointPort" | "NetworkPolicyPort" => &[("protocol", "TCP")],
        "ServiceSpec" => &[("type", "ClusterIP"), ("session_affinity", "None")],
        "Secret" => &[("type", "Opaque")],
        "PodSpec" => {
            &[("dns_policy", "ClusterFirst"), ("restart_policy", "Always"), ("termination_grace_period_seconds", "30")]
        }
        "Container" => &[("termination_message_path", "/dev/termination-log")],
        "Probe" => &[
            ("failure_threshold", "3"),
            ("period_seconds", "10"),
            ("success_threshold", "1"),
            ("timeout_seconds", "1"),
        ],
        "HTTPGetAction" => &[("scheme", "HTTP")],
        "DeploymentSpec" => &[("progress_deadline_seconds", "600"), ("revision_history_limit", "10")],
        "DaemonSetSpec" => &[("revision_history_limit", "10")],
        "DeploymentStrategy" | "DaemonSetUpdateStrategy" => &[("type", "RollingUpdate")],
        "CronJobSpec" => &[("concurrency_policy", "Allow"), ("suspend", "false")],
        "HorizontalPodAutoscalerSpec" => &[("min_replicas", "1")],
        "PersistentVolumeSpec" => &[("persistent_volume_reclaim_policy", "Retain"), ("volume_mode", "Filesystem")],
        "StorageClass" => &[("reclaim_policy", "Delete"), ("volume_binding_mode", "Immediate")],
        "PriorityClass" => &[("preemption_policy", "PreemptLowerPriority"), ("global_default", "false")],
        "ServiceReference" => &[("port", "443")],
        _ => &[],
    }
}

/// The attributes that the provider reads back and keeps, each with what the server chooses for these `fields`.
/// Addresses, node ports, volumes and replica counts are not among them: those are the cluster's to manage.
pub(crate) fn chosen_by_server(api_type: &str, fields: &Map<String, Json>) -> Vec<(&'static str, String)> {
    let field = |name: &str| fields.get(name).map(manifest::to_text).unwrap_or_default();
    let port = field("port");
    let image = field("image");
    let name = image.rsplit('/').next().unwrap_or_default();
    // The server chooses `Always` for an image that has the tag `latest`, or neither a tag nor a digest.
    let is_latest = !name.contains(':') || name.split('@').next().is_some_and(|tagged| tagged.ends_with(":latest"));
    let chosen: &[(&str, &str)] = match api_type {
        "ServicePort" => &[("target_port", &port)],
        "ServiceSpec" => &[("external_traffic_policy", "Cluster"), ("internal_traffic_policy", "Cluster")],
        "Container" => &[
            ("image_pull_policy", if is_latest { "Always" } else { "IfNotPresent" }),
            ("termination_message_policy", "File"),
        ],
        "PodSpec" => &[("service_account_name", "default"), ("scheduler_name", "default-scheduler")],
        "StatefulSetSpec" => &[("pod_management_policy", "OrderedReady")],
        _ => &[],
    };
    chosen.iter().map(|(name, text)| (*name, (*text).to_owned())).collect()
}
