//! What is inside a Pod: commands in its containers, their logs, their files and their servers. Changes no object.

mod choice;
mod container;
pub mod copy;
pub mod log;
mod owner;
mod pod;
pub mod secrets;
pub mod web;

pub use choice::{PodChoice, PodSelector};
pub use container::{CommandOutput, Container, ContainerChoice, Shell};
pub use owner::{Owner, history_query, is_owned_by_reference};
