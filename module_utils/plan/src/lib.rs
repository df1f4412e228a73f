//! From a desired and a live object to a write, a diff and a readiness verdict. Touches no cluster.

pub mod apply_set;
pub mod change;
mod last_applied;
mod lists;
mod merge;
pub mod ownership;
pub mod pod_problem;
pub mod ready;
pub mod removal;
pub mod stage;
mod step;
pub mod typed;
mod unions;

pub use step::{MergeType, Patch, Step, Update, predict, step};
