//! The module `k8s_scale`.

use anyhow::Result;
use manifest::field_path::HiddenFields;
use plan::ready::Goal;
use reconcile::Access;
use reconcile::scale::{self, Scaling};
use reconcile::select::Selection;
use reconcile::wait::Wait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use task::Task;

use crate::compat::{Entries, Entry};
use crate::options::batch::Batch;
use crate::options::connection::Connection;
use crate::options::empty::{check_entries, check_option, selector_for_writing};
use crate::options::object::ObjectOptions;
use crate::options::source::SourceOptions;

/// Set the number of replicas of a workload.
///
/// It works on any kind with a scale subresource, custom resources included, and sets the parallelism of a Job.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    #[serde(flatten)]
    object: ObjectOptions,
    #[serde(flatten)]
    source: SourceOptions,
    #[serde(flatten)]
    batch: Batch,
    /// The number of replicas to end with.
    #[schemars(range(max = i32::MAX))]
    replicas: u32,
    /// Scale only an object that has this many replicas now.
    current_replicas: Option<u32>,
    /// Scale only an object that has this `metadata.resourceVersion` now.
    #[schemars(extend("x-empty" = "omit"))]
    resource_version: Option<String>,
    /// Scale only objects whose labels match all of these. Without a name, scale every object that matches
    /// in the namespace, which the task or its context must name.
    #[serde(default)]
    label_selectors: Vec<String>,
    /// After scaling a Deployment or a StatefulSet, wait until that many replicas are ready.
    #[schemars(extend("default" = true))]
    wait: bool,
    /// The seconds after which a wait fails.
    #[schemars(extend("default" = 20))]
    wait_timeout: u32,
    /// The seconds between polls, for an account that may not watch.
    #[schemars(extend("default" = 5))]
    wait_sleep: u32,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[serde(flatten)]
    summary: Entry,
    /// For several objects, an entry for each, with `changed` and `result`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Vec<Map<String, Value>>>")]
    results: Option<Vec<Entry>>,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let wait = if args.wait { Some(Wait::new(Goal::default(), args.wait_timeout, args.wait_sleep)) } else { None };
    let scaling = Scaling {
        replicas: args.replicas.try_into()?,
        current_replicas: args.current_replicas,
        resource_version: args.resource_version,
        filter: selector_for_writing(&args.label_selectors)?,
        wait,
        batch: args.batch.into(),
    };
    check_entries("label_selectors", &args.label_selectors, Access::Write, task)?;
    let loaded = args.source.load(&args.connection, task).await?;
    let selection = match &scaling.filter {
        None => args.object.named(loaded)?,
        Some(selector) => {
            // Beside a selector, an empty name would widen the task to every object that matches.
            check_option("name", args.object.name.clone(), Access::Write, task)?;
            Selection::Labels(args.object.definitions(loaded)?, selector.clone())
        }
    };

    let engine = args.connection.open(task, Access::Write).await?;
    let reports = scale::run(&engine, &scaling, selection).await?;
    let nothing_matched = reports.each.is_empty();
    let to_entry = |report| {
        let mut entry = Entry::new(report, &HiddenFields::default(), task);
        // Unlike `k8s`, this module says in a warning why it passes over an object.
        if let Some(reason) = entry.msg.take() {
            entry.warn(task, reason);
        }
        entry
    };
    let (mut summary, results) = Entries::new(reports, scaling.batch, task, to_entry).summarize();
    if nothing_matched {
        summary.duration = if args.wait { Some(0) } else { None };
        task.warn("Nothing matches, so nothing was scaled.");
    }
    Ok(Output { summary, results })
}
