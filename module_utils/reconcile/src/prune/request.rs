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
    /// Where it is recorded; `None` for the context's namespace.
    pub namespace: Option<String>,
    /// How a member is deleted. Its preconditions play no part.
    pub delete: DeleteParams,
    /// Whether a member may take data with it.
    pub data_loss: DataLoss,
    /// `None` outside a loop.
    pub in_loop: Option<Loop>,
}

/// What is known of the loop that a task is an item of.
pub struct Loop {
    /// Whether every item gives the same name and namespace, so that those to come may list what this one does not.
    pub shares_set: bool,
    /// What the earlier items have listed, as their results gave it.
    pub listed: HashSet<String>,
}

/// What a task with a set did.
#[derive(Default)]
pub struct PruneResult {
    /// What became of its own objects.
    pub reports: Reports,
    /// The members that were deleted, as they were before.
    pub pruned: Vec<Value>,
    /// Their deletions, and a write of the set's Namespace that has no place among `reports`.
    pub others: Vec<Report>,
    /// Whether the record of the set is other than it was.
    pub changed_record: bool,
    /// A failure that is of no one object.
    pub error: Option<Error>,
    /// In a loop, what the later items are to be told of this one.
    pub listed: Vec<String>,
}

impl PruneResult {
    pub(super) fn has_failure(&self) -> bool {
        self.error.is_some() || self.reports.each.iter().chain(&self.others).any(|report| report.error().is_some())
    }

    /// Takes in how the last write of the record ended. An earlier failure stays the one to report.
    pub(super) fn note_record(&mut self, written: Result<bool>) {
        // A record that could not be finished has still been begun.
        self.changed_record = *written.as_ref().unwrap_or(&true);
        self.error = self.error.take().or(written.err());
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
