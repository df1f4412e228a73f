//! The module `k8s_exec`.

use anyhow::{Context, Result, anyhow};
use pods::Container;
use raw_module::{Failure, Task};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::compat::python_text;
use crate::options::access::Access;
use crate::options::connection::Connection;
use crate::options::empty::non_empty;

pub const EXAMPLES: &str = include_str!("../examples/k8s_exec.yml");

/// Run a command in a container of a Pod.
///
/// The task fails if the command's exit code is not 0. As in kubernetes.core, the command runs in check mode too.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("x-check-mode" = "ignored"))]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    /// The Pod's namespace.
    namespace: String,
    /// The Pod's name.
    pod: String,
    /// The container to run the command in. The default is the Pod's first.
    container: Option<String>,
    /// The program and its arguments, quoted as for a shell. No shell runs it: for pipes and variables, use `sh -c`.
    command: String,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// The command's exit code.
    rc: i32,
    /// The same as `rc`, under its deprecated name.
    return_code: i32,
    /// Its standard output. Bytes that are not UTF-8 become U+FFFD.
    stdout: String,
    /// The lines of `stdout`.
    stdout_lines: Vec<String>,
    /// Its standard error.
    stderr: String,
    /// The lines of `stderr`.
    stderr_lines: Vec<String>,
    #[serde(flatten)]
    #[schemars(skip)]
    failure: Option<Failure>,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let subject = format!("Pod {}/{}", args.namespace, args.pod);
    let words = python_text::split(&args.command).with_context(|| subject.clone())?;
    let cluster = args.connection.open(task, Access::Write).await?.cluster;
    let failed = || format!("Failed to execute on pod {} in {}", args.pod, args.namespace);
    let name = non_empty(args.container);
    let container =
        Container::named_or_first(&cluster, &args.namespace, &args.pod, name.as_deref()).await.with_context(failed)?;
    let argv: Vec<_> = words.iter().map(String::as_str).collect();
    let (exit, stdout) = container.run(&argv).await.with_context(failed)?;
    let rc = exit.code.map_err(|why| anyhow!(why)).with_context(failed)?;
    let [stdout, stderr] = [stdout, exit.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(Output {
        changed: true,
        rc,
        return_code: rc,
        stdout_lines: python_text::lines(&stdout),
        stdout,
        stderr_lines: python_text::lines(&stderr),
        stderr,
        failure: (rc != 0).then(|| Failure::new(task, format!("{subject}: non-zero return code {rc}"))),
    })
}
