//! The keys of a ConfigMap or a Secret, and the sources of their values: env files, certificates and registry logins.

pub mod env_file;
pub mod key_pair;
mod keys;
pub mod registry;

pub use self::keys::{Keys, MAX_BYTES};
