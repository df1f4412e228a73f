//! The view of an Event.

use anyhow::Result;
use k8s_openapi::api::core::v1::{EventSeries, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{MicroTime, Time};
use serde_json::Value;

use super::fields::Fields;

/// The fields of an Event of the core group that are used.
pub struct Event {
    /// The object that the Event is about.
    pub involved_object: ObjectReference,
    /// The reason in one word, such as `FailedMount`.
    pub reason: Option<String>,
    /// The message for people.
    pub message: Option<String>,
    /// How often the Event has occurred, if it was written through the core API.
    pub count: Option<i32>,
    /// When the Event last occurred, if it was written through the core API.
    pub last_timestamp: Option<Time>,
    /// When the Event first occurred, if it was written through `events.k8s.io`.
    pub event_time: Option<MicroTime>,
    /// The repetitions of an Event that was written through `events.k8s.io`.
    pub series: Option<EventSeries>,
}

impl Event {
    /// Reads `object` as an Event.
    pub fn parse(object: &Value) -> Result<Self> {
        let event = Fields::of(object, "v1", "Event")?;
        Ok(Self {
            involved_object: event.get("involvedObject")?,
            reason: event.get("reason")?,
            message: event.get("message")?,
            count: event.get("count")?,
            last_timestamp: event.get("lastTimestamp")?,
            event_time: event.get("eventTime")?,
            series: event.get("series")?,
        })
    }
}
