//! How an object is deleted. The fields are those of the API's DeleteOptions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DeleteOptions {
    /// The seconds that the object is given to end by itself; 0 deletes it at once.
    pub grace_period_seconds: Option<u32>,
    /// Whether what the object owns is deleted before it, after it, or not at all.
    pub propagation_policy: Option<Propagation>,
    /// Fail unless the object still has these values.
    pub preconditions: Option<Preconditions>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq, Serialize)]
pub enum Propagation {
    Foreground,
    Background,
    Orphan,
}

#[derive(Clone, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Preconditions {
    /// Its `metadata.resourceVersion`.
    pub resource_version: Option<String>,
    /// Its `metadata.uid`.
    pub uid: Option<String>,
}
