//! Waits for objects under one deadline, and explains a wait that fails.

mod diagnosis;
mod obstacle;
mod waiter;

pub use diagnosis::Diagnosis;
pub use obstacle::find_obstacle;
pub use waiter::{Followed, Wait, WaitError, Waiter};
