//! Cordons, taints and drains a node.

mod drain;
mod eviction;
mod marks;
mod pods;

pub use drain::{Drain, DrainWait, Drained};
pub use marks::Node;

pub use crate::write::deletion::Removal;
