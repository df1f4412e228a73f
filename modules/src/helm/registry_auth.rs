//! The module `helm_registry_auth`.

use anyhow::Result;
use helm::registry::{self, TransportOptions};
use schemars::JsonSchema;
use serde::Deserialize;
use task::Task;

use super::{State, login};
pub use crate::compat::helm_result::Call as Output;
use crate::options::helm_connection::Program;

/// Log helm in to an OCI registry, or out.
///
/// A login that helm has already is not tried again.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    program: Program,
    /// The registry's host, and its port if it has one. A scheme and a path are dropped.
    #[schemars(extend("x-aliases" = ["registry_url"]))]
    host: String,
    /// `present` logs in, and `absent` logs out.
    #[schemars(extend("default" = "present"))]
    state: State,
    /// The user.
    #[schemars(extend("x-aliases" = ["repo_username"]))]
    username: Option<String>,
    /// The password or the token that goes with `username`.
    #[schemars(extend("x-aliases" = ["repo_password"], "writeOnly" = true))]
    password: Option<String>,
    /// A PEM file of the authorities that the registry's certificate is checked against.
    #[schemars(extend("x-empty" = "omit", "format" = "path", "x-controller" = "unsearched"))]
    ca_file: Option<String>,
    /// A PEM file with a client certificate.
    #[schemars(extend("x-empty" = "omit", "format" = "path", "x-controller" = "unsearched"))]
    cert_file: Option<String>,
    /// A PEM file with the client certificate's key.
    #[schemars(extend("x-empty" = "omit", "format" = "path", "x-controller" = "unsearched"))]
    key_file: Option<String>,
    /// Do not check the registry's certificate.
    #[serde(default)]
    insecure: bool,
    /// Reach the registry by plain HTTP.
    #[serde(default)]
    plain_http: bool,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let helm = args.program.find(task);
    let login = login(args.username, args.password, "username, password")?;
    let transport = TransportOptions {
        insecure: args.insecure,
        plain_http: args.plain_http,
        ca_file: args.ca_file,
        cert_file: args.cert_file,
        key_file: args.key_file,
    };
    let mut result = match args.state {
        State::Present => registry::log_in(&helm, &args.host, login, &transport).await?,
        State::Absent => registry::log_out(&helm, &args.host).await?,
    };
    // Versions of helm differ in where they say `Login Succeeded`, and playbooks look here.
    result.output.stderr += &std::mem::take(&mut result.output.stdout);
    Ok(result.into())
}
