//! The module `k8s`.

mod args;

use anyhow::Result;
use manifest::{LAST_APPLIED, Object, secret};
use reconcile::prune::PruneResult;
use reconcile::select::Selection;
use reconcile::{Applied, Instructions, Reports};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use task::Task;

pub use self::args::Args;
use crate::compat::{Entries, Entry, failure};

#[derive(Default, JsonSchema, Serialize)]
pub struct Output {
    #[serde(flatten)]
    entry: Entry,
    /// With `prune`, the members that were deleted because they are no longer listed. A Secret comes without its data.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Vec<Map<String, Value>>>")]
    pruned: Option<Vec<Value>>,
    /// The objects that the task lists in its set. The action plugin hands them to the later tasks of the run.
    #[serde(rename = "_ferrokube_listed", skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    listed: Vec<String>,
}

pub async fn run(mut args: Args, task: &Task) -> Result<Output> {
    let instructions = args.instructions(task)?;
    let loaded = args.load(task).await?;
    let selection = args.selection(loaded, &instructions, task)?;
    let deletes_by_label = matches!(selection, Selection::Labels(..)) && instructions.intent.deletes();

    let connect = async |access| args.connection.open(task, access).await;
    Ok(match reconcile::apply(selection, &instructions, connect, task).await? {
        Applied::Validated => Output::default(),
        Applied::Converged(reports) => {
            let entries = Entries::converged(reports, &instructions, task);
            let entry = if deletes_by_label { entries.into_one_deletion() } else { entries.into_results() };
            Output { entry, ..Output::default() }
        }
        Applied::Pruned(result) => with_pruned(result, &instructions, task),
    })
}

fn with_pruned(result: PruneResult, instructions: &Instructions, task: &Task) -> Output {
    let PruneResult { reports, mut pruned, others, changed_record, error, listed } = result;
    let mut entry = Entries::converged(reports, instructions, task).into_results();
    // The deletions and the parent's write have no entries of their own, but count for `changed` and for a failure.
    let (deletions, _) = Entries::converged(Reports { each: others, is_single: false }, instructions, task).summarize();
    entry.absorb(deletions);
    let failure = error.map(|error| failure(task, &error));
    entry.absorb(Entry { changed: changed_record, failure, ..Entry::default() });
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
