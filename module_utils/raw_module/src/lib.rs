//! Ansible's binary-module protocol: an args file in, one JSON reply out.
//!
//! A module declares its options once, as a struct that derives `JsonSchema`. That schema gives
//! validation, coercion and the documentation. [`schema`] lists the keywords that it may use.

mod coerce;
mod display;
pub mod docs;
mod entry;
pub mod mask;
mod module;
mod options;
mod progress;
mod reply;
pub mod schema;
mod task;
mod validate;

pub use coerce::{expand_path, expand_variables, first_variable_in, is_document};
pub use display::Display;
pub use entry::{answer, main};
pub use mask::MASK;
pub use module::{Module, call};
pub use reply::{Diff, Failure};
pub use task::Task;
