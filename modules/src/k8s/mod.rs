//! The modules `k8s` (in `objects.rs`) and `k8s_*`.

pub mod cluster_info;
pub mod cp;
pub mod drain;
pub mod exec;
pub mod info;
pub mod json_patch;
pub mod keyed;
pub mod log;
pub mod objects;
pub mod rollback;
pub mod scale;
pub mod service;
pub mod taint;
pub mod terraform;
