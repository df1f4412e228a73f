//! Waits for objects under one deadline, and explains a wait that fails.

mod diagnosis;
mod obstacle;
mod waiter;
mod workloads;

pub use diagnosis::Diagnosis;
pub use obstacle::find_obstacle;
pub use waiter::{Followed, Wait, WaitError, Waiter};
pub use workloads::until_workloads_are_ready;
