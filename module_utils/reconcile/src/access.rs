//! What a task does with its cluster, which decides how sure it must be of its target.

use anyhow::{Result, ensure};
use raw_module::Task;

use crate::intent::Intent;

/// The most that a task does.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// It only reads.
    Read,
    /// It creates or changes objects.
    Write,
    /// It deletes objects, or prunes them.
    Delete,
}

impl Access {
    /// That of a task with this intent.
    pub fn of(intent: &Intent) -> Self {
        if intent.deletes() { Self::Delete } else { Self::Write }
    }

    /// The rule for an option that chooses the target and is given as an empty text, which is usually a variable that
    /// was not set. It counts as omitted, with a warning, and a deletion is refused.
    pub fn found_empty(self, option: &str, task: &Task) -> Result<()> {
        ensure!(
            self != Self::Delete,
            "{option} is empty, so the task might delete the wrong objects; give it a value, or leave it out"
        );
        task.warn(format!("{option} is empty, so it counts as omitted; give it a value, or leave it out."));
        Ok(())
    }

    /// The value of such an option; `None` where it is omitted, empty or blank.
    pub fn chosen(self, option: &str, given: Option<String>, task: &Task) -> Result<Option<String>> {
        if given.as_deref().is_some_and(|text| text.trim().is_empty()) {
            self.found_empty(option, task)?;
            return Ok(None);
        }
        Ok(given)
    }
}
