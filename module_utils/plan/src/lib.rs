//! From a desired and a live object to a write, a diff and a readiness verdict. Touches no cluster.

mod aggregation;
pub mod apply_set;
pub mod change;
pub mod drain;
pub mod drift;
pub mod dropped;
mod ignored;
pub mod job;
pub mod keys;
mod last_applied;
mod list_key;
mod merge;
pub mod ownership;
pub mod pod_problem;
pub mod ready;
mod record;
pub mod removal;
pub mod revision;
mod shared_fields;
pub mod stage;
pub mod stateful_set;
mod step;
pub mod successor;
pub mod taints;
pub mod takeover;
pub mod typed;
mod unions;

pub use ignored::IgnoredFields;
pub use step::{Applier, Desired, MergeType, Patch, Step, Update, check, predict, step};
