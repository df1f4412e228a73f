//! Makes a task's objects an ApplySet, and deletes the members that are no longer listed.
//!
//! A run is one task's work on a set. It makes its `choice` of a set, lists the `members`, makes a `prune_plan`, enters
//! its `claim` in the set's `parent` Secret, writes, prunes, and takes the claim out again. `pruner.rs` does these in
//! turn.

mod choice;
mod claim;
mod members;
mod parent;
mod prune_plan;
mod pruner;
mod request;
mod sharing;

pub(crate) use pruner::run;
pub(crate) use request::check_intent;
pub use request::{Prune, PruneResult, Sharing};
