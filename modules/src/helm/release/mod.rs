//! The module `helm`.

mod args;

use anyhow::Result;
use helm::release::{self, Outcome, Release, Wanted};
use helm::{Done, repository};
use manifest::Object;
use reconcile::Access;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};
use task::{MASK, Task};

pub use self::args::Args;
use crate::compat::helm_result::{Call, Status, complete_failure, hide_values};
use crate::compat::{FailureKeys, failure};

#[derive(JsonSchema, Serialize)]
struct Keys {
    #[serde(flatten)]
    call: Call,
    /// The release after the task; null if there is none.
    ///
    /// In check mode it has `release_values` and `values` alone, each with the stored values as `current`
    /// and the stored status as `declared`.
    #[schemars(with = "Status")]
    status: Value,
    /// In diff mode, `prepared` holds the changes of each object as text, with Secrets masked.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Map<String, Value>>")]
    diff: Option<Value>,
    #[serde(flatten)]
    #[schemars(with = "FailureKeys")]
    failure: (),
}

/// The keys of a failure take the place of those of the call.
#[derive(JsonSchema, Serialize)]
pub struct Output(#[schemars(with = "Keys")] Value);

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let origin = args.chart.origin(args.release_state)?;
    let upgrade = args.rollout.upgrade()?;
    let rollout = args.rollout.resolve(task)?;
    let policy = args.release.policy();
    args.values.keep_out_of_item(task);
    let site = args.release.open(task, if origin.is_some() { Access::Write } else { Access::Delete }).await?;
    if args.chart.update_repo_cache {
        repository::update_all(&site.helm, origin.as_ref().map(|origin| origin.reference.as_str())).await?;
    }
    let outcome = match origin {
        Some(origin) => {
            let values = args.values.merge(&site.helm, policy).await?;
            let wanted =
                Wanted { origin, updates_dependencies: args.chart.dependency_update, values, upgrade, rollout };
            release::deploy(&site, &wanted).await?
        }
        None => release::remove(&site, &rollout.waiting, !args.purge).await?,
    };
    Ok(output(outcome, task))
}

fn output(Outcome { changed, ran, release, diff, error }: Outcome, task: &Task) -> Output {
    let mut status = json!(release.as_ref().map(|release| Status::new(release, release.values().clone())));
    if task.check_mode {
        let current = release.as_ref().map_or(&json!({}), Release::values).clone();
        let both = json!({"current": current, "declared": if status.is_null() { json!({}) } else { status }});
        status = json!({"release_values": both, "values": both});
    }
    hide_values(task);
    // Under `HELM_DEBUG`, the values and the manifest come before the notes.
    if let Some(end) = ["USER-SUPPLIED VALUES:", "NOTES:"].iter().find_map(|heading| ran.stdout.find(heading)) {
        task.display.replace(&["stdout"], format!("{}{MASK}\n", &ran.stdout[..end]));
    }
    let diff = diff.filter(|_| changed).map(|text| json!({"prepared": text}));
    let mut keys = json!(Keys { call: Done { changed, ran }.into(), status, diff, failure: () });
    if let Some(error) = error {
        let mut failure = failure(task, &error);
        if !failure.has("stderr") {
            // helm may have run and succeeded, and what it printed stays.
            let stderr = format!("{}Error: {}\n", manifest::text(&keys["stderr"]), failure.message());
            failure = failure.with("stderr", stderr).with("rc", 1);
        }
        keys.mapping_at(&[]).extend(complete_failure(failure).to_entry());
        keys["failed"] = true.into();
    }
    Output(keys)
}
