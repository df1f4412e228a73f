//! What a task asks of a set, and what it is told.

use std::collections::HashSet;

use anyhow::{Error, Result, bail};
use cluster::DeleteParams;
use serde_json::Value;

use crate::intent::{DataLoss, Intent};
use crate::outcome::{Report, Reports};

/// Which set a task's objects are, and how its other members go.
pub struct Prune {
    /// The set's name.
    pub name: String,
    /// The namespace of the set's parent Secret; `None` for the context's.
    pub namespace: Option<String>,
    /// How a member is deleted. The preconditions are not used, since they could hold for one object at most.
    pub delete: DeleteParams,
    /// Whether a member may take data with it.
    pub data_loss: DataLoss,
    /// Who else in the playbook's run may have members in the set.
    pub sharing: Sharing,
}

/// What is known of the other tasks of a playbook's run, and of the loops that a task is in.
#[derive(Default)]
pub struct Sharing {
    /// Whether another item of a loop may have the same set, and so may list what this one does not.
    pub with_other_items: bool,
    /// What earlier tasks and items have listed, as their results gave it.
    pub listed: HashSet<String>,
}

/// What a task with a set did.
#[derive(Default)]
pub struct PruneResult {
    /// What became of the objects that the task lists.
    pub reports: Reports,
    /// The members that were deleted, as they were before.
    pub pruned: Vec<Value>,
    /// The reports of the deletions, and of a write of the set's Namespace that has no place among `reports`.
    pub others: Vec<Report>,
    /// Whether the record of the set is other than it was.
    pub changed_record: bool,
    /// A failure that belongs to no one object, such as that of the parent's write.
    pub error: Option<Error>,
    /// The objects that the task lists, which later tasks of the playbook get as [`Sharing::listed`].
    pub listed: Vec<String>,
}

impl PruneResult {
    pub(super) fn has_failure(&self) -> bool {
        self.error.is_some() || self.reports.each.iter().chain(&self.others).any(|report| report.error().is_some())
    }

    /// Takes in how the last write of the record ended. An earlier failure stays the one to report.
    pub(super) fn note_record(&mut self, written: Result<bool>) {
        match written {
            Ok(is_changed) => self.changed_record = is_changed,
            Err(error) => {
                // A record that could not be finished has still been begun.
                self.changed_record = true;
                self.error.get_or_insert(error);
            }
        }
    }
}

/// Refuses an intent that says nothing of what a set should hold.
pub fn check_intent(intent: &Intent) -> Result<()> {
    match intent {
        Intent::Present { .. } | Intent::Created(_) | Intent::Absent(_) => Ok(()),
        Intent::Patched(_) | Intent::Status { .. } | Intent::Restarted => {
            bail!("prune needs state present, created or absent")
        }
    }
}
