//! What a reference to a resource gives beyond what its configuration sets.

use std::collections::BTreeSet;

use manifest::schema::{Shape, Type};
use serde_json::Value as Json;

use super::fields;
use crate::syntax::accessor;
use crate::types::ValueType;
use crate::value::{Value, collect_entries};

/// What a reference finds for an attribute that is not set.
pub(crate) enum Unset {
    Known(Value),
    /// Only an apply gives the value.
    Computed,
    NoSuchAttribute,
}

/// What a reference to an attribute gives where the configuration does not set it.
pub(crate) fn unset(api_type: Option<Type<'static>>, name: &str) -> Unset {
    let Some(api_type) = api_type else { return Unset::Computed };
    if is_computed(api_type.name(), name) {
        return Unset::Computed;
    }
    // The resource type is not known here, so only the exceptions that hold for every type apply.
    match fields::resolve("", api_type, name) {
        None => Unset::NoSuchAttribute,
        Some(fields::Destination::Field(_, of)) => match of.shape() {
            _ if fields::record_of(of).is_some() => Unset::Known(Value::list(ValueType::Unknown, [])),
            Shape::Map => Unset::Known(Value::null(ValueType::Map(ValueType::String.into()))),
            Shape::List => Unset::Known(Value::null(ValueType::Unknown)),
            _ => Unset::Computed,
        },
        Some(_) => Unset::Computed,
    }
}

/// Whether the provider reads this collection or block back from the server, or has an attribute that the API lacks.
fn is_computed(api_type: &str, name: &str) -> bool {
    matches!(
        (api_type, name),
        (_, "id" | "status" | "default_secret_name" | "certificate" | "limits" | "requests" | "default_request")
            | ("Secret", "data")
            | ("ServiceSpec", "cluster_ips" | "ip_families" | "session_affinity_config")
            | ("DeploymentSpec" | "DaemonSetSpec", "strategy")
            | ("DeploymentStrategy" | "DaemonSetUpdateStrategy", "rolling_update")
            | ("Container", "resources")
            | ("JobSpec", "selector")
            | ("PersistentVolumeSpec", "claim_ref")
            | ("HorizontalPodAutoscalerSpec", "behavior" | "metric")
    )
}

/// The attribute `object` of a `kubernetes_manifest`. What was written is known, and the server may add keys to any
/// mapping but labels, annotations, `matchLabels` and `data`.
pub(crate) fn as_stored(json: &Json, address: String) -> Value {
    const AS_WRITTEN: &[&str] = &["labels", "annotations", "matchLabels", "data"];
    match json {
        Json::Array(items) => {
            Value::tuple(items.iter().enumerate().map(|(index, item)| as_stored(item, format!("{address}[{index}]"))))
        }
        Json::Object(entries) => {
            let member = |key: &str, json| {
                if AS_WRITTEN.contains(&key) {
                    Value::from_json(json)
                } else {
                    as_stored(json, format!("{address}{}", accessor(key)))
                }
            };
            let entries = collect_entries(entries.iter().map(|(key, json)| (key.clone(), member(key, json))));
            Value::bare_block(address, entries, BTreeSet::new())
        }
        scalar => Value::from_json(scalar),
    }
}
