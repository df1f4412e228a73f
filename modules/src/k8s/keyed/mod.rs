//! What `k8s_config_map` and `k8s_secret` share, since the objects of both are made of keys.

pub mod files;
mod options;
pub mod values;

pub use options::{KeyOptions, KeyedKind};
