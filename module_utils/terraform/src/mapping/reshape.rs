//! Where the provider's form of a block is not the API's, or what it sends depends on a neighbouring attribute.

use serde_json::{Map, Value as Json, json};

use super::kinds::ResourceKind;

/// Finishes a `record` of the API type `api_type`. Returns the fields that the provider would not have sent.
pub(crate) fn reshape(kind: ResourceKind, api_type: &str, record: &mut Map<String, Json>) -> Vec<&'static str> {
    let field_is =
        |record: &Map<String, Json>, field: &str, value: &str| record.get(field).is_some_and(|found| found == value);
    let unsent: &[&str] = match api_type {
        // `kubernetes_ingress` has the backend of `extensions/v1beta1`, which no server serves since Kubernetes 1.22.
        "IngressBackend" => {
            if let Some(name) = record.remove("service_name") {
                let port = record.remove("service_port").unwrap_or_default();
                let port = match port.as_str().and_then(|text| text.parse::<i32>().ok()) {
                    Some(number) => json!({"number": number}),
                    None => json!({"name": port}),
                };
                record.insert("service".into(), json!({"name": name, "port": port}));
            }
            &[]
        }
        "HorizontalPodAutoscalerSpec" if kind.api_version == "autoscaling/v1" => &[],
        // Without either block, the type that has no version in its name is sent as `autoscaling/v1`.
        "HorizontalPodAutoscalerSpec"
            if kind.resource != "horizontal_pod_autoscaler"
                || record.contains_key("metrics")
                || record.contains_key("behavior") =>
        {
            // The server fills an empty one with policies, and leaves a missing one out.
            record.entry("behavior").or_insert(json!({}));
            &["target_cpu_utilization_percentage"]
        }
        "HorizontalPodAutoscalerSpec" => {
            if let Some(percentage) = record.remove("target_cpu_utilization_percentage") {
                let cpu = json!({"name": "cpu", "target": {"type": "Utilization", "averageUtilization": percentage}});
                record.insert("metrics".into(), json!([{"type": "Resource", "resource": cpu}]));
            }
            &[]
        }
        "ProjectedVolumeSource" => {
            if let Some(Json::Array(sources)) = record.get_mut("sources") {
                *sources = sources.iter().flat_map(one_per_projection).collect();
            }
            &[]
        }
        "ServiceSpec" if !field_is(record, "type", "LoadBalancer") => {
            &["allocateLoadBalancerNodePorts", "loadBalancerClass"]
        }
        "JobSpec" if field_is(record, "completionMode", "Indexed") => {
            for field in ["backoffLimitPerIndex", "maxFailedIndexes"] {
                record.entry(field).or_insert(0.into());
            }
            &[]
        }
        "JobSpec" => &["backoffLimitPerIndex", "maxFailedIndexes"],
        "SeccompProfile" if !field_is(record, "type", "Localhost") => &["localhostProfile"],
        "MetricTarget" if field_is(record, "type", "Utilization") => &["value", "averageValue"],
        "MetricTarget" if field_is(record, "type", "AverageValue") => &["value", "averageUtilization"],
        "MetricTarget" => &["averageValue", "averageUtilization"],
        "DeploymentStrategy" if field_is(record, "type", "Recreate") => &["rollingUpdate"],
        _ => &[],
    };
    let mut removed = Vec::new();
    for field in unsent {
        if record.remove(*field).is_some() {
            removed.push(*field);
        }
    }
    removed
}

/// Splits a `sources` block, which may hold many projections, into entries of one each, as the API takes them.
fn one_per_projection(source: &Json) -> impl Iterator<Item = Json> {
    ["secret", "configMap", "downwardAPI", "serviceAccountToken"]
        .into_iter()
        .flat_map(|field| manifest::items(&source[field]).iter().map(move |projection| json!({field: projection})))
}
