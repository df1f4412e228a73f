//! What is inside a Pod: commands in its containers, their logs and their files. Changes no object.

mod choice;
mod container;
pub mod copy;
pub mod log;
mod pod;

pub use choice::{Choice, Matching};
pub use container::{Container, Ran, Unnamed};
