//! From bytes to Kubernetes objects, which stay JSON values so that no field is lost. Touches no cluster.

mod builtin;
pub mod canonical;
pub mod coerce;
pub mod definition;
pub mod field_path;
pub mod hash;
mod json;
mod load;
mod loaded;
mod object;
pub mod quantity;
pub mod recent_fields;
mod respell;
mod scalar;
pub mod schema;
pub mod secret;
pub mod selector;
pub mod unknown_fields;
pub mod validate;
mod yaml;

pub use load::{load, load_for_helm, to_yaml};
pub use loaded::{Loaded, MAX_BYTES};
pub use object::{FIELD_MANAGER, LAST_APPLIED, LAST_APPLIED_KEYS, OWN_KEYS, Object, ObjectId, items, text, to_text};
pub use scalar::is_text_for_helm;
pub use yaml::SyntaxError;
