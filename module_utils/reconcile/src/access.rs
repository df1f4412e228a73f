//! What a task does with its cluster, which decides how sure it must be of its target.

use anyhow::{Error, Result, anyhow};
use task::Task;

use crate::intent::Intent;

/// The most destructive thing that a task may do.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// The task only reads.
    Read,
    /// The task creates or changes objects.
    Write,
    /// The task deletes objects, or prunes them.
    Delete,
}

impl Access {
    /// The access of a task with this intent.
    pub fn of(intent: &Intent) -> Self {
        if intent.deletes() { Self::Delete } else { Self::Write }
    }

    /// Refuses a write, or warns a read, because `option` is empty and chooses the target or the user. The read then
    /// goes on as if it were omitted.
    ///
    /// The engine needs this for a namespace or a name, where only the kind shows whether an empty one matters.
    pub fn found_empty(self, option: &str, task: &Task) -> Result<()> {
        if self != Self::Read {
            return Err(self.refusal_of_empty(option));
        }
        task.warn(format!("{option} is empty, so it counts as omitted; give it a value, or leave it out."));
        Ok(())
    }

    /// The error with which a write is refused for an empty `option`.
    pub(crate) fn refusal_of_empty(self, option: &str) -> Error {
        let risk = if self == Self::Delete { "delete the wrong objects" } else { "act on the wrong target" };
        anyhow!("{option} is empty, so the task might {risk}; give it a value, or leave it out")
    }
}
