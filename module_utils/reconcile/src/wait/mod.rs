//! Waits for objects under one deadline, and explains a wait that fails.

mod diagnosis;
mod waiter;

pub use diagnosis::Diagnosis;
pub use waiter::{Followed, Wait, WaitError, Waiter};
