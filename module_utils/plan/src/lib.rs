//! From a desired and a live object to a write, a diff and a readiness verdict. Touches no cluster.

pub mod change;
mod last_applied;
mod lists;
mod merge;
pub mod ownership;
pub mod ready;
pub mod stage;
mod step;
mod unions;

pub use step::{MergeType, Patch, Step, Update, predict, step};
