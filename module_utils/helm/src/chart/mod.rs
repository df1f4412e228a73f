//! Where a chart comes from, and what it holds.

pub mod checksum;
mod contents;
pub(crate) mod crds;
pub(crate) mod dependencies;
mod files;
mod ignore;
mod index;
mod metadata;
mod offer;
mod origin;
mod private;
mod template_actions;
mod template_uses;
mod volatility;

pub(crate) use self::contents::{Contents, digest};
pub(crate) use self::files::is_gzip;
pub(crate) use self::metadata::comparable_metadata;
pub(crate) use self::offer::Offer;
pub(crate) use self::origin::is_exact;
pub use self::origin::{Download, Origin};
pub(crate) use self::volatility::{Volatile, Volatility};
