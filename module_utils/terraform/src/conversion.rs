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
    /// The environment variables, of which `TF_VAR_*`, `TF_WORKSPACE`, `TF_DATA_DIR` and `HELM_NAMESPACE` are read.
    pub environment: BTreeMap<String, String>,
    /// Values that only an apply would give, by reference, such as `random_password.db.result`.
    pub values: Map<String, Json>,
    /// A state, for what `values` and the configuration leave open.
    pub state_file: Option<PathBuf>,
    /// The provider configuration whose objects are wanted.
    pub provider: Option<String>,
    /// Whether a `helm_release` is skipped like a resource of another provider.
    pub skips_releases: bool,
    /// The module calls that are not read, by their addresses without instance keys.
    pub skipped_modules: Vec<String>,
    /// The decrypted contents of vaulted files, by path. Reading any other vaulted file fails.
    pub carried_files: BTreeMap<String, Vec<u8>>,
}

impl Inputs {
    /// An environment variable, unless it is empty.
    pub(crate) fn environment_variable(&self, name: &str) -> Option<&str> {
        self.environment.get(name).map(String::as_str).filter(|text| !text.is_empty())
    }

    /// Where `init` keeps what it installs, from the root module's folder.
    pub(crate) fn data_folder(&self) -> &str {
        self.environment_variable("TF_DATA_DIR").unwrap_or(".terraform")
    }
}

/// The objects and the Helm releases that a configuration would create.
#[derive(Debug, Default)]
pub struct Conversion {
    /// The Kubernetes objects, each after those that it depends on.
    pub resources: Vec<Resource>,
    /// The Helm releases, each after those that it depends on.
    pub releases: Vec<Release>,
    /// The addresses of all that was converted, in Terraform's state.
    pub addresses: Vec<String>,
    /// The resources and modules that gave no object or release.
    pub skipped: Vec<Skipped>,
    /// What a user should know before applying the objects.
    pub warnings: Vec<String>,
}

/// One instance of a resource.
#[derive(Debug)]
pub struct Resource {
    /// The instance's address in Terraform's state.
    pub address: String,
    /// The Kubernetes object.
    pub object: Json,
    /// Whether the object is a Secret, or was computed from a sensitive value.
    pub is_sensitive: bool,
}

/// The arguments of the module `helm` for one instance of a `helm_release`.
pub type Release = Map<String, Json>;

/// A resource or a module that gave no object.
#[derive(Debug)]
pub struct Skipped {
    /// The address in Terraform's state.
    pub address: String,
    /// Why the resource or the module was left out.
    pub reason: String,
}
