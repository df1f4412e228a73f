//! What a reference to a resource gives beyond what its configuration sets.

use std::collections::BTreeSet;

use manifest::schema::{Shape, Type};
use serde_json::Value as Json;

use super::fields;
use crate::syntax::accessor;
use crate::types::ValueType;
use crate::value::Value;

/// What a reference finds for an attribute that is not set.
pub(crate) enum Unset {
    Known(Value),
    Computed,
    NoSuchAttribute,
}

/// What a reference to an attribute gives where the configuration does not set it.
pub(crate) fn unset(holder: Option<Type<'static>>, name: &str) -> Unset {
    let Some(holder) = holder else { return Unset::Computed };
    if is_computed(holder.name(), name) {
        return Unset::Computed;
    }
    match fields::resolve("", holder, name) {
        None => Unset::NoSuchAttribute,
        Some(fields::Destination::Field(_, of)) => match of.shape() {
            _ if fields::record_of(of).is_some() => Unset::Known(Value::list(ValueType::Unknown, [])),
            Shape::Map => Unset::Known(Value::null(ValueType::Map(ValueType::Text.into()))),
            Shape::List => Unset::Known(Value::null(ValueType::Unknown)),
            _ => Unset::Computed,
        },
        Some(_) => Unset::Computed,
    }
}

/// Whether the provider reads this collection or block back from the server, or has an attribute that the API lacks.
fn is_computed(holder: &str, name: &str) -> bool {
    matches!(
        (holder, name),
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

/// A manifest's `object`: what was written is known, and the server may add to any mapping but these.
pub(crate) fn as_stored(json: &Json, address: String) -> Value {
    const AS_WRITTEN: &[&str] = &["labels", "annotations", "matchLabels", "data"];
    match json {
        Json::Array(items) => {
            Value::tuple(items.iter().enumerate().map(|(index, it)| as_stored(it, format!("{address}[{index}]"))))
        }
        Json::Object(entries) => {
            let member = |key: &str, it| {
                if AS_WRITTEN.contains(&key) {
                    Value::from_json(it)
                } else {
                    as_stored(it, format!("{address}{}", accessor(key)))
                }
            };
            let entries = entries.iter().map(|(key, it)| (key.clone(), member(key, it))).collect();
            Value::bare_block(address, entries, BTreeSet::new())
        }
        scalar => Value::from_json(scalar),
    }
}
