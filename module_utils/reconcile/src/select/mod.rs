//! Finds out which objects a task is about, once and before any write.

mod first_reads;
mod kinds;
mod normalize;
mod selection;
mod target;
mod unserved;

pub use first_reads::{Listing, first_reads};
pub use kinds::{KIND_REQUIRED, KindRef, is_slip, kind_hint, unknown_kind};
pub(crate) use normalize::normalize;
pub use selection::{EMPTY_NAME, Selection};
pub use target::{Kind, Target};
pub(crate) use target::{list, set_kind_and_namespace};
pub(crate) use unserved::confirm_absent;
