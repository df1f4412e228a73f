//! Fields of which an object may hold only one.

use manifest::text;
use serde_json::{Map, Value};

/// Removes from `merged` the members of a union that `wanted` turns away from.
pub(crate) fn drop_other_members(owner: &str, wanted: &Map<String, Value>, merged: &mut Map<String, Value>) {
    let chosen = |field: &str| wanted.get(field).is_some_and(|value| !value.is_null());
    if wanted.keys().any(|field| is_alternative(owner, field) && chosen(field)) {
        merged.retain(|field, _| !is_alternative(owner, field) || chosen(field));
    }
    for &(discriminator, value, member) in discriminated(owner) {
        if chosen(discriminator)
            && text(&wanted[discriminator]) != value
            && merged.get(discriminator) != wanted.get(discriminator)
        {
            merged.remove(member);
        }
    }
}

/// Whether `field` is one of those of which an `owner` holds only one.
pub(crate) fn is_alternative(owner: &str, field: &str) -> bool {
    let alternatives: &[&str] = match owner {
        "Volume" | "PodResourceClaim" => return field != "name",
        "EnvVarSource" | "LifecycleHandler" | "IngressBackend" | "ServiceBackendPort" => return true,
        "EnvVar" => &["value", "valueFrom"],
        "Probe" => &["exec", "grpc", "httpGet", "tcpSocket"],
        "VolumeMount" => &["subPath", "subPathExpr"],
        "PodDisruptionBudgetSpec" => &["minAvailable", "maxUnavailable"],
        "WebhookClientConfig" => &["url", "service"],
        "ParamRef" => &["name", "selector"],
        _ => &[],
    };
    alternatives.contains(&field)
}

/// Each row: a discriminating field, one of its values, and the member that only this value allows.
fn discriminated(owner: &str) -> &'static [(&'static str, &'static str, &'static str)] {
    match owner {
        "DeploymentStrategy" | "StatefulSetUpdateStrategy" | "DaemonSetUpdateStrategy" => {
            &[("type", "RollingUpdate", "rollingUpdate")]
        }
        "SeccompProfile" | "AppArmorProfile" => &[("type", "Localhost", "localhostProfile")],
        "ServiceSpec" => {
            &[("type", "ExternalName", "externalName"), ("type", "LoadBalancer", "loadBalancerSourceRanges")]
        }
        "CustomResourceConversion" => &[("strategy", "Webhook", "webhook")],
        "LimitResponse" => &[("type", "Queue", "queuing")],
        "PriorityLevelConfigurationSpec" => &[("type", "Limited", "limited"), ("type", "Exempt", "exempt")],
        _ => &[],
    }
}
