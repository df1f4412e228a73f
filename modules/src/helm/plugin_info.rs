//! The module `helm_plugin_info`.

use anyhow::Result;
use helm::{TaskResult, plugin};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use task::Task;

use crate::compat::helm_result::Call;
use crate::options::helm_connection::HelmConnection;

/// List helm's plugins.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: HelmConnection,
    /// List only the plugin of this name.
    #[schemars(extend("x-empty" = "omit"))]
    plugin_name: Option<String>,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[serde(flatten)]
    call: Call,
    /// Each with its `name` and `version`. Helm 3 adds `description`, and Helm 4 `type`, `apiversion`, `provenance`
    /// and `source`.
    plugin_list: Vec<Map<String, Value>>,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let helm = args.connection.for_plugins(task)?;
    let (mut plugin_list, output) = plugin::list(&helm).await?;
    if let Some(name) = args.plugin_name {
        plugin_list.retain(|plugin| plugin.get("name").is_some_and(|own| *own == name));
    }
    Ok(Output { call: TaskResult { changed: false, output }.into(), plugin_list })
}
