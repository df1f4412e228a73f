//! The module `helm`.

mod args;

use anyhow::Result;
use helm::release::{self, Outcome, Release, ReleaseSpec};
use helm::{TaskResult, repository};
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
    let chart_ref = args.chart.chart_ref(args.release_state)?;
    let upgrade = args.upgrade.policy()?;
    let options = args.upgrade.resolve(task)?;
    let policy = args.release.policy();
    args.values.keep_out_of_item(task);
    let access = if chart_ref.is_some() { Access::Write } else { Access::Delete };
    let target = args.release.open(task, access).await?;
    if args.chart.update_repo_cache {
        repository::update_all(&target.helm, chart_ref.as_ref().map(|chart_ref| chart_ref.reference.as_str())).await?;
    }
    let outcome = match chart_ref {
        Some(chart_ref) => {
            let values = args.values.merge(&target.helm, policy).await?;
            let spec =
                ReleaseSpec { chart_ref, updates_dependencies: args.chart.dependency_update, values, upgrade, options };
            release::deploy(&target, &spec).await?
        }
        None => release::remove(&target, &options.waiting, !args.purge).await?,
    };
    Ok(report(outcome, task))
}

/// The result for `outcome`. A failure is one too, so that it still has `status` and `diff`.
fn report(outcome: Outcome, task: &Task) -> Output {
    let Outcome { changed, output, release, diff, error } = outcome;
    let status = if task.check_mode { status_in_check_mode(release.as_ref()) } else { status_of(release.as_ref()) };
    hide_values(task);
    // The notes may quote a value. Under `HELM_DEBUG`, the values and the manifest come before them.
    if let Some(end) = ["USER-SUPPLIED VALUES:", "NOTES:"].iter().find_map(|heading| output.stdout.find(heading)) {
        task.display.replace(&["stdout"], format!("{}{MASK}\n", &output.stdout[..end]));
    }
    let diff = if changed { diff.map(|text| json!({"prepared": text})) } else { None };
    let mut keys = json!(Keys { call: TaskResult { changed, output }.into(), status, diff, failure: () });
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

/// The key `status` for `release`, which is null if there is none.
fn status_of(release: Option<&Release>) -> Value {
    json!(release.map(|release| Status::new(release, release.values().clone())))
}

/// The shape that kubernetes.core gives `status` in check mode.
fn status_in_check_mode(release: Option<&Release>) -> Value {
    let both = match release {
        Some(stored) => json!({"current": stored.values(), "declared": status_of(release)}),
        None => json!({"current": {}, "declared": {}}),
    };
    json!({"release_values": both, "values": both})
}
