//! The one way in which an object is changed: read, decide, write at that version, and look again when in doubt.

pub mod deletion;
mod guarded;
mod once;
mod planned;

pub use guarded::{Attempt, Idempotency, Seen, Written, update_existing, write_guarded};
pub use once::{create_nameless, try_out, write_once};
pub use planned::{Guard, Planned};

#[cfg(test)]
mod tests;
