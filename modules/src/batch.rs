//! The order in which a task's objects are written and waited for.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};

use futures::{StreamExt, future, stream};
use manifest::Object;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::Instant;

use crate::outcome::{Outcome, Outcomes};
use crate::targets::Target;

/// Each wait holds a connection open.
const WAITS_AT_ONCE: usize = 32;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct Pace {
    /// Go on after an object fails, and succeed. Each failure becomes a warning, and the `error` of its object's result.
    #[serde(default)]
    pub continue_on_error: bool,
    /// How many objects are written at a time.
    ///
    /// With 1 they are written in document order, and each is waited for before the next. With more they are written
    /// in stages (Namespaces and CRDs first, webhooks last, and the reverse for deletion) and then waited for together.
    #[schemars(range(min = 1, max = 256), extend("default" = 1))]
    pub parallel: usize,
}

impl Default for Pace {
    fn default() -> Self {
        Self { continue_on_error: false, parallel: 1 }
    }
}

/// What a task does to each of its targets.
pub trait Work {
    /// Whether dependants go first.
    fn removes(&self) -> bool {
        false
    }

    async fn write(&self, index: usize) -> Outcome;

    /// Waits for what `write` did to take effect. The timeout counts from `began`.
    async fn wait(&self, index: usize, outcome: &mut Outcome, began: Instant);
}

impl Pace {
    /// Works through `targets`, and starts no write after a failure. A `selection` has no order that
    /// anyone chose, so it shares one wait.
    pub async fn run(self, targets: &[Target], selection: bool, work: &impl Work) -> Outcomes {
        let indexes = 0..targets.len();
        let rounds: Vec<Vec<Vec<usize>>> = match self.parallel {
            1 if !selection => indexes.map(|index| vec![vec![index]]).collect(),
            _ => vec![stages(targets, work.removes())],
        };
        let stopped = Cell::new(false);
        let note =
            |outcome: &Outcome| stopped.set(stopped.get() || (outcome.failure.is_some() && !self.continue_on_error));
        let mut finished = BTreeMap::new();
        for round in rounds {
            let mut written = Vec::new();
            for stage in round {
                let pending = stream::iter(stage).take_while(|_| future::ready(!stopped.get()));
                let writes = pending.map(async |index| {
                    let outcome = work.write(index).await;
                    note(&outcome);
                    (index, outcome)
                });
                written.extend(writes.buffer_unordered(self.parallel).collect::<Vec<_>>().await);
            }
            let began = Instant::now();
            let waiting = written.iter_mut().filter(|(_, outcome)| outcome.failure.is_none() && !stopped.get());
            let mut waits = stream::iter(waiting)
                .map(async |(index, outcome)| {
                    work.wait(*index, outcome, began).await;
                    note(outcome);
                })
                .buffer_unordered(WAITS_AT_ONCE);
            while waits.next().await.is_some() && !stopped.get() {}
            drop(waits);
            finished.extend(written);
        }
        Outcomes { each: finished.into_values().collect(), single: targets.len() == 1 }
    }
}

/// Indexes by stage. Documents about one object keep their order, in stages of their own.
fn stages(targets: &[Target], reversed: bool) -> Vec<Vec<usize>> {
    let mut repeats = HashMap::new();
    let mut stages = BTreeMap::<_, Vec<_>>::new();
    for (index, target) in targets.iter().enumerate() {
        let repeat = if target.desired.name().is_empty() {
            0
        } else {
            *repeats.entry(target.desired.id()).and_modify(|count| *count += 1).or_insert(0)
        };
        let stage = plan::stage::of(&target.desired) as i32;
        stages.entry((if reversed { -stage } else { stage }, repeat)).or_default().push(index);
    }
    stages.into_values().collect()
}
