//! The module `helm_plugin`.

use anyhow::{Result, ensure};
use helm::TaskResult;
use helm::plugin::{self, InstallOptions};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use task::Task;

use super::needed;
use crate::compat::helm_result::Call;
use crate::options::helm_connection::HelmConnection;

/// Install, update and remove a plugin of helm's.
///
/// No cluster is contacted: the options for one only reach the plugin's own hooks.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: HelmConnection,
    /// `present` installs the plugin, `latest` updates an installed one from where it came, and `absent` removes it.
    ///
    /// Check mode cannot tell what an update would bring, and reports a change.
    #[schemars(extend("default" = "present"))]
    state: State,
    /// A folder, an archive or a URL. `present` needs it.
    #[schemars(extend("x-controller" = "unsearched"))]
    plugin_path: Option<String>,
    /// The plugin's name. `latest` and `absent` need it.
    #[schemars(extend("x-excludes" = ["plugin_path"]))]
    plugin_name: Option<String>,
    /// With `present`, a version or a range. One exact version takes the place of any other that is installed.
    #[schemars(extend("x-empty" = "omit"))]
    plugin_version: Option<String>,
    /// Check the plugin's signature, as Helm 4 does for an archive. Helm 3 checks none.
    #[schemars(extend("default" = true))]
    verify: bool,
    /// With `present`, the public keys to check the signature against. It needs Helm 4.
    #[schemars(extend("x-empty" = "omit", "format" = "path", "x-controller" = "unsearched"))]
    keyring: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum State {
    Absent,
    Present,
    Latest,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[serde(flatten)]
    call: Call,
    /// What was done or found. As in kubernetes.core, `Plugin already exists` comes with an `rc` of 1.
    msg: &'static str,
    /// Always false. Without this key, Ansible would take an `rc` of 1 for a failure.
    #[schemars(skip)]
    failed: bool,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let helm = args.connection.for_plugins(task)?;
    ensure!(args.state == State::Present || args.keyring.is_none(), "keyring needs state: present");
    let (result, msg) = match args.state {
        State::Present => {
            let source = raw_module::expand_path(&needed(args.plugin_path, "state is present", "plugin_path")?);
            let options =
                InstallOptions { source, version: args.plugin_version, verify: args.verify, keyring: args.keyring };
            let mut result = options.install(&helm).await?;
            if !result.changed {
                result.output.code = 1;
            }
            let msg = if result.changed { "Plugin installed successfully" } else { "Plugin already exists" };
            (result, msg)
        }
        State::Latest => {
            let name = needed(args.plugin_name, "state is latest", "plugin_name")?;
            let result = plugin::update(&helm, &name).await?;
            let msg = if result.changed { "Plugin updated successfully" } else { "Plugin is up to date" };
            (result, msg)
        }
        State::Absent => {
            let name = needed(args.plugin_name, "state is absent", "plugin_name")?;
            match plugin::uninstall(&helm, &name).await? {
                Some(result) => (result, "Plugin uninstalled successfully"),
                None => (TaskResult::default(), "Plugin not found or is already uninstalled"),
            }
        }
    };
    Ok(Output { call: result.into(), msg, failed: false })
}
