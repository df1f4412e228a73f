//! The Kubernetes API. `client.rs` holds the [`Cluster`](client::Cluster), and each file of verbs adds methods to it.
//!
//! Objects are JSON values. kube's `DynamicObject` would drop the metadata that it does not know, and refuses the null
//! with which a patch removes a label.

pub mod address;
mod builtin;
pub mod client;
mod discovery;
pub mod early;
pub mod exec;
pub mod foreseen;
pub mod log;
mod pending_kind;
pub mod port_forward;
pub mod query;
mod read;
pub mod resource;
pub mod server_version;
mod token;
pub mod upgrade;
pub mod warnings;
pub mod watch;
pub mod write;
