//! The module `k8s_exec`.

use anyhow::{Context, Result, bail};
use cluster::Cluster;
use pods::{CommandOutput, Container, ContainerChoice, PodChoice, Shell};
use raw_module::Failure;
use reconcile::{Access, preview};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use task::Task;

use crate::compat::failure;
use crate::compat::python_text::{self, Lines, Text};
use crate::options::connection::Connection;
use crate::options::empty::check_option;
use crate::options::pods::{PodOption, PodOptions};

/// Run a command in a container of a Pod, or of any ready Pod of a workload.
///
/// One of `pod`, `name` and `label_selectors` is required. The task fails if the command's exit code is not 0.
///
/// Check mode chooses the Pod and skips the command, as `ansible.builtin.command` does. Give a task that only reads
/// `check_mode: false` to run it there too.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("x-check-mode" = "partial"))]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    #[serde(flatten)]
    target: Target,
    /// The program and its arguments, quoted as for a shell. No shell runs it: for pipes and variables, use `sh -c`.
    /// One of `command` and `argv` is required.
    #[schemars(extend("x-excludes" = ["argv"]))]
    command: Option<String>,
    /// The program and its arguments as a list. Each is passed as it is.
    #[schemars(length(min = 1))]
    argv: Option<Vec<String>>,
    /// The command's standard input. No line break is added. The container needs a shell for it.
    stdin: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Target {
    /// The Pod's namespace.
    namespace: String,
    #[serde(flatten)]
    pods: PodOptions,
    /// The container to run the command in. The default is the one that the Pod's annotation
    /// `kubectl.kubernetes.io/default-container` names, or else its first. With `pod` it must be given
    /// if those two differ.
    container: Option<String>,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(skip)]
    skipped: bool,
    /// The name of the Pod that was chosen.
    pod: String,
    /// The command's exit code. A command whose connection was lost, or whose output was too large, has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    rc: Option<i32>,
    /// The same as `rc`, under its deprecated name.
    #[serde(skip_serializing_if = "Option::is_none")]
    return_code: Option<i32>,
    /// The command's standard output. Bytes that are not UTF-8 become U+FFFD.
    #[schemars(with = "String")]
    stdout: Text,
    /// The lines of `stdout`.
    #[schemars(with = "Vec<String>")]
    stdout_lines: Lines,
    /// The command's standard error.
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
    check_option("namespace", Some(args.target.namespace.clone()), Access::Write, task)?;
    let pod_option = args.target.pods.option(task)?;
    let pod_option = pod_option.context("missing required arguments: pod, or else name or label_selectors")?;
    let command_line = args.command_line()?;
    let cluster = args.connection.open(task, Access::Write).await?.cluster;
    let skipped = |pod| Output { changed: false, skipped: true, ..Output::new(pod, Some(0), Vec::new(), Vec::new()) };
    let is_foreseen = preview::brings_pods(&cluster, &args.target.namespace, &pod_option.wanted()).await;
    let container = match args.target.container_in(&cluster, pod_option, task).await {
        Err(_) if is_foreseen => return Ok(skipped("")),
        // In check mode an earlier task may bring the Pod by way of a controller. Any other answer of the server still fails.
        Err(error) if task.check_mode && error.downcast_ref().is_none_or(cluster::Error::is_not_found) => {
            task.warn(format!("The task fails unless an earlier one brings its container: {error:#}"));
            return Ok(skipped(""));
        }
        found => found?,
    };
    let pod = container.pod_name();
    let namespace = &args.target.namespace;
    if task.check_mode {
        return Ok(skipped(pod));
    }

    let failed = || failed_on(pod, namespace);
    let argv: Vec<_> = command_line.iter().map(String::as_str).collect();
    let input = args.stdin.unwrap_or_default().into_bytes();
    let CommandOutput { code, stdout, stderr } =
        container.run(&argv, input, Shell::Detect).await.with_context(failed)?;
    let (rc, failure) = match code.with_context(failed) {
        Ok(0) => (Some(0), None),
        Ok(rc) => (Some(rc), Some(Failure::new(task, format!("Pod {namespace}/{pod}: non-zero return code {rc}")))),
        Err(error) => (None, Some(failure(task, &error))),
    };
    Ok(Output { failure, ..Output::new(pod, rc, stdout, stderr) })
}

/// The context for a command that could not be run, in kubernetes.core's words.
fn failed_on(pod: &str, namespace: &str) -> String {
    format!("Failed to execute on pod {pod} in {namespace}")
}

impl Args {
    /// The program and its arguments, from `command` or `argv`.
    fn command_line(&self) -> Result<Vec<String>> {
        match (&self.command, &self.argv) {
            (Some(command), _) => python_text::split(command),
            (None, Some(argv)) => Ok(argv.clone()),
            (None, None) => bail!("missing required arguments: command, or else argv"),
        }
    }
}

impl Target {
    async fn container_in<'a>(
        &self,
        cluster: &'a Cluster,
        pod_option: PodOption,
        task: &Task,
    ) -> Result<Container<'a>> {
        let namespace = &self.namespace;
        let names_pod = matches!(pod_option, PodOption::Pod(_));
        let unnamed = if names_pod { ContainerChoice::First } else { ContainerChoice::DefaultOrFirst };
        let choice = self.pods.choice(cluster, namespace, pod_option).await?;
        let container = ContainerChoice::of(self.container.clone(), unnamed);
        match choice {
            PodChoice::Named(pod) => {
                Container::choose(cluster, namespace, &pod, container, task).await.context(failed_on(&pod, namespace))
            }
            PodChoice::Matching(matching) => {
                Container::in_listed_pod(cluster, &matching.ready(cluster, namespace).await?, container, task)
            }
        }
    }
}

impl Output {
    fn new(pod: &str, rc: Option<i32>, stdout: Vec<u8>, stderr: Vec<u8>) -> Self {
        let stdout = Text::new(stdout);
        let stderr = Text::new(stderr);
        Self {
            changed: true,
            skipped: false,
            pod: pod.into(),
            rc,
            return_code: rc,
            stdout_lines: stdout.lines(),
            stdout,
            stderr_lines: stderr.lines(),
            stderr,
            failure: None,
        }
    }
}
