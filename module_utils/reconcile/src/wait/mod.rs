//! Waits for objects under one deadline, and explains a wait that fails.

mod diagnosis;
mod error;
mod object;
mod obstacle;
mod options;
mod query;
mod reader;
mod verdicts;
mod waiter;
mod workloads;

pub use diagnosis::Diagnosis;
pub use error::WaitError;
pub use obstacle::find_obstacle;
pub use options::Wait;
pub use waiter::{QueryWaited, Waiter};
pub use workloads::until_workloads_are_ready;
