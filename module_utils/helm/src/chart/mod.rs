//! Where a chart comes from, and what it holds.

mod contents;
mod credentials;
pub(crate) mod dependencies;
mod ignore;
mod origin;
mod reach;

pub(crate) use self::contents::{Contents, digest};
pub(crate) use self::origin::is_exact;
pub use self::origin::{Download, Origin};
pub(crate) use self::reach::Reach;
