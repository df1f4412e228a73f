//! The fields of built-in kinds that a supported server may lack.
//!
//! A server's OpenAPI document says which it has, but that is over a megabyte. So it is read only for an object that
//! uses one of these. A field that is missing here is still refused, by the server and at its object's turn.

use serde_json::Value;

use crate::schema::Type;

/// Whether `value` has, at any depth, a field that the oldest supported server lacks.
pub fn are_in(value: &Value, expected: Type) -> bool {
    match value {
        Value::Array(members) => expected.item().is_some_and(|item| members.iter().any(|member| are_in(member, item))),
        Value::Object(entries) => entries.iter().any(|(key, member)| {
            recent_fields_of(expected.name()).contains(&key.as_str())
                || expected.field(key).is_some_and(|field| are_in(member, field))
        }),
        _ => false,
    }
}

/// The fields of a type that the OpenAPI documents of Kubernetes 1.34 have outside a status, and those of 1.25 do not.
fn recent_fields_of(type_name: &str) -> &'static [&'static str] {
    match type_name {
        "Container" | "EphemeralContainer" => &["resizePolicy", "restartPolicy", "restartPolicyRules"],
        "CSIDriverSpec" => &["nodeAllocatableUpdatePeriodSeconds"],
        "CustomResourceDefinitionVersion" => &["selectableFields"],
        "EndpointHints" => &["forNodes"],
        "EnvVarSource" => &["fileKeyRef"],
        "HPAScalingRules" => &["tolerance"],
        "JobSpec" => {
            &["backoffLimitPerIndex", "managedBy", "maxFailedIndexes", "podReplacementPolicy", "successPolicy"]
        }
        "LeaseSpec" => &["preferredHolder", "strategy"],
        "Lifecycle" => &["stopSignal"],
        "LifecycleHandler" => &["sleep"],
        "MutatingWebhook" | "ValidatingWebhook" => &["matchConditions"],
        "PersistentVolumeClaimSpec" | "PersistentVolumeSpec" => &["volumeAttributesClassName"],
        "PodAffinityTerm" => &["matchLabelKeys", "mismatchLabelKeys"],
        "PodDisruptionBudgetSpec" => &["unhealthyPodEvictionPolicy"],
        "PodSecurityContext" => &["appArmorProfile", "seLinuxChangePolicy", "supplementalGroupsPolicy"],
        "PodSpec" => &["hostnameOverride", "resourceClaims", "resources", "schedulingGates"],
        "ResourceRequirements" => &["claims"],
        "SecurityContext" => &["appArmorProfile"],
        "ServiceSpec" => &["trafficDistribution"],
        "StatefulSetSpec" => &["ordinals"],
        "TypedObjectReference" => &["namespace"],
        "ValidationRule" => &["fieldPath", "messageExpression", "optionalOldSelf", "reason"],
        "Volume" => &["image"],
        "VolumeMount" => &["recursiveReadOnly"],
        "VolumeProjection" => &["clusterTrustBundle", "podCertificate"],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::schema::KUBERNETES_VERSION;

    #[test]
    fn a_field_counts_only_in_its_own_type() {
        assert_eq!(KUBERNETES_VERSION, "1.34", "add the fields of the new release");
        let pod = Type::of_kind("v1", "Pod").unwrap();
        assert!(!are_in(&json!({"spec": {"restartPolicy": "Never", "containers": [{"resources": {}}]}}), pod));
        assert!(are_in(&json!({"spec": {"initContainers": [{"restartPolicy": "Always"}]}}), pod));
    }
}
