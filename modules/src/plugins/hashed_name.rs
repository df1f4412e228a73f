//! What the filter `k8s_config_resource_name` asks of the binary.

use anyhow::{Context, Result, ensure};
use manifest::{Object, hash};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use task::Task;

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(default)]
    hashed_object: Value,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    name: String,
}

pub async fn run(Args { hashed_object: object }: Args, _task: &Task) -> Result<Output> {
    ensure!(!object.name().is_empty(), "the input must be a dictionary with a metadata.name");
    let suffix =
        hash::suffix(&object).with_context(|| format!("{}: only a ConfigMap or a Secret has a hash", object.id()))?;
    Ok(Output { name: format!("{}-{suffix}", object.name()) })
}
