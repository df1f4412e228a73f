//! Releases: what the cluster holds of one, whether a task would change it, and the calls of helm that do.

mod crds;
mod deploy;
mod diff;
mod difference;
pub(crate) mod documents;
mod go_time;
mod inputs;
mod obstacle;
mod outcome;
mod remove;
mod render;
mod rerender;
mod site;
mod stamp;
mod store;
mod stored;
mod stored_chart;

pub use self::deploy::deploy;
pub use self::outcome::Outcome;
pub use self::remove::remove;
pub use self::render::{Upgrade, Wanted};
pub use self::site::Site;
pub use self::stored::Release;
