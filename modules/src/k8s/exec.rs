//! The module `k8s_exec`.

use anyhow::{Context, Result};
use pods::{Container, Ran, Unnamed};
use raw_module::{Failure, Task};
use reconcile::Access;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::compat::failure;
use crate::compat::python_text::{self, Lines, Text};
use crate::options::connection::Connection;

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
    /// The container to run the command in. The default is the Pod's first, with a warning if its annotation
    /// `kubectl.kubernetes.io/default-container` names another.
    container: Option<String>,
    /// The program and its arguments, quoted as for a shell. No shell runs it: for pipes and variables, use `sh -c`.
    command: String,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// The command's exit code. A command whose connection was lost, or whose output was too large, has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    rc: Option<i32>,
    /// The same as `rc`, under its deprecated name.
    #[serde(skip_serializing_if = "Option::is_none")]
    return_code: Option<i32>,
    /// Its standard output. Bytes that are not UTF-8 become U+FFFD.
    #[schemars(with = "String")]
    stdout: Text,
    /// The lines of `stdout`.
    #[schemars(with = "Vec<String>")]
    stdout_lines: Lines,
    /// Its standard error.
    #[schemars(with = "String")]
    stderr: Text,
    /// The lines of `stderr`.
    #[schemars(with = "Vec<String>")]
    stderr_lines: Lines,
    #[serde(flatten)]
    #[schemars(skip)]
    failure: Option<Failure>,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let subject = format!("Pod {}/{}", args.namespace, args.pod);
    let words = python_text::split(&args.command).with_context(|| subject.clone())?;
    let cluster = args.connection.open(task, Access::Write).await?.cluster;
    let failed = || format!("Failed to execute on pod {} in {}", args.pod, args.namespace);
    let name = Access::Write.chosen("container", args.container, task)?;
    let container = Container::choose(&cluster, &args.namespace, &args.pod, name, Unnamed::First, task)
        .await
        .with_context(failed)?;
    let argv: Vec<_> = words.iter().map(String::as_str).collect();
    let Ran { code, stdout, stderr } = container.run(&argv, Vec::new()).await.with_context(failed)?;
    let (rc, failure) = match code.with_context(failed) {
        Ok(0) => (Some(0), None),
        Ok(rc) => (Some(rc), Some(Failure::new(task, format!("{subject}: non-zero return code {rc}")))),
        Err(error) => (None, Some(failure(task, &error))),
    };
    let [stdout, stderr] = [stdout, stderr].map(Text::new);
    Ok(Output {
        changed: true,
        rc,
        return_code: rc,
        stdout_lines: stdout.lines(),
        stdout,
        stderr_lines: stderr.lines(),
        stderr,
        failure,
    })
}
