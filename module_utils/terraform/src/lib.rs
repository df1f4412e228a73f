//! Evaluates a Terraform configuration into the objects that its Kubernetes provider would create.
//! Touches no cluster and no network.

mod config;
pub mod document;
mod error;
mod eval;
mod files;
mod functions;
mod mapping;
mod number;
mod syntax;
mod types;
mod value;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value as Json};

use crate::config::Config;
pub use crate::error::Error;
use crate::error::Place;
use crate::eval::Evaluator;
use crate::files::Files;

/// Parsing and walking a value recurse to a bounded depth, for which this leaves room.
const STACK_MARGIN: usize = 4 << 20;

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

/// Converts the configuration in a folder, or in one file.
pub fn convert(path: &Path, inputs: &Inputs) -> Result<Conversion, Error> {
    let at = Place::whole(&path.to_string_lossy());
    if path.metadata().map_err(|error| at.error(error))?.is_dir() {
        return run(&Files::Disk(path.into()), None, inputs);
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    run(&Files::Disk(folder.into()), Some(&path.file_name().unwrap_or_default().to_string_lossy()), inputs)
}

/// Converts `text` as the one file there is, so that nothing is read from disk. A `name` that ends in `.tf.json`
/// selects the JSON syntax.
pub fn convert_text(name: &str, text: &str, inputs: &Inputs) -> Result<Conversion, Error> {
    run(&Files::Text { name, text }, Some(name), inputs)
}

fn run(files: &Files, only_file: Option<&str>, inputs: &Inputs) -> Result<Conversion, Error> {
    with_stack(|| {
        let config = only_file.map_or_else(|| Config::of_folder(files, "."), |name| Config::of_file(files, name))?;
        Evaluator::new(files, inputs, config)?.convert()
    })
}

fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_MARGIN, 8 * STACK_MARGIN, work)
}
