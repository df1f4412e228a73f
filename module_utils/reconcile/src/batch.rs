//! The order in which a task's objects are written and waited for.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};

use futures::{StreamExt, future, stream};
use manifest::Object;
use task::Task;
use tokio::time::Instant;

use crate::outcome::{Outcome, Report, Reports, Waited};
use crate::select::Target;

/// Each wait holds a connection open.
const WAITS_AT_ONCE: usize = 32;

/// How a task goes through several objects.
#[derive(Clone, Copy)]
pub struct BatchOptions {
    /// Whether the other objects are still written after one has failed.
    pub continue_on_error: bool,
    /// How many objects are written at a time. With more than one, stages take the place of document order.
    pub parallel: usize,
}

impl Default for BatchOptions {
    fn default() -> Self {
        Self { continue_on_error: false, parallel: 1 }
    }
}

/// What a task does to each of its targets, which it knows by their indexes.
pub trait Work {
    /// Whether the work is a deletion, for which the stages are reversed so that dependants go first.
    fn deletes(&self) -> bool;

    /// Makes the target's change, if it needs one.
    async fn write(&self, index: usize) -> Report;

    /// Waits for what `write` did to take effect, if the task waits. The timeout counts from `began`.
    async fn wait(&self, index: usize, outcome: &Outcome, began: Instant) -> Option<Waited>;
}

/// Targets that may be written at the same time.
type Stage = Vec<usize>;

/// Works through `targets`. Unless told to continue, it starts no write after a failure.
pub async fn run(options: BatchOptions, targets: &[Target], work: &impl Work, task: &Task) -> Reports {
    // What a selector has found is in no order that anyone chose, so it shares one wait.
    let keeps_order = options.parallel == 1 && targets.iter().all(|target| target.listed.is_none());
    // Each round is written stage by stage, and then waited for.
    let rounds: Vec<Vec<Stage>> = if keeps_order {
        (0..targets.len()).map(|index| vec![vec![index]]).collect()
    } else {
        vec![stages(targets, work.deletes())]
    };
    let batch = Batch { options, targets, work, task, begun: Cell::new(0), is_stopped: Cell::new(false) };
    let mut reports = BTreeMap::new();
    for round in rounds {
        let mut written = Vec::new();
        for stage in round {
            written.extend(batch.write_all(stage).await);
        }
        batch.wait_for_all(&mut written).await;
        reports.extend(written);
    }
    Reports { each: reports.into_values().collect(), is_single: targets.len() == 1 }
}

struct Batch<'a, W> {
    options: BatchOptions,
    targets: &'a [Target],
    work: &'a W,
    task: &'a Task,
    /// How many writes have begun, for the progress line.
    begun: Cell<usize>,
    is_stopped: Cell<bool>,
}

impl<W: Work> Batch<'_, W> {
    /// Writes a stage. A write that is under way when another fails is seen to its end, so that it is reported.
    async fn write_all(&self, stage: Stage) -> Vec<(usize, Report)> {
        let pending = stream::iter(stage).take_while(|_| future::ready(!self.is_stopped.get()));
        let writes = pending.map(async |index| {
            self.begun.update(|count| count + 1);
            let target = &self.targets[index].desired;
            self.task.progress(|| format!("object {} of {}: {}", self.begun.get(), self.targets.len(), target.id()));
            let report = self.work.write(index).await;
            self.stop_if_failed(&report);
            (index, report)
        });
        writes.buffer_unordered(self.options.parallel).collect().await
    }

    /// Waits for what was written, under one deadline. A wait that is under way when another fails is dropped.
    async fn wait_for_all(&self, written: &mut [(usize, Report)]) {
        let began = Instant::now();
        let succeeded = written.iter_mut().filter(|(_, report)| report.error().is_none());
        let waits = stream::iter(succeeded).map(async |(index, report)| {
            report.waited = self.work.wait(*index, &report.outcome, began).await;
            self.stop_if_failed(report);
        });
        let mut waits = waits.buffer_unordered(WAITS_AT_ONCE);
        while !self.is_stopped.get() && waits.next().await.is_some() {}
    }

    fn stop_if_failed(&self, report: &Report) {
        if report.error().is_some() && !self.options.continue_on_error {
            self.is_stopped.set(true);
        }
    }
}

/// The indexes of `targets` by stage. Documents about one object keep their order, in stages of their own.
fn stages(targets: &[Target], reversed: bool) -> Vec<Stage> {
    let mut documents_so_far = HashMap::new();
    let mut stages = BTreeMap::<_, Stage>::new();
    for (index, Target { desired, .. }) in targets.iter().enumerate() {
        // Objects with generated names are all different, whatever their prefixes.
        let earlier_documents = if desired.name().is_empty() {
            0
        } else {
            *documents_so_far.entry(desired.id()).and_modify(|count| *count += 1).or_insert(0)
        };
        let stage = plan::stage::of(desired) as i32;
        let rank = if reversed { -stage } else { stage };
        stages.entry((rank, earlier_documents)).or_default().push(index);
    }
    stages.into_values().collect()
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use serde_json::json;

    use super::*;
    use crate::select::Kind;

    /// Notes each call, as `w0` for the write of target 0 and `a0` for awaiting it.
    #[derive(Default)]
    struct Recorder {
        deletes: bool,
        failing: Option<usize>,
        calls: RefCell<Vec<String>>,
    }

    impl Work for Recorder {
        fn deletes(&self) -> bool {
            self.deletes
        }

        async fn write(&self, index: usize) -> Report {
            self.calls.borrow_mut().push(format!("w{index}"));
            if self.failing == Some(index) {
                Outcome::Failed(anyhow::anyhow!("no")).into()
            } else {
                Outcome::Created(index.into()).into()
            }
        }

        async fn wait(&self, index: usize, _outcome: &Outcome, _began: Instant) -> Option<Waited> {
            self.calls.borrow_mut().push(format!("a{index}"));
            Some(Waited::default())
        }
    }

    async fn calls(work: Recorder, parallel: usize, continue_on_error: bool) -> (String, Reports) {
        let target = |kind| Target {
            kind: Kind::Unknown,
            desired: json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "a"}}),
            listed: None,
        };
        let targets = ["Pod", "ConfigMap", "Namespace", "ConfigMap"].map(target);
        let reports = run(BatchOptions { continue_on_error, parallel }, &targets, &work, &Task::default()).await;
        (work.calls.into_inner().join(" "), reports)
    }

    #[tokio::test]
    async fn one_at_a_time_each_is_waited_for_before_the_next() {
        assert_eq!(calls(Recorder::default(), 1, false).await.0, "w0 a0 w1 a1 w2 a2 w3 a3");
    }

    #[tokio::test]
    async fn in_parallel_writes_go_by_stage_and_reports_by_document() {
        let (order, reports) = calls(Recorder::default(), 4, false).await;
        assert_eq!(order, "w2 w1 w3 w0 a2 a1 a3 a0");
        let is_in_place =
            |(index, report): (usize, &Report)| matches!(&report.outcome, Outcome::Created(own) if own == index);
        assert!(reports.each.iter().enumerate().all(is_in_place));
        let reversed = calls(Recorder { deletes: true, ..Recorder::default() }, 4, false).await.0;
        assert_eq!(reversed, "w0 w1 w3 w2 a0 a1 a3 a2");
    }

    #[tokio::test]
    async fn a_failure_stops_all_that_follows_unless_told_to_continue() {
        let failing = || Recorder { failing: Some(1), ..Recorder::default() };
        assert_eq!(calls(failing(), 1, false).await.0, "w0 a0 w1");
        assert_eq!(calls(failing(), 4, false).await.0, "w2 w1");
        assert_eq!(calls(failing(), 1, true).await.0, "w0 a0 w1 w2 a2 w3 a3");
    }
}
