//! Releases: what the cluster holds of one, whether a task would change it, and the calls of helm that do.

mod compare;
mod deploy;
mod diff;
mod documents;
mod obstacle;
mod outcome;
mod remove;
mod render;
mod site;
mod stamp;
mod store;
mod stored;

pub use self::deploy::deploy;
pub use self::outcome::Outcome;
pub use self::remove::remove;
pub use self::render::Wanted;
pub use self::site::Site;
pub use self::stored::Release;
