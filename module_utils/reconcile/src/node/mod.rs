//! Cordons, taints and drains a node.

mod drain;
mod marks;

pub use drain::{Drain, DrainWait, Drained};
pub use marks::Node;

pub use crate::write::deletion::Removal;
