//! Keeps the forks of one task from each running a plugin that fails, which could lock an account or open a browser
//! for every host. The first fork runs it while the others wait.

use std::time::Duration;

use anyhow::{Result, bail};
use host::memo::{Memo, Place};
use jiff::{SignedDuration, Timestamp};
use manifest::{items, text};
use serde_json::{Value, json};
use task::PlaybookRun;

/// How long a failure counts for other forks. A handler may run again later in the play, with the same task id.
const FAILURE_LIFE: SignedDuration = SignedDuration::from_secs(10);

/// Gives the result of `run_plugin`, or the failure that another fork of the same task has just had with it.
pub async fn run_unless_it_has_failed(
    run: &PlaybookRun,
    key: &str,
    longest_wait: Duration,
    run_plugin: impl Future<Output = Result<Value>>,
) -> Result<Value> {
    let place = Place::new(&run.folder, &format!("outcome {key}"));
    let Some(memo) = place.open(longest_wait).await else { return run_plugin.await };
    let mut last = read(&memo);
    if last["task"] == run.task {
        if last["failure"].is_null() {
            // The plugin works, so the other forks may all run it at once.
            drop(memo);
            return run_plugin.await;
        }
        let is_recent =
            text(&last["ended"]).parse().is_ok_and(|ended: Timestamp| Timestamp::now() < ended + FAILURE_LIFE);
        // A fork that comes back is trying again, under `until`.
        let is_retry = items(&last["forks"]).contains(&run.fork.into());
        if is_recent && !is_retry {
            last["forks"] = items(&last["forks"]).iter().cloned().chain([run.fork.into()]).collect();
            memo.write(&last.to_string());
            bail!("{}", text(&last["failure"]));
        }
    }
    let result = run_plugin.await;
    let failure = result.as_ref().err().map(|error| format!("{error:#}"));
    let ended = Timestamp::now().to_string();
    memo.write(&json!({"task": run.task, "forks": [run.fork], "ended": ended, "failure": failure}).to_string());
    result
}

/// The last outcome: its task, the forks that have seen it, when it ended, and its failure if any.
fn read(memo: &Memo) -> Value {
    memo.read().and_then(|kept| serde_json::from_str(&kept).ok()).unwrap_or_default()
}
