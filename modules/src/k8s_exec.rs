//! The module `k8s_exec`.

mod words;

use anyhow::{Context, Result, anyhow};
use raw_module::{Failure, Task};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::container::{self, Container};
use crate::options::connection::{Access, Connection};

pub const EXAMPLES: &str = include_str!("examples/k8s_exec.yml");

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
    let words = words::split(&args.command).with_context(|| subject.clone())?;
    let cluster = args.connection.open(task, Access::Write).await?;
    let failed = || format!("Failed to execute on pod {} in {}", args.pod, args.namespace);
    let name = match args.container.filter(|name| !name.is_empty()) {
        Some(name) => name,
        None => {
            let pod = container::read_pod(&cluster, &args.namespace, &args.pod).await.with_context(failed)?;
            container::names(&pod).first().copied().unwrap_or_default().into()
        }
    };
    let argv: Vec<_> = words.iter().map(String::as_str).collect();
    let container = Container::new(&cluster, &args.namespace, &args.pod, &name)?;
    let (exit, stdout) = container.run(&argv).await.with_context(failed)?;
    let rc = exit.code.map_err(|why| anyhow!(why)).with_context(failed)?;
    let [stdout, stderr] = [stdout, exit.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(Output {
        changed: true,
        rc,
        return_code: rc,
        stdout_lines: words::lines(&stdout),
        stdout,
        stderr_lines: words::lines(&stderr),
        stderr,
        failure: (rc != 0).then(|| Failure::new(task, format!("{subject}: non-zero return code {rc}"))),
    })
}
