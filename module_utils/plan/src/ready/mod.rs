//! When a wait is over.

mod conditions;
mod deadline;
mod field_test;
mod goal;
mod rollout;
mod usable;
mod verdict;

pub use conditions::{condition, explain, has_status};
pub use field_test::FieldTest;
pub use goal::{Condition, Goal};
pub use rollout::{rolled_out, scaled_to};
pub use verdict::Verdict;
