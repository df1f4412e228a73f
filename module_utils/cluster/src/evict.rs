//! Asks for a Pod to be removed within its disruption budgets.

use http::Method;
use serde_json::{Map, Value, json};
use tokio::time::sleep;

use crate::client::Cluster;
use crate::error::{Error, Result};
use crate::request::Request;
use crate::retry::Policy;

impl Cluster {
    /// Evicts the Pod `name` at `path`. `options` holds the fields of a DeleteOptions. A budget's refusal is
    /// returned at once, as a 429 with the cause `DisruptionBudget`.
    pub async fn evict(&self, path: &str, name: &str, mut options: Map<String, Value>) -> Result<()> {
        if self.is_dry_run() {
            options.insert("dryRun".into(), json!(["All"]));
        }
        let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}, "deleteOptions": options});
        let request = Request::new(Method::POST, format!("{path}/eviction"))
            .body("application/json", eviction.to_string())
            .report_throttling();
        let is_busy =
            |error: &Error| error.is(429) && !error.causes.iter().any(|cause| cause.reason == "DisruptionBudget");
        for retry in 0..self.policy.retries {
            match self.write(request.clone(), "").await {
                Err(error) if is_busy(&error) => sleep(Policy::pause(retry)).await,
                other => return other.map(drop),
            }
        }
        self.write(request, "").await.map(drop)
    }
}
