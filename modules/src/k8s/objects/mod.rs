//! The module `k8s`.

mod args;

use anyhow::Result;
use cluster::FieldValidation;
use manifest::definition::{Definition, Definitions};
use manifest::{LAST_APPLIED, Object, hash, secret};
use reconcile::prune::{self, PruneResult};
use reconcile::select::{self, Selection, Target};
use reconcile::validation::{Offline, Validation};
use reconcile::{Access, Engine, Instructions, Reports, converge};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use task::Task;

pub use self::args::Args;
use crate::compat::{Entries, Entry, failure};
use crate::options::connection::Connection;

#[derive(Default, JsonSchema, Serialize)]
pub struct Output {
    #[serde(flatten)]
    entry: Entry,
    /// With `prune`, the members that were deleted because they are no longer listed. A Secret comes without its data.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Vec<Map<String, Value>>>")]
    pruned: Option<Vec<Value>>,
    /// For the action plugin, which hands it to the later tasks of the run.
    #[serde(rename = "_ferrokube_listed", skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    listed: Vec<String>,
}

pub async fn run(mut args: Args, task: &Task) -> Result<Output> {
    let mut instructions = args.instructions(task)?;
    let prune = args.prune(&instructions.intent, task)?;
    let loaded = args.load(task).await?;
    let selection = args.selection(loaded, &instructions, task)?;
    task.display.keep_out_of_item(|| selection.definitions().secret_values().into());
    instructions.found_by_filter = matches!(selection, Selection::EachMatch(..));
    let validation = args.validate.as_ref().and_then(|validate| validate.resolve(&instructions.intent, task));
    let access = if prune.is_some() { Access::Delete } else { Access::of(&instructions.intent) };
    let engine = match &validation {
        Some(validation) => validate_and_connect(args.connection, validation, &selection, access, task).await?,
        None => Some(args.connection.open(task, access).await?),
    };
    let Some(mut engine) = engine else { return Ok(Output::default()) };
    if validation.as_ref().is_some_and(|validation| !validation.refuses_unknown_fields()) {
        engine.field_validation = FieldValidation::Warn;
    }
    let is_one_deletion = matches!(selection, Selection::Labels(..)) && instructions.intent.deletes();
    let lists = selection.lists();
    if args.append_hash && !lists {
        read_hashed_early(&engine, selection.definitions().into_owned()).await;
    }
    let mut targets = selection.targets(&engine).await?;
    if lists {
        converge::check_listing(&engine, &instructions, &mut targets).await?;
    } else {
        complete_names(&mut targets, args.generate_name.as_deref(), args.append_hash);
    }
    select::normalize(&engine, &mut targets).await;
    if let Some(validation) = &validation {
        validation.check(&engine, &targets).await?;
    }
    if validation.is_some_and(|validation| validation.is_all) {
        return Ok(Output::default());
    }

    if let Some(prune) = &prune {
        return Ok(with_pruned(prune::run(&engine, &instructions, prune, targets).await?, &instructions, task));
    }
    let entries = Entries::converged(converge::run(&engine, &instructions, &targets).await?, &instructions, task);
    Ok(Output {
        entry: if is_one_deletion { entries.into_one_deletion() } else { entries.into_results() },
        ..Output::default()
    })
}

/// Checks what can be checked with no cluster, and then connects. `None` where that check was all that was asked.
async fn validate_and_connect(
    connection: Connection,
    validation: &Validation,
    selection: &Selection,
    access: Access,
    task: &Task,
) -> Result<Option<Engine>> {
    let offline = validation.check_offline(&selection.definitions(), task)?;
    if validation.is_all && matches!(offline, Offline::Settled) {
        return Ok(None);
    }
    let engine = connection.open(task, access).await;
    // A cluster has the last word on the fields of built-in kinds, but their check needs none.
    if let Offline::InDoubt(faults) = offline {
        let answers = match &engine {
            Ok(engine) => engine.cluster.server_version().await.is_some(),
            Err(_) => false,
        };
        if !answers {
            validation.report(faults, task)?;
            if validation.is_all {
                return Ok(None);
            }
        }
    }
    engine.map(Some)
}

/// Otherwise the first reads would be for the names without their hashes.
async fn read_hashed_early(engine: &Engine, mut definitions: Definitions) {
    for Definition { object, .. } in &mut definitions.each {
        definitions.defaults.complete(object);
        hash::append(object);
    }
    engine.cluster.read_early(&select::first_reads(&definitions, None)).await;
}

fn complete_names(targets: &mut [Target], generate_name: Option<&str>, append_hash: bool) {
    for Target { desired, .. } in targets {
        if let Some(prefix) = generate_name
            && desired.id().name.is_empty()
        {
            desired.set_meta("generateName", prefix);
        }
        if append_hash {
            hash::append(desired);
        }
    }
}

fn with_pruned(result: PruneResult, instructions: &Instructions, task: &Task) -> Output {
    let PruneResult { reports, mut pruned, others, changed_record, error, listed } = result;
    let mut entry = Entries::converged(reports, instructions, task).into_results();
    entry.absorb(Entries::converged(Reports { each: others, is_single: false }, instructions, task).summarize().0);
    entry.absorb(Entry {
        changed: changed_record,
        failure: error.map(|error| failure(task, &error)),
        ..Entry::default()
    });
    for member in &mut pruned {
        if secret::is_secret(member) {
            member.remove_at(&["data"]);
            member.remove_at(&["metadata", "annotations", LAST_APPLIED]);
        }
        instructions.hidden.hide(member);
    }
    // The reply of an async task goes past the action plugin, straight to the user.
    let wants_listed = task.context().prune.wants_listed;
    Output { entry, pruned: Some(pruned), listed: if wants_listed { listed } else { Vec::new() } }
}
