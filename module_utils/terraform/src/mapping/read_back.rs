//! What a reference to a resource gives beyond what its configuration sets.

use std::collections::BTreeSet;

use manifest::schema::{Shape, Type};
use serde_json::Value as Json;

use super::fields;
use crate::value::{BlockInfo, MappingKind, Value};

/// What a reference finds for an attribute that is not set.
pub(crate) enum Unset {
    Known(Value),
    Computed,
    NoSuchAttribute,
}

/// What a reference to an attribute gives where the configuration does not set it.
pub(crate) fn unset(holder: Option<Type<'static>>, name: &str) -> Unset {
    const COMPUTED: &[&str] = &[
        "id",
        "status",
        "default_secret_name",
        "certificate",
        "cluster_ips",
        "ip_families",
        "limits",
        "requests",
        "data",
    ];
    let Some(holder) = holder else { return Unset::Computed };
    // A ConfigMap's `data` is only what was written, while the server may fill a Secret's.
    if COMPUTED.contains(&name) && holder.name() != "ConfigMap" {
        return Unset::Computed;
    }
    match fields::resolve("", holder, name) {
        None => Unset::NoSuchAttribute,
        Some(fields::Destination::Field(_, of)) if fields::record_of(of).is_some() => Unset::Known(Value::list([])),
        Some(fields::Destination::Field(_, of)) if matches!(of.shape(), Shape::Map | Shape::List) => {
            Unset::Known(Value::Null)
        }
        Some(_) => Unset::Computed,
    }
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
                if AS_WRITTEN.contains(&key) { Value::from_json(it) } else { as_stored(it, format!("{address}.{key}")) }
            };
            let entries = entries.iter().map(|(key, it)| (key.clone(), member(key, it))).collect();
            Value::mapping(MappingKind::Block(BlockInfo { address, schema: None, sensitive: BTreeSet::new() }), entries)
        }
        scalar => Value::from_json(scalar),
    }
}
