//! Whether a custom kind has a controller that reports in its status. Many have a status that nothing ever writes.

use cluster::Resource;
use manifest::schema::Type;
use manifest::{items, text};
use serde_json::Value;

use super::waiter::Wait;
use crate::engine::Engine;
use crate::schemas::{read_crd, version_in};

impl Wait {
    /// The same wait for objects of `resource`. One until they are usable needs a status, if their kind shows one.
    pub(crate) async fn for_kind(&self, engine: &Engine, resource: &Resource) -> Self {
        let mut wait = self.clone();
        if wait.goal.usable && Type::of_kind(&resource.api_version, &resource.kind).is_none() {
            wait.goal.unreported_status = unreported_status(engine, resource).await;
        }
        wait
    }
}

/// What the status of a kind that shows one holds before its controller has written it: its default, or null.
async fn unreported_status(engine: &Engine, resource: &Resource) -> Option<Value> {
    if let Some(crd) = read_crd(&engine.cluster, resource).await {
        let version = version_in(&crd, resource)?;
        // These are the columns of `kubectl get`.
        let mut columns = items(&version["additionalPrinterColumns"]).iter();
        let shows_status = columns.any(|column| text(&column["jsonPath"]).starts_with(".status"));
        return shows_status.then(|| version["schema"]["openAPIV3Schema"]["properties"]["status"]["default"].clone());
    }
    // An account that may not read the definition has its schema alone to go by.
    let schema = engine.schemas.fetch(&engine.cluster, resource).await?;
    let status = schema.root().field("status")?;
    status.field("conditions").map(|_| status.keyword("default").clone())
}
