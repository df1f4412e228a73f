//! What a conversion is given, and what it returns.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Map, Value as Json};

/// What a configuration is given from outside.
#[derive(Debug, Default)]
pub struct Inputs {
    /// Variables, which outrank every other source.
    pub vars: Map<String, Json>,
    /// Files of variables; a later one wins.
    pub var_files: Vec<PathBuf>,
    /// Where `TF_VAR_*` and `TF_WORKSPACE` are read.
    pub environment: BTreeMap<String, String>,
    /// By reference, what only an apply would give.
    pub values: Map<String, Json>,
    /// The provider configuration whose objects are wanted.
    pub provider: Option<String>,
}

/// What a configuration comes to.
#[derive(Debug, Default)]
pub struct Conversion {
    /// Each after those that it depends on.
    pub resources: Vec<Resource>,
    /// What gave no object.
    pub skipped: Vec<Skipped>,
    /// What a user should know before applying the objects.
    pub warnings: Vec<String>,
}

/// One instance of a resource.
#[derive(Debug)]
pub struct Resource {
    /// Its address in Terraform's state.
    pub address: String,
    /// The Kubernetes object.
    pub object: Json,
    /// Whether it is a Secret, or was computed from a sensitive value.
    pub is_sensitive: bool,
}

/// A resource or a module that gave no object.
#[derive(Debug)]
pub struct Skipped {
    /// Its address in Terraform's state.
    pub address: String,
    /// Why it was left out.
    pub reason: String,
}
