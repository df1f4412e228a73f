//! The modules `k8s_config_map` and `k8s_secret`, whose objects are made of keys.

pub mod config_map;
mod files;
mod options;
pub mod secret;

pub use options::KeyOptions;
