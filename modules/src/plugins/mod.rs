//! What the lookups and filters in `plugins/` ask of the binary.

pub mod hashed_name;
pub mod k8s_lookup;
pub mod kubectl;
pub mod kustomize;
