//! Releases: what the cluster holds of one, whether a task would change it, and the calls of helm that do.
//!
//! Begin at [`deploy`]. It reads the newest revision (`store`, `stored`), compares that with the task (`inputs`, by way
//! of `stamp`, `stored_chart` and `rerender`), makes the writes that helm does not (`crds`, `drift`, `pending`), and
//! only then has helm write (`render`, `outcome`). Check mode ends in `prediction` and `foreseen`.

mod crds;
mod deploy;
mod diff;
mod drift;
mod foreseen;
mod go_time;
mod inputs;
mod listing;
mod obstacle;
mod outcome;
mod pending;
mod post_renderer;
mod prediction;
mod remove;
mod render;
mod rendered;
mod rerender;
mod rollback;
mod spec;
mod stamp;
mod store;
mod stored;
mod stored_chart;
mod target;

pub use self::deploy::deploy;
pub use self::drift::DriftedObject;
pub use self::listing::{Listed, ReleaseRow, RevisionRow};
pub use self::outcome::Outcome;
pub use self::remove::remove;
pub use self::rollback::roll_back;
pub use self::spec::{DriftPolicy, ReleaseSpec, UpgradePolicy};
pub use self::stored::Release;
pub use self::target::{ReleaseTarget, Releases};

/// The field manager of helm's writes, whatever its program is called.
const FIELD_MANAGER: &str = "helm";
