//! The module `helm_template`.

use std::path::Path;

use anyhow::Result;
use helm::chart::{ChartRef, DownloadOptions};
use helm::template::TemplateOptions;
use helm::{TaskResult, repository};
use schemars::JsonSchema;
use serde::Deserialize;
use task::{MissingFile, Task};

pub use crate::compat::helm_result::Call as Output;
use crate::options::connection::RequestLimits;
use crate::options::helm_connection::Program;
use crate::options::helm_values::ValueOptions;

/// Render a chart, with no cluster.
///
/// The objects come in `stdout`, which is no change and is empty in check mode, or go to `output_dir`.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    program: Program,
    #[serde(flatten)]
    values: ValueOptions,
    /// The chart: a folder, an archive, a URL, `oci://...`, `repository/name`, or a name in `chart_repo_url`.
    #[schemars(extend("format" = "path", "x-controller" = "unsearched"))]
    chart_ref: String,
    /// The URL of a repository that need not have been added.
    #[schemars(extend("x-empty" = "omit"))]
    chart_repo_url: Option<String>,
    /// A version or a range. Without it, the newest.
    #[schemars(extend("x-empty" = "omit"))]
    chart_version: Option<String>,
    /// Fetch the dependencies that the chart's folder lacks.
    #[serde(default)]
    #[schemars(extend("x-aliases" = ["dep_up"]))]
    dependency_update: bool,
    /// Run `helm repo update` first, except in check mode.
    #[serde(default)]
    update_repo_cache: bool,
    /// Do not check the certificate of the chart's server.
    #[serde(default)]
    insecure_registry: bool,
    /// Reach the chart's registry by plain HTTP.
    #[serde(default)]
    plain_http: bool,
    /// The name of the release to render for.
    #[schemars(extend("x-empty" = "omit", "x-aliases" = ["name"]))]
    release_name: Option<String>,
    /// The namespace of the release to render for.
    #[schemars(extend("x-empty" = "omit"))]
    release_namespace: Option<String>,
    /// Leave out the chart's hooks.
    #[serde(default)]
    disable_hook: bool,
    /// Add the chart's folder `crds`.
    #[serde(default)]
    include_crds: bool,
    /// Render only these templates, such as `templates/service.yaml`.
    #[serde(default)]
    show_only: Vec<String>,
    /// The version of Kubernetes to render for, such as `1.34.0`. The default is the one that helm was built for.
    #[schemars(extend("x-empty" = "omit"))]
    kube_version: Option<String>,
    /// APIs that the chart is to find in `.Capabilities.APIVersions`, such as `monitoring.coreos.com/v1`.
    #[serde(default)]
    api_versions: Vec<String>,
    /// A folder that gets one file for each template. Only files that differ are written, and none is deleted.
    /// One that holds a Secret has the mode 0600.
    #[schemars(extend("x-empty" = "omit", "format" = "path"))]
    output_dir: Option<String>,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let helm = args.program.find(task);
    let values = match args.values.merge(&helm, RequestLimits::default().into()).await {
        // Check mode renders nothing to the standard output in any case, and that is never a change.
        Err(error) if error.is::<MissingFile>() && args.output_dir.is_none() => return Ok(TaskResult::default().into()),
        other => other?,
    };
    if args.update_repo_cache && !task.check_mode {
        repository::update_all(&helm, Some(&args.chart_ref)).await?;
    }
    let options = TemplateOptions {
        chart_ref: ChartRef {
            reference: args.chart_ref,
            repository: args.chart_repo_url,
            version: args.chart_version,
            download: DownloadOptions {
                plain_http: args.plain_http,
                skip_tls_checks: args.insecure_registry,
                ..DownloadOptions::default()
            },
        }
        .or_foreseen(task),
        updates_dependencies: args.dependency_update,
        values,
        name: args.release_name,
        namespace: args.release_namespace,
        includes_crds: args.include_crds,
        no_hooks: args.disable_hook,
        show_only: args.show_only,
        kube_version: args.kube_version,
        api_versions: args.api_versions,
    };
    let result = match args.output_dir {
        Some(folder) => options.write(&helm, Path::new(&folder)).await?,
        None => {
            // The rendered objects may hold Secrets.
            task.display.hide(&["stdout"]);
            options.print(&helm).await?
        }
    };
    Ok(result.into())
}
