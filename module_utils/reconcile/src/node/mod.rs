//! Cordons, taints and drains a node.

mod drain;
mod eviction;
mod options;
mod pods;
mod scheduling;

pub use drain::Drained;
pub use options::{Drain, DrainWait};
pub use scheduling::Node;

pub use crate::write::deletion::Removal;
