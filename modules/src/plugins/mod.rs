//! What the lookups, the filter and the connection in `plugins/` ask of the binary.

mod hashed_name;
mod k8s_lookup;
mod kubectl;
mod kustomize;

use raw_module::Module;

use crate::declare::module;

/// The entry points of the lookups, the filter and the connection. No task can name these, so they have no documentation.
pub const FOR_PLUGINS: &[Module] = &[
    module!("hashed_name" in hashed_name),
    module!("k8s_lookup" in k8s_lookup),
    module!("kubectl" in kubectl),
    module!("kustomize" in kustomize),
];
