//! Ansible's binary-module protocol: an args file in, one JSON reply out.
//!
//! A module declares its options once, as a struct that derives `JsonSchema`. That schema gives
//! validation, coercion and the documentation. [`schema`] lists the keywords that it may use.

mod coerce;
pub mod docs;
mod empty;
mod entry;
mod invocation;
mod live;
mod module;
mod options;
mod reply;
pub mod schema;
mod validate;

pub use coerce::{expand_path, expand_variables, first_variable_in, is_document};
pub use entry::{answer, main};
pub use live::print_live_lines;
pub use module::{Module, call};
pub use reply::{Diff, Failure};
