//! Passes helm a post-renderer. Helm 3 takes the path of a program, and Helm 4 only the name of a plugin.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use crate::command::Command;
use crate::program::Helm;

const PLUGIN_NAME: &str = "ferrokube-post-renderer";

/// `command` with `--post-renderer`. Under Helm 4, a program is wrapped in a plugin that lasts as long as the task.
pub async fn add_to(helm: &Helm, program: &str, command: Command) -> Result<Command> {
    if program.contains('/') {
        helm.task.expect_file(Path::new(program))?;
    }
    let is_program = program.contains('/') || host::process::find(program, &[]).is_some();
    if !is_program || !helm.version().await?.has_post_renderer_plugins() {
        return Ok(command.option("post-renderer", program));
    }
    // The path goes by a variable, since helm would split a plugin's command at its spaces, and expand its `$`.
    helm.private_file("plugins/renderer/run", "exec \"$FERROKUBE_POST_RENDERER\"\n")?;
    let plugin = json!({
        "apiVersion": "v1",
        "name": PLUGIN_NAME,
        "version": "1.0.0",
        "type": "postrenderer/v1",
        "runtime": "subprocess",
        "runtimeConfig": {"platformCommand": [{"command": "/bin/sh", "args": ["${HELM_PLUGIN_DIR}/run"]}]},
    });
    helm.private_file("plugins/renderer/plugin.yaml", plugin.to_string())?;
    // The user's own plugins stay in the list.
    let folders = format!("{}:{}", helm.private_folder("plugins")?.display(), helm.env("HELM_PLUGINS").await?);
    let command = command.variable("HELM_PLUGINS", folders).variable("FERROKUBE_POST_RENDERER", program);
    Ok(command.hidden_option("post-renderer", PLUGIN_NAME).shown_option("post-renderer", Some(program)))
}
