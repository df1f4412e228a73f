//! The objects as a YAML file, and what a diff of that file may show.

mod diff;
mod file;

pub use self::diff::for_diff;
pub use self::file::render;
