//! Releases: what the cluster holds of one, whether a task would change it, and the calls of helm that do.
//!
//! Begin at [`deploy`]. It reads the newest revision (`store`, `stored`), compares that with the task (`inputs`, by way
//! of `stamp`, `stored_chart` and `rerender`), and only then has helm write (`render`, `outcome`).

mod crds;
mod deploy;
mod diff;
mod go_time;
mod inputs;
mod obstacle;
mod outcome;
mod post_renderer;
mod remove;
mod render;
mod rendered;
mod rerender;
mod spec;
mod stamp;
mod store;
mod stored;
mod stored_chart;
mod target;

pub use self::deploy::deploy;
pub use self::outcome::Outcome;
pub use self::remove::remove;
pub use self::spec::{ReleaseSpec, UpgradePolicy};
pub use self::stored::Release;
pub use self::target::ReleaseTarget;
