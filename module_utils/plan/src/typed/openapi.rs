//! Pods and Events as k8s-openapi's types, in which the diagnosis of a failed wait holds them.

use anyhow::Result;
use k8s_openapi::api::core::v1;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde_json::Value;

use super::Pod;
use super::fields::Fields;

/// A Pod with its name, uid, creation time, node, PersistentVolumeClaims and status. All other fields are empty.
pub fn pod(object: &Value) -> Result<v1::Pod> {
    let Pod { name, uid, creation_timestamp, spec, status, .. } = Pod::parse(object)?;
    let volume = |claim_name| v1::Volume {
        persistent_volume_claim: Some(v1::PersistentVolumeClaimVolumeSource { claim_name, read_only: None }),
        ..v1::Volume::default()
    };
    let spec = spec.map(|spec| v1::PodSpec {
        node_name: spec.node_name,
        volumes: Some(spec.persistent_volume_claims.into_iter().map(volume).collect()),
        ..v1::PodSpec::default()
    });
    let metadata = ObjectMeta { name: Some(name), uid, creation_timestamp, ..ObjectMeta::default() };
    Ok(v1::Pod { metadata, spec, status: Some(status) })
}

/// An Event of the core group with its subject, reason, message, count and latest times. All other fields are empty.
pub fn event(object: &Value) -> Result<v1::Event> {
    let event = Fields::of(object, "v1", "Event")?;
    Ok(v1::Event {
        involved_object: event.get("involvedObject")?,
        reason: event.get("reason")?,
        message: event.get("message")?,
        count: event.get("count")?,
        series: event.get("series")?,
        last_timestamp: event.get("lastTimestamp")?,
        event_time: event.get("eventTime")?,
        ..v1::Event::default()
    })
}
