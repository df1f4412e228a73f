//! The machine that runs a module: its files, locks and child processes. Knows nothing of a cluster.

pub mod account;
pub mod binary_cache;
pub mod file;
pub mod folder;
pub mod identity;
pub mod kustomize;
pub mod liveness;
pub mod memo;
pub mod process;
pub mod random;
pub mod resident;
pub mod supervisor;
pub mod vault;
