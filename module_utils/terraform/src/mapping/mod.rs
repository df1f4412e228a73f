//! The Kubernetes provider's rules for turning its attributes and blocks into API fields. Nothing here evaluates.

pub(crate) mod defaults;
pub(crate) mod fields;
pub(crate) mod kinds;
pub(crate) mod read_back;
pub(crate) mod record;
pub(crate) mod reshape;
pub(crate) mod scalars;
pub(crate) mod sets;
