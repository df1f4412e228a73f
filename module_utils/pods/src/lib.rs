//! What is inside a Pod: commands in its containers, their logs and their files. Changes no object.

mod container;
pub mod copy;
pub mod log;
mod pod;

pub use container::Container;
pub use pod::{container_names, read};
