//! Where a chart comes from, and what it holds.
//!
//! A task names a chart by a [`ChartRef`]. `LazyChart` fetches it when it is needed, and `Contents` is what it holds.

pub mod checksum;
mod contents;
pub(crate) mod crds;
pub(crate) mod dependencies;
mod files;
mod ignore;
mod index;
mod lazy;
mod metadata;
mod pull_config;
mod reference;
mod template_actions;
mod template_effects;
mod volatility;

pub(crate) use self::contents::Contents;
pub(crate) use self::files::is_gzip;
pub(crate) use self::lazy::LazyChart;
pub(crate) use self::metadata::comparable_metadata;
pub(crate) use self::reference::is_exact;
pub use self::reference::{ChartRef, DownloadOptions};
pub(crate) use self::volatility::{Volatile, Volatility};
