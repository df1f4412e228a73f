//! The Kubernetes API. `client.rs` holds the [`Cluster`](client::Cluster), and each file of verbs adds methods to it.

pub mod client;
pub mod discovery;
pub mod exec;
pub mod read;
pub mod watch;
mod write;
