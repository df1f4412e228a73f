//! Asks for a Pod to be removed within its disruption budgets.

use http::Method;
use serde_json::{Map, Value, json};

use super::client::Cluster;
use crate::http::error::Result;
use crate::http::request::Request;

impl Cluster {
    /// Evicts the Pod `name` at `path`. `options` holds the fields of a DeleteOptions. A budget's refusal is
    /// returned at once, as a 429 with the cause `DisruptionBudget`.
    pub async fn evict(&self, path: &str, name: &str, mut options: Map<String, Value>) -> Result<()> {
        if self.is_dry_run() {
            options.insert("dryRun".into(), json!(["All"]));
        }
        let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}, "deleteOptions": options});
        let request =
            Request::new(Method::POST, format!("{path}/eviction")).body("application/json", eviction.to_string());
        self.write(request, "").await.map(drop)
    }
}
