//! The module `k8s_config_map`.

use anyhow::Result;
use raw_module::Failure;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use task::Task;

use super::keyed::{KeyOptions, KeyedKind};
use crate::compat::Entry;
use crate::options::connection::Connection;

/// Make a ConfigMap from values, files and folders, and keep it so.
///
/// The ConfigMap gets the keys that `kubectl create configmap` would give it. A file that is not UTF-8 goes to `binaryData`.
/// A key that an earlier task set goes once it is no longer listed, and those that others have added stay.
/// A task without `data`, `from_files` and `from_env_files` leaves the keys as they are.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    #[serde(flatten)]
    keys: KeyOptions,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// The ConfigMap's name, with the hash of `append_hash`.
    name: String,
    /// The ConfigMap as the server holds it, or the server's answer to its deletion.
    #[schemars(with = "Map<String, Value>")]
    result: Value,
    /// How it was written: `create`, `update`, `recreate` or `delete`.
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<&'static str>,
    /// In diff mode, the ConfigMap before and after as YAML.
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<Value>,
    #[serde(flatten)]
    #[schemars(skip)]
    failure: Option<Failure>,
}

struct ConfigMap;

impl KeyedKind for ConfigMap {
    const KIND: &str = "ConfigMap";
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let connect = async |access| args.connection.open(task, access).await;
    let (name, entry) = args.keys.converge(&ConfigMap, connect, task).await?;
    let Entry { changed, result, method, diff, failure, .. } = entry;
    Ok(Output { changed, name, result, method, diff, failure })
}
