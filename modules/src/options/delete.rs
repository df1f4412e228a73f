//! How an object is deleted. The fields are those of the API's DeleteOptions.

use cluster::{DeleteParams, PropagationPolicy};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeleteOptions {
    /// The seconds that the object is given to end by itself; 0 deletes it at once.
    grace_period_seconds: Option<u32>,
    /// Whether what the object owns is deleted before it, after it, or not at all. The default is after it.
    propagation_policy: Option<Propagation>,
    /// Fail unless the object still has these values.
    preconditions: Option<Preconditions>,
}

#[derive(Clone, Deserialize, JsonSchema)]
enum Propagation {
    Foreground,
    Background,
    Orphan,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Preconditions {
    /// The object's `metadata.resourceVersion`.
    resource_version: Option<String>,
    /// The object's `metadata.uid`.
    uid: Option<String>,
}

impl From<DeleteOptions> for DeleteParams {
    fn from(options: DeleteOptions) -> Self {
        Self {
            grace_period_seconds: options.grace_period_seconds,
            propagation_policy: options.propagation_policy.map(|policy| match policy {
                Propagation::Foreground => PropagationPolicy::Foreground,
                Propagation::Background => PropagationPolicy::Background,
                Propagation::Orphan => PropagationPolicy::Orphan,
            }),
            preconditions: options
                .preconditions
                .map(|Preconditions { resource_version, uid }| cluster::Preconditions { resource_version, uid }),
            // Check mode is the engine's to apply.
            dry_run: false,
        }
    }
}
