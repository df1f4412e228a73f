//! The module `k8s_log`.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use cluster::LogParams;
use manifest::selector::Selector;
use pods::log::{self, Containers, Log, LogReader, LogsOutcome, Pattern, PodScope};
use pods::{PodChoice, PodSelector};
use raw_module::Failure;
use reconcile::Access;
use reconcile::preview::{self, WantedPods};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use task::Task;

use crate::compat::failure;
use crate::compat::python_text::{Lines, Text};
use crate::options::connection::Connection;
use crate::options::empty::{check_entries, check_option};
use crate::options::object::ApiVersion;
use crate::options::pods::pods_of;

/// Read the log of a Pod, or wait for a line in it.
///
/// Given a workload or a selector, it reads one Pod: the one that `kubectl logs` would, which is a ready one if
/// there is any. `all_pods` reads them all.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    #[serde(flatten)]
    api: ApiVersion,
    /// The kind of the object that `name` names: a Pod, or any kind that selects Pods, such as a Deployment or a Job.
    #[schemars(extend("default" = "Pod"))]
    kind: String,
    /// The object's name. Of a workload, only the Pods that it owns are read.
    name: Option<String>,
    /// The object's namespace. The default is the kubeconfig context's.
    namespace: Option<String>,
    /// Read a Pod whose labels match all of these, in place of a named object.
    #[serde(default)]
    label_selectors: Vec<String>,
    /// The container to read. The default is the one that the Pod's annotation `kubectl.kubernetes.io/default-container`
    /// names, or else its only one; with `all_pods` or `wait_for`, its first.
    #[schemars(extend("x-excludes" = ["all_containers"]))]
    container: Option<String>,
    /// Read the init, main and ephemeral containers, one after the other. One that has no log is left out with a warning.
    all_containers: Option<bool>,
    /// Read only the lines of this many last seconds.
    #[schemars(extend("x-empty" = "omit"))]
    since_seconds: Option<String>,
    /// Read only this many last lines; 0 reads all.
    tail_lines: Option<u32>,
    /// Read the container's previous run.
    #[serde(default)]
    previous: bool,
    /// Read every Pod of the workload or the selector, and return `logs` in the place of `log`.
    #[serde(default)]
    all_pods: bool,
    /// Follow the log until a line matches this regular expression, in every Pod that is read. The log ends with that line.
    ///
    /// Pods that have not started are waited for, and with `all_pods` those that a workload has yet to make.
    /// Of a workload, only the Pods of its current revision count. The expression has no look-around and no backreferences.
    #[schemars(length(min = 1))]
    wait_for: Option<String>,
    /// The seconds after which `wait_for` fails, with what it has read in the result.
    #[schemars(range(min = 1), extend("default" = 120))]
    wait_timeout: u32,
}

#[derive(Default, JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// The log, unless `all_pods` is set. Bytes that are not UTF-8 become U+FFFD.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    log: Option<Text>,
    /// `log`, split at each newline. After a final newline comes an empty entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Vec<String>>")]
    log_lines: Option<Lines>,
    /// With `all_pods`, an entry for each container that was read, in the order of the Pods' names.
    #[serde(skip_serializing_if = "Option::is_none")]
    logs: Option<Vec<LogEntry>>,
    #[serde(flatten)]
    #[schemars(skip)]
    failure: Option<Failure>,
}

#[derive(JsonSchema, Serialize)]
struct LogEntry {
    /// The Pod's name.
    pod: String,
    /// The container's name.
    container: Option<String>,
    /// The container's log.
    #[schemars(with = "String")]
    log: Text,
}

/// The option by which the task names its Pods.
enum PodOption {
    Name(String),
    Labels(Selector),
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let given = |option, value| check_option(option, value, Access::Read, task);
    check_entries("label_selectors", &args.label_selectors, Access::Read, task)?;
    let pod_option =
        match (given("name", args.name)?, Selector::parse(&args.label_selectors).context("label_selectors")?) {
            (Some(name), None) => PodOption::Name(name),
            (None, Some(selector)) => PodOption::Labels(selector),
            (Some(_), Some(_)) => bail!("Only one of name or label_selectors can be provided"),
            (None, None) => bail!("name must be provided for resources that do not support namespaced base url"),
        };
    let containers = match (args.all_containers, given("container", args.container)?) {
        (Some(true), _) => Containers::All,
        (_, Some(name)) => Containers::Named(name),
        (_, None) => Containers::Default,
    };
    let params = LogParams {
        since_seconds: args.since_seconds.as_deref().map(parse_since_seconds).transpose()?,
        tail_lines: args.tail_lines.filter(|count| *count > 0).map(i64::from),
        previous: args.previous,
        ..LogParams::default()
    };
    let pattern = args.wait_for.as_deref().map(Pattern::new).transpose().context("wait_for")?;
    ensure!(pattern.is_none() || !args.previous, "wait_for cannot follow the previous run, which has ended");

    let cluster = args.connection.open(task, Access::Read).await?.cluster;
    let namespace = given("namespace", args.namespace)?.unwrap_or_else(|| cluster.default_namespace().into());
    let wanted = match &pod_option {
        PodOption::Labels(selector) => WantedPods::Matching(Some(selector)),
        PodOption::Name(name) => WantedPods::Named(name),
    };
    let is_foreseen = preview::brings_pods(&cluster, &namespace, &wanted).await;
    let reader = LogReader { cluster: &cluster, namespace: &namespace, containers, params, task };
    let scope = if args.all_pods { PodScope::AllPods } else { PodScope::OnePod };
    // In check mode, the Pods that an earlier task would bring have no log, and so no line to wait for.
    if is_foreseen && pattern.is_some() {
        return Ok(Output::of(Vec::new(), scope));
    }
    let read = async {
        let choice = match pod_option {
            PodOption::Labels(selector) => PodChoice::Matching(PodSelector { selector, owner: None }),
            PodOption::Name(name) => {
                pods_of(&cluster, &args.api.kind_ref(&args.kind, Some(namespace.clone())), name).await?
            }
        };
        anyhow::Ok(match (&pattern, scope) {
            (Some(pattern), _) => {
                reader.wait_for(&choice, scope, pattern, Duration::from_secs(args.wait_timeout.into())).await
            }
            (None, PodScope::AllPods) => LogsOutcome { logs: reader.all_pods(&choice).await?, error: None },
            (None, PodScope::OnePod) => LogsOutcome { logs: reader.one_pod(&choice).await?, error: None },
        })
    };
    let LogsOutcome { logs, error } = match read.await {
        Err(_) if is_foreseen => return Ok(Output::of(Vec::new(), scope)),
        other => other?,
    };
    // After a failure or under -v, Ansible prints the log although nobody has asked to see it.
    if (error.is_some() || task.is_verbose) && !reader.conceal_secrets_in(&logs).await {
        for key in ["log", "log_lines", "logs"] {
            task.display.hide(&[key]);
        }
    }
    Ok(Output { failure: error.map(|error| failure(task, &error)), ..Output::of(logs, scope) })
}

impl Output {
    fn of(logs: Vec<Log>, scope: PodScope) -> Self {
        if scope == PodScope::AllPods {
            let entry = |Log { pod, container, bytes }| LogEntry { pod, container, log: Text::new(bytes) };
            return Self { logs: Some(logs.into_iter().map(entry).collect()), ..Self::default() };
        }
        let log = Text::new(log::joined(logs));
        Self { log_lines: Some(log.split_at_newlines()), log: Some(log), ..Self::default() }
    }
}

/// Parses `since_seconds`, which is text, as in kubernetes.core.
fn parse_since_seconds(since: &str) -> Result<i64> {
    let since = since.trim();
    match since.parse() {
        Ok(seconds @ 1..) => Ok(seconds),
        _ => bail!("since_seconds must be a whole number above 0, not '{since}'"),
    }
}
