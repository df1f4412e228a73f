//! The result of a task, from those of its objects.

use raw_module::Failure;
use reconcile::{BatchOptions, Instructions, Report, Reports};
use serde_json::{Value, json};
use task::Task;

use super::entry::Entry;

/// The entries of all the objects of a task, in document order.
pub struct Entries {
    each: Vec<Entry>,
    /// Whether the task had one object, whose entry is then the task's.
    is_single: bool,
}

impl Entries {
    /// The entry that `to_entry` makes of each report.
    ///
    /// In a task that continues on errors, each failure becomes a warning and its entry's `error`.
    pub fn new(reports: Reports, batch: BatchOptions, task: &Task, to_entry: impl Fn(Report) -> Entry) -> Self {
        let mut each: Vec<_> = reports.each.into_iter().map(to_entry).collect();
        if batch.continue_on_error {
            for failure in each.iter_mut().filter_map(demote_failure) {
                task.warn(failure.message());
            }
        }
        Self { each, is_single: reports.is_single }
    }

    /// The entries of objects that were created, updated or deleted by `instructions`, each with its `method`.
    pub fn converged(reports: Reports, instructions: &Instructions, task: &Task) -> Self {
        let entries =
            Self::new(reports, instructions.batch, task, |report| Entry::converged(report, instructions, task));
        // The last copy of a deleted object keeps its hidden fields for `register`, so Ansible must not print it.
        for (index, entry) in entries.each.iter().enumerate() {
            if entry.is_last_copy && !instructions.hidden.is_empty() {
                let among_several = ["result", "results", &index.to_string(), "result"];
                task.display.hide(if entries.is_single { &["result"] } else { &among_several });
            }
        }
        entries
    }

    /// The task's own entry and, unless the task had just one object, the entries of its objects. Beside those, the
    /// task's own `result` is empty.
    pub fn summarize(mut self) -> (Entry, Option<Vec<Entry>>) {
        if self.is_single
            && let Some(only) = self.each.pop()
        {
            // The reply's own `warnings` already has this entry's.
            return (Entry { warnings: Vec::new(), ..only }, None);
        }
        let first_failed = self.each.iter().find(|entry| entry.failure.is_some());
        let duration = first_failed.and_then(|entry| entry.duration);
        let failures: Vec<_> = self.each.iter_mut().filter_map(demote_failure).collect();
        let diffs: Vec<_> =
            self.each.iter().filter(|entry| entry.changed).filter_map(|entry| entry.diff.clone()).collect();
        let summary = Entry {
            changed: self.each.iter().any(|entry| entry.changed),
            duration,
            diff: if diffs.is_empty() { None } else { Some(diffs.into()) },
            failure: failures.into_iter().next(),
            ..Entry::default()
        };
        (summary, Some(self.each))
    }

    /// The result in the shape of the module `k8s`: one object's entry as it is, or several under `result.results`.
    pub fn into_results(self) -> Entry {
        let (mut summary, several) = self.summarize();
        if let Some(several) = several {
            summary.result["results"] = several.into_iter().map(into_value).collect();
        }
        summary
    }

    /// The result of a deletion by label, which is reported as one deletion whose `result` lists the server's answers.
    pub fn into_one_deletion(self) -> Entry {
        let duration = self.each.iter().filter_map(|entry| entry.duration).max();
        let (mut summary, several) = Self { is_single: false, ..self }.summarize();
        let answers: Vec<Value> = several.into_iter().flatten().map(|entry| entry.result).collect();
        if !answers.is_empty() {
            summary.result = answers.into();
        }
        Entry { method: Some("delete"), duration, ..summary }
    }
}

/// The entry as JSON. Its object is moved, since serializing would copy all of it, and a CRD has a megabyte.
fn into_value(mut entry: Entry) -> Value {
    let object = entry.result.take();
    let mut value = json!(entry);
    value["result"] = object;
    value
}

/// Turns the failure of an entry into its `error`, and returns it.
fn demote_failure(entry: &mut Entry) -> Option<Failure> {
    let failure = entry.failure.take()?;
    entry.error = Some(failure.to_entry());
    Some(failure)
}

#[cfg(test)]
mod tests {
    use anyhow::anyhow;
    use plan::Update;
    use reconcile::{Intent, Outcome, Waited};

    use super::*;

    fn entries(reports: Vec<Report>, continue_on_error: bool) -> Entries {
        let batch = BatchOptions { continue_on_error, parallel: 1 };
        let instructions = Instructions { batch, ..Intent::present(Update::default()).into() };
        Entries::converged(Reports { is_single: reports.len() == 1, each: reports }, &instructions, &Task::default())
    }

    fn created_then_failed() -> Vec<Report> {
        vec![Outcome::Created(json!({"a": 1})).into(), Outcome::Failed(anyhow!("no")).into()]
    }

    #[test]
    fn one_object_is_the_tasks_own_result_and_a_failed_wait_keeps_its_change() {
        let waited = Waited { seconds: 3, latest: Some(json!({"a": 2})), error: Some(anyhow!("slow")) };
        let report = Report { waited: Some(waited), ..Outcome::Created(json!({"a": 1})).into() };
        assert_eq!(
            json!(entries(vec![report], false).into_results()),
            json!({"changed": true, "method": "create", "result": {"a": 2}, "duration": 3, "failed": true, "msg": "slow"})
        );
    }

    #[test]
    fn a_failure_among_several_fails_the_task_unless_it_continues() {
        let results = json!({"results": [
            {"changed": true, "method": "create", "result": {"a": 1}},
            {"changed": false, "result": {}, "error": {"msg": "no"}},
        ]});
        let summary = |continue_on_error| json!(entries(created_then_failed(), continue_on_error).into_results());
        assert_eq!(summary(false), json!({"changed": true, "result": results, "failed": true, "msg": "no"}));
        assert_eq!(summary(true), json!({"changed": true, "result": results}));
    }

    #[test]
    fn a_deletion_by_label_lists_its_answers_even_if_there_is_one() {
        let deleted = Outcome::Deleted { before: json!({}), answer: Some(json!({"kind": "Status"})) };
        let summary = |reports| json!(entries(reports, false).into_one_deletion());
        assert_eq!(
            summary(vec![deleted.into()]),
            json!({"changed": true, "method": "delete", "result": [{"kind": "Status"}]})
        );
        assert_eq!(summary(Vec::new()), json!({"changed": false, "method": "delete", "result": {}}));
    }
}
