//! `helm template`: renders a chart with no cluster.

use std::path::Path;

use anyhow::Result;
use host::file::PRIVATE;

use crate::chart::{ChartRef, LazyChart, dependencies};
use crate::command::{Command, CommandOutput, TaskResult};
use crate::destination::{self, SHARED};
use crate::documents;
use crate::program::Helm;
use crate::values::Values;

/// The options of `helm template`.
pub struct TemplateOptions {
    /// The chart.
    pub chart_ref: ChartRef,
    /// Fetch the dependencies that the chart's folder lacks.
    pub updates_dependencies: bool,
    /// The values for the chart.
    pub values: Values,
    /// The name of the release.
    pub name: Option<String>,
    /// The namespace of the release.
    pub namespace: Option<String>,
    /// Add the chart's `crds/` to the output.
    pub includes_crds: bool,
    /// Leave out the chart's hooks.
    pub no_hooks: bool,
    /// Render only these templates, unless the list is empty.
    pub show_only: Vec<String>,
    /// The version of Kubernetes that the chart sees in `.Capabilities`.
    pub kube_version: Option<String>,
    /// The APIs that the chart sees in `.Capabilities`, beside those that helm knows.
    pub api_versions: Vec<String>,
}

impl TemplateOptions {
    /// Renders to the standard output, which changes nothing. As in kubernetes.core, check mode renders nothing.
    pub async fn print(&self, helm: &Helm) -> Result<TaskResult> {
        let output =
            if helm.task.check_mode { self.skipped(helm) } else { helm.run(self.command(helm).await?).await? };
        Ok(TaskResult { changed: false, output })
    }

    /// Renders into `folder`, and writes only the files that differ.
    pub async fn write(&self, helm: &Helm, folder: &Path) -> Result<TaskResult> {
        let rendered_folder = helm.private_folder("rendered")?;
        let folder = std::path::absolute(folder)?;
        let command = self.command(helm).await?;
        let command = command.hidden_option("output-dir", rendered_folder.display());
        let mut output = helm.run(command.shown_option("output-dir", Some(folder.display()))).await?;
        // helm names each file that it has written.
        output.stdout = output.stdout.replace(&*rendered_folder.to_string_lossy(), &folder.to_string_lossy());
        let mut changed = false;
        for (name, metadata) in host::folder::walk(&rendered_folder)? {
            if !metadata.is_file() {
                continue;
            }
            let rendered = destination::read(&rendered_folder.join(&name))?;
            let may_hold_secret = documents::may_hold_secret(&String::from_utf8_lossy(&rendered), &helm.task);
            let widest_mode = if may_hold_secret { PRIVATE } else { SHARED };
            changed |= destination::write_if_different(&helm.task, &folder.join(&name), &rendered, widest_mode)?;
        }
        if helm.task.check_mode {
            // helm's list of written files would be untrue.
            output.stdout.clear();
        }
        Ok(TaskResult { changed, output })
    }

    /// Fetches the chart and its dependencies, and returns the call that renders it.
    async fn command(&self, helm: &Helm) -> Result<Command> {
        let mut chart = LazyChart::new(helm, &self.chart_ref, false)?.path().await?.to_owned();
        if self.updates_dependencies && chart.is_dir() {
            chart = dependencies::fetch_missing(helm, &chart, &self.chart_ref.download).await?;
        }
        self.values.add_to(helm, self.command_without_values(&chart)).await
    }

    fn skipped(&self, helm: &Helm) -> CommandOutput {
        helm.skipped(&self.command_without_values(Path::new("")))
    }

    fn command_without_values(&self, chart: &Path) -> Command {
        let mut command = Command::new("template");
        if let Some(name) = &self.name {
            command = command.operand(name);
        }
        self.chart_ref
            .add_to(command, chart.display())
            .options("namespace", &self.namespace)
            .flag_if(self.updates_dependencies, "dependency-update")
            .flag_if(self.includes_crds, "include-crds")
            .flag_if(self.no_hooks, "no-hooks")
            .options("show-only", &self.show_only)
            .options("kube-version", &self.kube_version)
            .options("api-versions", &self.api_versions)
    }
}
