//! The module `helm_plugin`.

use anyhow::{Result, ensure};
use helm::Done;
use helm::plugin::{self, Request};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use task::Task;

use super::needed;
use crate::compat::helm_result::Call;
use crate::options::empty::non_empty;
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
    plugin_version: Option<String>,
    /// Check the plugin's signature, as Helm 4 does for an archive. Helm 3 checks none.
    #[schemars(extend("default" = true))]
    verify: bool,
    /// With `present`, the public keys to check it against. It needs Helm 4.
    #[schemars(extend("format" = "path", "x-controller" = "unsearched"))]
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
    /// Without it, Ansible would take that `rc` for a failure.
    #[schemars(skip)]
    failed: bool,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let (helm, keyring) = (args.connection.for_plugins(task)?, non_empty(args.keyring));
    ensure!(args.state == State::Present || keyring.is_none(), "keyring needs state: present");
    let (done, msg) = match args.state {
        State::Present => {
            let source = raw_module::expand_path(&needed(args.plugin_path, "state is present", "plugin_path")?);
            let request = Request { source, version: non_empty(args.plugin_version), verify: args.verify, keyring };
            let mut done = request.install(&helm).await?;
            done.ran.code = i32::from(!done.changed);
            let msg = if done.changed { "Plugin installed successfully" } else { "Plugin already exists" };
            (done, msg)
        }
        State::Latest => {
            let name = needed(args.plugin_name, "state is latest", "plugin_name")?;
            let done = plugin::update(&helm, &name).await?;
            let msg = if done.changed { "Plugin updated successfully" } else { "Plugin is up to date" };
            (done, msg)
        }
        State::Absent => {
            match plugin::uninstall(&helm, &needed(args.plugin_name, "state is absent", "plugin_name")?).await? {
                Some(done) => (done, "Plugin uninstalled successfully"),
                None => (Done::default(), "Plugin not found or is already uninstalled"),
            }
        }
    };
    Ok(Output { call: done.into(), msg, failed: false })
}
