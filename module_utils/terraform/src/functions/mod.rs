//! Terraform's functions. Each gets arguments that are known, and fails with a cause that quotes none of them.

mod collections;
mod conversions;
mod definition;
mod encoding;
mod format;
mod json_writer;
mod network;
mod numbers;
mod paths;
mod patterns;
mod registry;
mod sets;
mod text;
mod time;
mod yaml_reader;
mod yaml_writer;

pub(crate) use self::definition::{Arguments, TOO_LARGE};
pub(crate) use self::registry::{find, names, overhead, run};
