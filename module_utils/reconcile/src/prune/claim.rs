//! A run's entry in the record of its set, which keeps runs that overlap from undoing each other.
//!
//! A run enters itself, with the members that it will delete, before its first write. The same write widens the record,
//! so a run that is cut off leaves no member that the next would not find. The record is narrowed again only by a run
//! that no other has overlapped.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, bail};
use plan::apply_set::{Extent, Record, Run};

use super::parent::{Parent, Rewrite, now};
use super::survey::Survey;
use crate::engine::Engine;

/// How often a run says that it is still at work.
const HEARTBEAT: Duration = Duration::from_secs(30);

pub struct Claim<'a> {
    engine: &'a Engine,
    parent: Parent,
    /// The record's extent before this run; `None` if it was new.
    extent_before: Option<Extent>,
    run: Run,
}

/// What a run knows of its set at its end.
pub enum Remains {
    /// It has not come far enough to know all members. These are its own.
    AtLeast(Extent),
    /// These are all the members.
    Exactly(Extent),
    /// It has deleted them all.
    Nothing,
}

impl<'a> Claim<'a> {
    /// For a run that has not entered itself yet.
    pub fn new(engine: &'a Engine, parent: Parent, deletes: BTreeSet<String>) -> Self {
        let run = Run {
            id: format!("{:016x}", fastrand::u64(..)),
            process: host::identity::of_this_process(),
            heard: now(),
            deletes,
            is_overlapped: false,
        };
        Self { engine, extent_before: parent.record.as_ref().map(|record| record.extent.clone()), parent, run }
    }

    /// Enters the run. Returns false if another run has changed what `survey` went by, so that it must be taken again.
    pub async fn enter(&mut self, survey: &Survey, is_chosen_by_namespaces: bool) -> Result<bool> {
        let (run, before, mut is_outdated) = (&self.run, &self.extent_before, false);
        let decide = |record: Option<Record>, was_written: bool| {
            if record.iter().flat_map(|record| &record.runs).any(|other| other.id == run.id) {
                // The answer to an earlier attempt was lost.
                return Ok(Rewrite::Keep);
            }
            let has_moved = record.as_ref().map(|record| &record.extent.namespaces)
                != before.as_ref().map(|extent| &extent.namespaces);
            if was_written && (!run.deletes.is_empty() || (is_chosen_by_namespaces && has_moved)) {
                is_outdated = true;
                return Ok(Rewrite::Keep);
            }
            let mut record = record.unwrap_or_default();
            survey.check_against(&record.runs, false)?;
            for other in &mut record.runs {
                other.is_overlapped = true;
            }
            record.runs.push(Run { is_overlapped: was_written || !record.runs.is_empty(), ..run.clone() });
            record.extent = record.extent.union(&survey.needed);
            record.appliers.extend(survey.applier.clone());
            Ok(Rewrite::Put(record))
        };
        self.parent.rewrite(self.engine, decide).await?;
        Ok(!is_outdated)
    }

    /// Does `work`, and meanwhile keeps the entry from looking like that of a run that was cut off.
    pub async fn during<T>(&mut self, work: impl Future<Output = T>) -> T {
        let heartbeat = async {
            loop {
                tokio::time::sleep(HEARTBEAT).await;
                // A failure counts only before a deletion, where it is asked again.
                let _ = self.renew().await;
            }
        };
        tokio::select! {
            done = work => done,
            never = heartbeat => never,
        }
    }

    /// Fails if the entry may have been taken for that of a run that was cut off, and is gone.
    pub async fn check_still_held(&mut self) -> Result<()> {
        if now() - self.run.heard > 2 * HEARTBEAT.as_secs() as i64 { self.renew().await } else { Ok(()) }
    }

    async fn renew(&mut self) -> Result<()> {
        if self.engine.task.check_mode {
            return Ok(());
        }
        let (id, name, heard) = (&self.run.id, self.parent.set.name.clone(), now());
        let decide = |record: Option<Record>, _| {
            let mut record = record.unwrap_or_default();
            let Some(own) = record.runs.iter_mut().find(|run| run.id == *id) else {
                bail!("prune: this run has lost its hold on the set {name}, so nothing is pruned; run the task again");
            };
            own.heard = heard;
            Ok(Rewrite::Put(record))
        };
        self.parent.rewrite(self.engine, decide).await?;
        self.run.heard = heard;
        Ok(())
    }

    /// Takes the entry out, and records what `remains`. Returns whether the record differs from before the run.
    pub async fn leave(mut self, remains: Remains) -> Result<bool> {
        if self.engine.task.check_mode {
            let extent = match remains {
                Remains::AtLeast(own) => Some(own.union(&self.extent_before.clone().unwrap_or_default())),
                Remains::Exactly(all) => Some(all),
                Remains::Nothing => None,
            };
            return Ok(extent != self.extent_before);
        }
        let (id, mut extent_after) = (&self.run.id, None);
        let decide = |record: Option<Record>, _| {
            if record.is_none() && matches!(remains, Remains::Nothing) {
                extent_after = None;
                return Ok(Rewrite::Keep);
            }
            let mut record = record.unwrap_or_default();
            let is_alone = record.runs.iter().any(|run| run.id == *id && !run.is_overlapped);
            record.runs.retain(|run| run.id != *id);
            match &remains {
                Remains::Nothing if is_alone => {
                    extent_after = None;
                    return Ok(Rewrite::Delete);
                }
                Remains::Nothing => {}
                Remains::Exactly(all) if is_alone => record.extent = all.clone(),
                Remains::Exactly(own) | Remains::AtLeast(own) => record.extent = record.extent.union(own),
            }
            extent_after = Some(record.extent.clone());
            Ok(Rewrite::Put(record))
        };
        self.parent.rewrite(self.engine, decide).await?;
        Ok(extent_after != self.extent_before)
    }
}
