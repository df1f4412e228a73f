//! A run's entry in the record of its set, which keeps runs that overlap from undoing each other.
//!
//! A run enters itself, with the members that it will delete, before its first write. The same write widens the record,
//! so a run that is cut off leaves no member that the next would not find. The record is narrowed again only by a run
//! that no other has overlapped.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, bail};
use plan::apply_set::{ActiveRun, Extent, ParentRecord};

use super::parent::{Parent, Rewrite, now};
use super::prune_plan::PrunePlan;
use crate::engine::Engine;

/// How often a run says that it is still at work.
const HEARTBEAT: Duration = Duration::from_secs(30);

/// A run's entry in the parent of its set, from before it is written until it is taken out.
pub struct Claim<'a> {
    engine: &'a Engine,
    parent: Parent,
    /// The record's extent before this run; `None` if the set was new.
    extent_before: Option<Extent>,
    run: ActiveRun,
}

/// Where a run knows the members of its set to be, at its end.
pub enum Remains {
    /// The run has not come far enough to know all members. Its own are in this extent.
    AtLeast(Extent),
    /// All members are in this extent.
    Exactly(Extent),
    /// The run has deleted every member.
    Nothing,
}

impl<'a> Claim<'a> {
    /// The claim of a run that is to delete the members with the marks `deletes`. Nothing is written yet.
    pub fn new(engine: &'a Engine, parent: Parent, deletes: BTreeSet<String>) -> Self {
        let run = ActiveRun {
            id: format!("{:016x}", fastrand::u64(..)),
            process: host::identity::of_this_process(),
            last_heartbeat: now(),
            deletes,
            is_overlapped: false,
        };
        let extent_before = parent.record.as_ref().map(|record| record.extent.clone());
        Self { engine, parent, extent_before, run }
    }

    /// Enters the run in the record. Returns false if another run has changed what `prune_plan` went by, so that it
    /// must be made again.
    pub async fn enter(&mut self, prune_plan: &PrunePlan, is_chosen_by_namespaces: bool) -> Result<bool> {
        let run = &self.run;
        let namespaces_before = self.extent_before.as_ref().map(|extent| &extent.namespaces);
        let mut is_outdated = false;
        let decide = |record: Option<ParentRecord>, was_written: bool| {
            if record.iter().flat_map(|record| &record.runs).any(|other| other.id == run.id) {
                // The answer to an earlier attempt was lost.
                return Ok(Rewrite::Keep);
            }
            let has_moved = record.as_ref().map(|record| &record.extent.namespaces) != namespaces_before;
            // The other run may keep what this one would delete, or have made the set that of other namespaces.
            if was_written && (!run.deletes.is_empty() || (is_chosen_by_namespaces && has_moved)) {
                is_outdated = true;
                return Ok(Rewrite::Keep);
            }
            let mut record = record.unwrap_or_default();
            prune_plan.check_against(&record.runs, false)?;
            for other in &mut record.runs {
                other.is_overlapped = true;
            }
            // A run that has come and gone since the read may have added members too.
            record.runs.push(ActiveRun { is_overlapped: was_written || !record.runs.is_empty(), ..run.clone() });
            record.extent = record.extent.union(&prune_plan.needed);
            record.appliers.extend(prune_plan.applier.clone());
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

    /// Fails if another run has taken the entry for that of a run that was cut off, and has removed it.
    pub async fn check_still_held(&mut self) -> Result<()> {
        // No other run removes an entry that was renewed so lately, so that needs no request.
        let has_missed_heartbeat = now() - self.run.last_heartbeat > 2 * HEARTBEAT.as_secs() as i64;
        if has_missed_heartbeat { self.renew().await } else { Ok(()) }
    }

    /// Writes a heartbeat into the entry.
    async fn renew(&mut self) -> Result<()> {
        // A dry run has stored no entry.
        if self.engine.task.check_mode {
            return Ok(());
        }
        let id = &self.run.id;
        let name = self.parent.set.name.clone();
        let last_heartbeat = now();
        let decide = |record: Option<ParentRecord>, _| {
            let mut record = record.unwrap_or_default();
            let Some(own) = record.runs.iter_mut().find(|run| run.id == *id) else {
                bail!("prune: this run has lost its hold on the set {name}, so nothing is pruned; run the task again");
            };
            own.last_heartbeat = last_heartbeat;
            Ok(Rewrite::Put(record))
        };
        self.parent.rewrite(self.engine, decide).await?;
        self.run.last_heartbeat = last_heartbeat;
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
        let id = &self.run.id;
        let mut extent_after = None;
        let decide = |record: Option<ParentRecord>, _| {
            if record.is_none() && matches!(remains, Remains::Nothing) {
                extent_after = None;
                return Ok(Rewrite::Keep);
            }
            let mut record = record.unwrap_or_default();
            // Otherwise the record must go on covering the members that another run may have added.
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

#[cfg(test)]
mod tests;
