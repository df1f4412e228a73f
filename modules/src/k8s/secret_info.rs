//! The module `k8s_secret_info`.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use cluster::{Address, Resource};
use manifest::text;
use plan::ready::{Goal, Verdict};
use reconcile::wait::{Wait, Waiter};
use reconcile::{Access, Engine, preview};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use task::Task;
use tokio::time::Instant;

use super::keyed::values::{DecodedValues, without_values};
use crate::options::connection::Connection;
use crate::options::empty::check_option;

/// Read the values of a Secret, decoded.
///
/// The task fails if the Secret is missing. The values are for `register`, and Ansible's own output has a mask in their
/// place.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    /// The Secret's name.
    #[schemars(extend("x-empty" = "refuse"))]
    name: String,
    /// The Secret's namespace. The default is the kubeconfig context's.
    namespace: Option<String>,
    /// Wait until the Secret exists.
    #[serde(default)]
    wait: bool,
    /// Wait until each of these keys has a value, as when a controller fills in `tls.crt`. Implies `wait`.
    #[serde(default)]
    #[schemars(extend("x-empty" = "refuse", "x-aliases" = ["wait_for"]))]
    wait_keys: Vec<String>,
    /// The seconds after which the wait fails.
    #[schemars(extend("default" = 120))]
    wait_timeout: u32,
    /// The seconds between polls, for an account that may not watch.
    #[schemars(extend("default" = 5))]
    wait_sleep: u32,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// The values that are text, decoded.
    data: BTreeMap<String, String>,
    /// The values that are not UTF-8, in base64.
    binary_data: BTreeMap<String, String>,
    /// The Secret without its `data`, for its `type` and its `metadata`.
    #[schemars(with = "Map<String, Value>")]
    result: Value,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let Args { connection, name, namespace, wait, wait_keys, wait_timeout, wait_sleep } = args;
    let namespace = check_option("namespace", namespace, Access::Read, task)?;
    let engine = connection.open(task, Access::Read).await?;
    let namespace = namespace.as_deref().unwrap_or(engine.cluster.default_namespace());
    let address = Address::new(&Resource::secrets(), namespace, &name).with_context(|| format!("Secret {name}"))?;
    for readable in wait_keys.iter().map(String::as_str).chain([namespace, &name]) {
        task.keep_readable(readable);
    }

    let waits = wait || !wait_keys.is_empty();
    let secret = match preview::read_source(&engine, &address).await {
        Ok(Some(found)) if verdict(&found, &wait_keys) == Verdict::Ready => found,
        // A wait goes on through an outage, and reports any other fault itself.
        _ if waits => {
            wait_for(&engine, &address, &wait_keys, &Wait::new(Goal::default(), wait_timeout, wait_sleep)).await?
        }
        found => found?.with_context(|| format!("{} does not exist; set wait if it is yet to come", address.id()))?,
    };
    let DecodedValues { text: mut data, binary: binary_data } = DecodedValues::for_result(&secret, task);
    // Only check mode ends a wait without the keys. The later tasks need something in their place.
    for key in wait_keys.into_iter().filter(|key| !binary_data.contains_key(key)) {
        data.entry(key).or_insert_with(|| "preview".into());
    }
    Ok(Output { changed: false, data, binary_data, result: without_values(secret) })
}

/// Whether `secret` has a value for each of `keys`. A controller's Secret often begins with empty ones.
fn verdict(secret: &Value, keys: &[String]) -> Verdict {
    match keys.iter().find(|key| text(&secret["data"][key]).is_empty()) {
        Some(key) => Verdict::Waiting(format!("it has no value for the key {key}")),
        None => Verdict::Ready,
    }
}

async fn wait_for(engine: &Engine, address: &Address, keys: &[String], wait: &Wait) -> Result<Value> {
    let waiter = Waiter { engine, wait, began: Instant::now(), timed_out: "Timed out waiting on resource" };
    let waited = waiter.until_found(address, &|secret| verdict(secret, keys)).await;
    match waited.error {
        Some(error) => Err(error),
        None => Ok(waited.objects.into_iter().flatten().next().unwrap_or_else(|| json!({}))),
    }
}
