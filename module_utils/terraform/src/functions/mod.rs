//! Terraform's functions. Each gets arguments that are known, and fails with a cause that quotes none of them.

mod charsets;
mod collections;
mod conversions;
mod definition;
mod encoding;
mod format;
mod json_writer;
mod manifests;
mod network;
mod numbers;
mod paths;
mod patterns;
mod registry;
mod sets;
mod text;
mod time;
mod yaml_reader;
mod yaml_style;
mod yaml_writer;

pub(crate) use self::definition::Arguments;
pub(crate) use self::manifests::{encode_manifest, kubectl_documents};
pub(crate) use self::paths::glob;
pub(crate) use self::registry::{find, names, overhead, run};
