//! When deleting an object is the only way to change it, and when deleting it costs data.

use manifest::{Object, items};
use serde_json::Value;

/// Whether the server's `message` about an invalid `field` means that the field is immutable. The server has no reason
/// code for that, so its text has to tell.
pub fn is_immutable(field: &str, message: &str) -> bool {
    const PHRASES: [&str; 12] = [
        "immutable",
        "may not change",
        "may not be changed",
        "cannot change",
        "cannot be changed",
        "cannot be modified",
        "cannot be updated",
        "may not be updated",
        "may not add or remove containers",
        "updates to ",
        "self == oldself",
        "can not be less than",
    ];
    let message = message.to_lowercase();
    // A uid that differs is a failed precondition.
    !field.starts_with("metadata.") && PHRASES.iter().any(|phrase| message.contains(phrase))
}

/// What is lost with `object` if it is deleted; `None` where its definition brings all of it back.
pub fn data_at_risk(object: &Value) -> Option<&'static str> {
    Some(match (object.group(), object.kind()) {
        ("", "Namespace") => "everything in it",
        ("apiextensions.k8s.io", "CustomResourceDefinition") => "every object of its kind",
        ("", "PersistentVolume" | "PersistentVolumeClaim") => "the data on its volume",
        ("apps", "StatefulSet")
            if object["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete" =>
        {
            "its claims"
        }
        _ => return None,
    })
}

/// The Service `new` without the cluster IPs and node ports that `live` holds. A dry run of its creation would find
/// them allocated, and validate no further.
pub fn without_allocated_addresses(mut new: Value, live: &Value) -> Value {
    if !live.is("", "Service") {
        return new;
    }
    let held = &live["spec"];
    for field in ["clusterIP", "clusterIPs", "healthCheckNodePort"] {
        // `None` marks a headless Service, and is no address.
        if new["spec"][field] == held[field] && held["clusterIP"] != "None" {
            new.remove_at(&["spec", field]);
        }
    }
    for port in new.mapping_at(&["spec"]).get_mut("ports").and_then(Value::as_array_mut).into_iter().flatten() {
        if items(&held["ports"]).iter().any(|old| old["nodePort"] == port["nodePort"]) {
            port.remove_at(&["nodePort"]);
        }
    }
    new
}
