//! The object that takes the place of one that is deleted in order to be changed.

use anyhow::{Result, ensure};
use manifest::{Object, items, text};
use serde_json::Value;

use crate::step::{Update, has_directive, predict};

/// The fields of `metadata` that belong to one object, and not to the next of its name.
const INSTANCE_METADATA: [&str; 8] = [
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "managedFields",
    "selfLink",
];

/// The definition from which to create the successor of `live`. Under a patch, it keeps all that `desired` does not
/// mention.
pub fn of(desired: &Value, live: &Value, update: &Update) -> Result<Value> {
    if !matches!(update, Update::Patch(_) | Update::Keys(_)) {
        return Ok(desired.clone());
    }
    ensure!(
        !has_directive(desired),
        "only the server can follow a directive such as $patch; give the whole object, and force"
    );
    Ok(predict(desired, Some(&reusable_fields(live, desired)), update))
}

/// `live` without what the cluster gave to this very object, and would refuse or misread in a new one.
fn reusable_fields(live: &Value, desired: &Value) -> Value {
    let mut kept = live.clone();
    kept.remove_at(&["status"]);
    for field in INSTANCE_METADATA {
        kept.remove_at(&["metadata", field]);
    }
    match (live.group(), live.kind()) {
        ("apps", "Deployment") => drop_annotations(&mut kept, &["deployment.kubernetes.io/revision"]),
        ("batch", "Job") if live["spec"]["manualSelector"] != true => drop_generated_selector(&mut kept),
        ("", "Service") => drop_incompatible_addresses(&mut kept, &desired["spec"]),
        ("", "Pod") => {
            // Admission derives the last three from the PriorityClass and the RuntimeClass, and refuses other values.
            drop_from_spec(&mut kept, &["ephemeralContainers", "priority", "preemptionPolicy", "overhead"]);
            // The scheduler's choice is not recorded as a write.
            let mut writes = items(&live["metadata"]["managedFields"]).iter();
            if writes.all(|write| write["fieldsV1"]["f:spec"].get("f:nodeName").is_none()) {
                drop_from_spec(&mut kept, &["nodeName"]);
            }
        }
        ("", "PersistentVolumeClaim") => {
            // A volume that the user has named stays. One that the controller has chosen was bound to the old claim.
            if live["metadata"]["annotations"].get("pv.kubernetes.io/bound-by-controller").is_some() {
                drop_from_spec(&mut kept, &["volumeName"]);
            }
            let binding_annotations =
                ["pv.kubernetes.io/", "volume.kubernetes.io/", "volume.beta.kubernetes.io/storage-provisioner"];
            drop_annotations(&mut kept, &binding_annotations);
        }
        _ => {}
    }
    kept
}

fn drop_from_spec(object: &mut Value, fields: &[&str]) {
    for field in fields {
        object.remove_at(&["spec", field]);
    }
}

fn drop_annotations(object: &mut Value, prefixes: &[&str]) {
    let is_kept = |key: &str| !prefixes.iter().any(|prefix| key.starts_with(prefix));
    object.mapping_at(&["metadata", "annotations"]).retain(|key, _| is_kept(key));
}

/// Drops the selector and the labels that the server has derived from the old Job's uid.
fn drop_generated_selector(job: &mut Value) {
    drop_from_spec(job, &["selector"]);
    for label in ["controller-uid", "batch.kubernetes.io/controller-uid"] {
        job.remove_at(&["metadata", "labels", label]);
        job.remove_at(&["spec", "template", "metadata", "labels", label]);
    }
}

/// Drops the addresses and node ports of `service` that do not go with `desired_spec`. The server drops them by itself
/// only in an update.
fn drop_incompatible_addresses(service: &mut Value, desired_spec: &Value) {
    let service_type = desired_spec["type"].as_str().unwrap_or(text(&service["spec"]["type"])).to_owned();
    let is_exposed = matches!(service_type.as_str(), "NodePort" | "LoadBalancer");
    let is_changed = |field: &str| desired_spec.get(field).is_some_and(|value| *value != service["spec"][field]);
    let needs_new_address = ["clusterIP", "clusterIPs", "ipFamilies"].into_iter().any(is_changed)
        || service_type == "ExternalName"
        || (is_exposed && service["spec"]["clusterIP"] == "None");
    if needs_new_address {
        drop_from_spec(service, &["clusterIP", "clusterIPs", "ipFamilies"]);
    }
    if service_type == "ExternalName" {
        drop_from_spec(service, &["ipFamilyPolicy", "internalTrafficPolicy"]);
    }
    if service_type != "LoadBalancer" {
        drop_from_spec(service, &["allocateLoadBalancerNodePorts", "healthCheckNodePort", "loadBalancerClass"]);
    }
    if !is_exposed {
        if items(&service["spec"]["externalIPs"]).is_empty() {
            drop_from_spec(service, &["externalTrafficPolicy"]);
        }
        for port in service.mapping_at(&["spec"]).get_mut("ports").and_then(Value::as_array_mut).into_iter().flatten() {
            port.remove_at(&["nodePort"]);
        }
    }
}
