//! The verdicts that a wait adds to those of `plan::ready`: on several objects, and on one that is being deleted.

use manifest::Object;
use plan::ready::Verdict;
use serde_json::Value;

pub const NOTHING_MATCHES: &str = "nothing matches";
pub const MISSING: &str = "it does not exist";
pub const BEING_DELETED: &str = "it is being deleted";

/// The verdict on several objects, and the index of the one that it comes from.
pub type Judgement = (Verdict, Option<usize>);

/// The first failure among `verdicts`, or else the first that is still waiting.
pub fn worst(verdicts: impl ExactSizeIterator<Item = Verdict>) -> Judgement {
    if verdicts.len() == 0 {
        return (Verdict::Waiting(NOTHING_MATCHES.into()), None);
    }
    let unready = verdicts.enumerate().filter(|(_, verdict)| *verdict != Verdict::Ready);
    match unready.min_by_key(|(_, verdict)| !matches!(verdict, Verdict::Failed(_))) {
        Some((index, verdict)) => (verdict, Some(index)),
        None => (Verdict::Ready, None),
    }
}

/// The `verdict` on `live`, if that is no older than `written` and is not on its way out.
pub fn verdict_after_write(written: &Value, live: &Value, verdict: &dyn Fn(&Value) -> Verdict) -> Verdict {
    let generation = |object: &Value| object["metadata"]["generation"].as_i64();
    if live.uid() == written.uid() && generation(live) < generation(written) {
        return Verdict::Waiting("the change is not in the server's cache yet".into());
    }
    // What has run to its end may be cleaned up at once.
    let has_ended = live.kind() == "Job" || live["status"]["phase"] == "Succeeded";
    match verdict(live) {
        Verdict::Ready if live.is_terminating() && !has_ended => Verdict::Waiting(BEING_DELETED.into()),
        verdict => verdict,
    }
}

/// The state of an object that is to go and still exists. A finalizer holds only what someone has deleted.
pub fn why_it_stays(object: &Value) -> String {
    let finalizers = object.finalizers();
    if !object.is_terminating() {
        "it still exists".into()
    } else if finalizers.is_empty() {
        "its deletion is not finished".into()
    } else {
        format!("it is still held by the finalizer {}", finalizers.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_older_or_a_dying_version_of_what_was_written_is_not_ready() {
        let version = |kind: &str, generation: i64, deleted: &str| {
            let metadata = serde_json::json!({"generation": generation, "deletionTimestamp": deleted});
            serde_json::json!({"kind": kind, "metadata": metadata})
        };
        let is_ready =
            |live| verdict_after_write(&version("Widget", 2, ""), &live, &|_| Verdict::Ready) == Verdict::Ready;
        assert!(is_ready(version("Widget", 2, "")) && is_ready(version("Job", 2, "now")));
        assert!(!is_ready(version("Widget", 1, "")) && !is_ready(version("Widget", 2, "now")));
    }

    #[test]
    fn a_failure_outranks_a_wait_and_nothing_is_not_ready() {
        let waiting = Verdict::Waiting("soon".into());
        let failed = Verdict::Failed("never".into());
        let of = |verdicts: &[&Verdict]| worst(verdicts.iter().copied().cloned());
        assert_eq!(of(&[&Verdict::Ready, &waiting, &failed, &failed]), (failed.clone(), Some(2)));
        assert_eq!(of(&[&Verdict::Ready, &waiting]), (waiting.clone(), Some(1)));
        assert_eq!(of(&[&Verdict::Ready]), (Verdict::Ready, None));
        assert_eq!(of(&[]), (Verdict::Waiting("nothing matches".into()), None));
    }

    #[test]
    fn a_finalizer_is_blamed_only_for_an_object_that_was_deleted() {
        let why = |metadata: Value| why_it_stays(&serde_json::json!({"metadata": metadata}));
        assert_eq!(why(serde_json::json!({"finalizers": ["a"]})), "it still exists");
        assert_eq!(why(serde_json::json!({"deletionTimestamp": "now"})), "its deletion is not finished");
        let held = serde_json::json!({"deletionTimestamp": "now", "finalizers": ["a"]});
        assert_eq!(why(held), "it is still held by the finalizer a");
    }
}
