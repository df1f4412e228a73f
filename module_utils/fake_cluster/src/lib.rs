//! A scripted API server without a socket, on which a test builds a real [`Cluster`](cluster::Cluster).
//!
//! Only the network is replaced, so sign-in, deadlines, retries and the reading of errors all run as they do in a task.
//! This crate is a dev-dependency alone, and a test that strays from its script panics.

mod answer;
mod server;

pub use self::answer::Answer;
pub use self::server::{FakeServer, Received};
