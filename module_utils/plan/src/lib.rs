//! From a desired and a live object to a write, a diff and a readiness verdict. Touches no cluster.

pub mod apply_set;
pub mod change;
pub mod drain;
pub mod dropped;
mod keys;
mod last_applied;
mod lists;
mod merge;
pub mod ownership;
pub mod pod_problem;
pub mod ready;
pub mod removal;
pub mod revision;
pub mod stage;
mod step;
pub mod successor;
pub mod taints;
pub mod typed;
mod unions;

pub use step::{Applier, MergeType, Patch, Step, Update, predict, step};
