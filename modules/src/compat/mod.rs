//! The shapes and the words in which kubernetes.core reports, on which playbooks depend.

mod changed_fields;
mod diff;
mod entries;
mod entry;
mod failure;
pub mod helm_outcome;
pub mod helm_result;
pub mod python_text;
pub mod snake_case;

pub use diff::diff;
pub use entries::Entries;
pub use entry::Entry;
pub use failure::{FailureKeys, failure, http_status};

/// Ansible's own stand-in for a secret in a result.
pub const NO_LOG: &str = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER";
