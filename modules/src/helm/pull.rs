//! The module `helm_pull`.

use anyhow::Result;
use helm::chart::{ChartRef, DownloadOptions};
use helm::pull::{ChartId, PullOptions, Pulled};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use task::Task;

use super::login;
use crate::compat::helm_result::Call;
use crate::options::helm_connection::Program;

/// Download a chart, and perhaps unpack it.
///
/// A chart that is there already is left alone. For one exact version, no server is asked then.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    program: Program,
    /// The chart: a URL, `oci://...`, `repository/name`, or a name in `repo_url`.
    #[schemars(extend("x-empty" = "refuse", "x-controller" = "unsearched"))]
    chart_ref: String,
    /// The folder to put the chart in. It is made if it is missing.
    #[schemars(extend("format" = "path"))]
    destination: String,
    /// A version or a range. Without it, the newest.
    #[schemars(extend("x-empty" = "omit", "x-excludes" = ["chart_devel"]))]
    chart_version: Option<String>,
    /// Let a development version count as the newest.
    chart_devel: Option<bool>,
    /// The URL of a repository that need not have been added.
    #[schemars(extend("x-empty" = "omit", "x-aliases" = ["url", "chart_repo_url"]))]
    repo_url: Option<String>,
    /// The user for the chart's server.
    #[schemars(extend("x-aliases" = ["username", "chart_repo_username"]))]
    repo_username: Option<String>,
    /// The password that goes with `repo_username`.
    #[schemars(extend("x-aliases" = ["password", "chart_repo_password"], "writeOnly" = true))]
    repo_password: Option<String>,
    /// Send the user and the password also to other hosts that the repository names.
    #[serde(default)]
    pass_credentials: bool,
    /// A PEM file of the authorities that the server's certificate is checked against.
    #[schemars(extend("x-empty" = "omit", "format" = "path", "x-controller" = "unsearched"))]
    chart_ca_cert: Option<String>,
    /// A PEM file with a client certificate.
    #[schemars(extend("x-empty" = "omit", "format" = "path", "x-controller" = "unsearched"))]
    chart_ssl_cert_file: Option<String>,
    /// A PEM file with the client certificate's key.
    #[schemars(extend("x-empty" = "omit", "format" = "path", "x-controller" = "unsearched"))]
    chart_ssl_key_file: Option<String>,
    /// Do not check the server's certificate.
    #[serde(default)]
    #[schemars(extend("x-aliases" = ["insecure_skip_tls_verify"]))]
    skip_tls_certs_check: bool,
    /// Reach the chart's registry by plain HTTP.
    #[serde(default)]
    plain_http: bool,
    /// Unpack the chart into a folder of its name.
    #[serde(default)]
    untar_chart: bool,
    /// Fetch the chart's provenance file too.
    #[serde(default)]
    provenance: bool,
    /// Check the chart's signature.
    #[serde(default)]
    verify_chart: bool,
    /// The public keys to check the chart's signature against.
    #[schemars(extend("x-empty" = "omit", "format" = "path", "x-controller" = "unsearched"))]
    verify_chart_keyring: Option<String>,
    /// Download the chart even if it is there, which is always a change. An unpacked one of another version needs this.
    #[serde(default)]
    force: bool,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[serde(flatten)]
    call: Call,
    /// A note that the chart was there already, if it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    msg: Option<String>,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let download = DownloadOptions {
        login: login(args.repo_username, args.repo_password, "repo_username, repo_password")?,
        pass_credentials: args.pass_credentials,
        plain_http: args.plain_http,
        skip_tls_checks: args.skip_tls_certs_check,
        ca_file: args.chart_ca_cert,
        cert_file: args.chart_ssl_cert_file,
        key_file: args.chart_ssl_key_file,
    };
    let options = PullOptions {
        chart_ref: ChartRef {
            reference: args.chart_ref,
            repository: args.repo_url,
            version: args.chart_version,
            download,
        },
        destination: args.destination.into(),
        devel: args.chart_devel == Some(true),
        untar: args.untar_chart,
        provenance: args.provenance,
        verify: args.verify_chart,
        keyring: args.verify_chart_keyring,
        force: args.force,
    };
    let Pulled { result, existing } = options.pull(&args.program.find(task)).await?;
    let msg = existing.map(|ChartId { name, version }| {
        format!("Chart {name} version {version} already exists in destination directory")
    });
    Ok(Output { call: result.into(), msg })
}
