//! The providers' rules for turning attributes and blocks into API fields and Helm's arguments. Nothing here evaluates.
//!
//! `kinds` has the API versions, and `fields` the irregular names, such as `storage_provisioner`. `defaults` has the
//! provider's defaults, `sets` its order of sets, and `reshape` the removed APIs and the input that it ignores.

pub(crate) mod defaults;
pub(crate) mod fields;
pub(crate) mod kinds;
pub(crate) mod kubectl;
pub(crate) mod read_back;
pub(crate) mod record;
pub(crate) mod release;
pub(crate) mod release_values;
pub(crate) mod reshape;
pub(crate) mod scalars;
pub(crate) mod sets;
