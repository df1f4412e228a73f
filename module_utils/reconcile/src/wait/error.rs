//! The failure of a wait.

use std::fmt;

use manifest::ObjectId;

use super::diagnosis::Diagnosis;

/// A wait whose objects did not become ready, or did not go.
#[derive(Debug)]
pub struct WaitError {
    message: String,
    /// What was found out about the object at fault.
    pub diagnosis: Option<Diagnosis>,
}

impl WaitError {
    /// The failure of the object `id`. The `cause`, which may be empty, comes before the `state` that it has led to.
    pub(super) fn new(id: &ObjectId, cause: &str, state: &str, diagnosis: Option<Diagnosis>) -> Self {
        let separator = if cause.is_empty() { "" } else { "; " };
        Self { message: format!("{id}: {cause}{separator}{state}"), diagnosis }
    }

    /// Whether the diagnosis has found a reason.
    pub fn has_cause(&self) -> bool {
        self.diagnosis.as_ref().is_some_and(|diagnosis| !diagnosis.cause.is_empty())
    }
}

impl fmt::Display for WaitError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for WaitError {}
