//! Unions: groups of fields of which an object may hold only one, such as the sources of a volume.

use manifest::text;
use serde_json::{Map, Value};

/// Removes from `merged`, a mapping of the type `owner`, the members of each union for which `desired` sets another.
pub(crate) fn drop_other_members(owner: &str, desired: &Map<String, Value>, merged: &mut Map<String, Value>) {
    let is_set = |field: &str| desired.get(field).is_some_and(|value| !value.is_null());
    if desired.keys().any(|field| is_alternative(owner, field) && is_set(field)) {
        merged.retain(|field, _| !is_alternative(owner, field) || is_set(field));
    }
    for &(discriminator, value, member) in discriminated(owner) {
        if is_set(discriminator)
            && text(&desired[discriminator]) != value
            && merged.get(discriminator) != desired.get(discriminator)
        {
            merged.remove(member);
        }
    }
}

/// Whether `field` is a member of a union in the type `owner`.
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

/// The unions of the type `owner` that have a discriminator. Each row holds the discriminator, one of its values, and
/// the member that only this value allows.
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
