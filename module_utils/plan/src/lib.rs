//! From a desired and a live object to a write, a diff and a readiness verdict. Touches no cluster.

pub mod apply_set;
pub mod change;
pub mod field_test;
mod last_applied;
mod lists;
mod merge;
pub mod ownership;
pub mod ready;
pub mod removal;
pub mod stage;
mod step;
pub mod trouble;
mod unions;
mod usable;

pub use step::{MergeType, Patch, Step, Update, predict, step};
