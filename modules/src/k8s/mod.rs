//! The modules for Kubernetes' objects, and for the files that describe them or lead to them.

pub(crate) mod keyed;

/// The action group of the modules that take the connection options.
const GROUP: Option<&str> = Some("k8s");

crate::declare::modules! {
    failures: std::convert::identity;
    K8S: "k8s" in objects, GROUP;
    K8S_CLUSTER_INFO: "k8s_cluster_info" in cluster_info, GROUP;
    K8S_CONFIG_MAP: "k8s_config_map" in config_map, GROUP;
    K8S_CP: "k8s_cp" in cp, GROUP;
    K8S_DRAIN: "k8s_drain" in drain, GROUP;
    K8S_EXEC: "k8s_exec" in exec, GROUP;
    K8S_INFO: "k8s_info" in info, GROUP;
    K8S_JOB: "k8s_job" in job, GROUP;
    K8S_JSON_PATCH: "k8s_json_patch" in json_patch, GROUP;
    K8S_LOG: "k8s_log" in log, GROUP;
    K8S_ROLLBACK: "k8s_rollback" in rollback, GROUP;
    K8S_SCALE: "k8s_scale" in scale, GROUP;
    K8S_SECRET: "k8s_secret" in secret, GROUP;
    K8S_SECRET_INFO: "k8s_secret_info" in secret_info, GROUP;
    K8S_SERVICE: "k8s_service" in service, GROUP;
    K8S_TAINT: "k8s_taint" in taint, GROUP;
    K8S_TERRAFORM: "k8s_terraform" in terraform, None;
    K8S_TOKEN: "k8s_token" in token, GROUP;
    K8S_URI: "k8s_uri" in uri, GROUP;
    KUBECONFIG: "kubeconfig" in kubeconfig, None;
}
