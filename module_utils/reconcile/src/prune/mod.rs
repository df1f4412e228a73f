//! Makes a task's objects a named set, and deletes the members that are no longer listed.
//!
//! A run makes its `choice` of a set, takes a `survey` of the `members`, enters its `claim` in the set's `parent`,
//! writes, prunes, and takes the claim out again. `pruner.rs` does these in turn.

mod choice;
mod claim;
mod members;
mod parent;
mod pruner;
mod request;
mod sharing;
mod survey;

pub(crate) use pruner::run;
pub(crate) use request::check_intent;
pub use request::{Prune, PruneResult, Sharing};
