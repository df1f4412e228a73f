//! The module `k8s_job`.

use anyhow::{Result, bail};
use manifest::Object;
use manifest::definition::{Defaults, Definitions};
use manifest::field_path::HiddenFields;
use plan::ready::Goal;
use pods::log::JobOutput;
use raw_module::Failure;
use reconcile::Access;
use reconcile::job::{self, JobRun, JobSource};
use reconcile::select::KindRef;
use reconcile::wait::Wait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use task::Task;

use crate::compat::python_text::{Lines, Text};
use crate::compat::{Entry, FailureKeys};
use crate::options::connection::Connection;
use crate::options::source::SourceOrTemplate;

const API_VERSION: &str = "batch/v1";

/// Run a Job now, wait for its end, and return its log.
///
/// Each run of the task runs the Job, and so reports a change. A Job of the same name that has ended is replaced, and
/// one that is still running fails the task. Check mode has the server check the Job, and runs nothing.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    #[serde(flatten)]
    source: SourceOrTemplate,
    /// The name of a CronJob, whose template gives the Job.
    #[schemars(extend("x-empty" = "refuse", "x-excludes" = ["resource_definition", "src", "template"]))]
    from_cronjob: Option<String>,
    /// The Job's name. A definition's own name wins. With `from_cronjob`, the default is the CronJob's name and `-manual`.
    #[schemars(extend("x-empty" = "refuse"))]
    name: Option<String>,
    /// The Job's namespace. A definition's own namespace wins. The default is the kubeconfig context's.
    namespace: Option<String>,
    /// The container whose log is returned, unless another has failed. The default is the one that the Pod's annotation
    /// `kubectl.kubernetes.io/default-container` names, or else its first.
    #[schemars(extend("x-empty" = "refuse"))]
    container: Option<String>,
    /// Wait until the Job has completed or failed. Without the wait there is no `rc` and no log.
    #[schemars(extend("default" = true))]
    wait: bool,
    /// The seconds after which the wait fails. The Job runs on; its own `activeDeadlineSeconds` would stop it.
    #[schemars(extend("default" = 600))]
    wait_timeout: u32,
    /// The seconds between polls, for an account that may not watch.
    #[schemars(extend("default" = 5))]
    wait_sleep: u32,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// The Job as it was last seen.
    #[schemars(with = "Map<String, Value>")]
    result: Value,
    /// The Job's name, which for `generateName` is new in each run.
    name: String,
    /// 0 if the Job has completed, and otherwise the exit code of the container that failed, if one has.
    #[serde(skip_serializing_if = "Option::is_none")]
    rc: Option<i32>,
    /// The name of the Pod whose log is returned: the newest that ended as the Job has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pod: Option<String>,
    /// The log. Bytes that are not UTF-8 become U+FFFD. In check mode it is empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    log: Option<Text>,
    /// The lines of `log`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Vec<String>>")]
    log_lines: Option<Lines>,
    /// The seconds spent waiting.
    #[serde(skip_serializing_if = "Option::is_none")]
    duration: Option<u64>,
    /// In diff mode, the Job that is replaced and the new one, as YAML.
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<Value>,
    #[serde(flatten)]
    #[schemars(with = "FailureKeys")]
    failure: Option<Failure>,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let Args { connection, source, from_cronjob, name, namespace, container, .. } = args;
    let source = match (source.load(&connection, task).await?, from_cronjob) {
        (Some(each), _) => {
            let defaults = Defaults { api_version: API_VERSION.into(), kind: Some("Job".into()), name, namespace };
            let definitions = Definitions { each, defaults };
            task.display.keep_out_of_item(|| definitions.secret_values().into());
            JobSource::Defined(definitions)
        }
        (None, Some(cron_job)) => JobSource::CronJob {
            kind: KindRef { api_version: API_VERSION.into(), kind: "CronJob".into(), namespace },
            job_name: name.unwrap_or_else(|| format!("{cron_job}-manual")),
            name: cron_job,
        },
        (None, None) => bail!("one of the following is required: resource_definition, src, template, from_cronjob"),
    };
    let wait = if args.wait { Some(Wait::new(Goal::default(), args.wait_timeout, args.wait_sleep)) } else { None };
    // The task deletes the Job of its last run.
    let engine = connection.open(task, Access::Delete).await?;
    let JobRun { report, output } = job::run(&engine, source, container.as_deref(), wait.as_ref()).await?;

    let Entry { changed, result, duration, diff, failure, .. } = Entry::new(report, &HiddenFields::default(), task);
    let (pod, exit_code, log) = match output {
        Some(JobOutput { pod, exit_code, log, is_masked }) => {
            if !is_masked {
                task.display.hide(&["log"]);
            }
            (Some(pod), exit_code, log)
        }
        None => (None, None, Vec::new()),
    };
    let rc = if failure.is_none() { wait.is_some().then_some(0) } else { exit_code.filter(|code| *code != 0) };
    let log = if wait.is_some() { Some(Text::new(log)) } else { None };
    let log_lines = log.as_ref().map(Text::lines);
    Ok(Output { changed, name: result.name().into(), result, rc, pod, log, log_lines, duration, diff, failure })
}
