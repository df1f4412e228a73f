//! Evaluates a Terraform configuration into the objects and the Helm releases that it would create.
//! Touches no cluster and no network.
//!
//! `syntax` parses the files, `config` gathers a module's declarations, and `eval` evaluates them. `mapping` has the
//! providers' rules, by which a resource becomes an object or a release.

mod config;
mod conversion;
pub mod document;
mod error;
mod eval;
mod files;
mod functions;
mod installed;
mod mapping;
mod number;
mod path_text;
mod stack;
mod state;
mod syntax;
mod types;
mod value;

use std::path::Path;

use crate::config::Config;
pub use crate::conversion::{Conversion, Inputs, Release, Resource, Skipped};
pub use crate::error::Error;
use crate::error::Location;
use crate::eval::Evaluator;
use crate::files::Files;
use crate::stack::with_stack;

/// Converts the configuration in a folder, or in one file.
pub fn convert(path: &Path, inputs: &Inputs) -> Result<Conversion, Error> {
    let at = Location::without_line(&path.to_string_lossy());
    let carried = &inputs.carried_files;
    if path.metadata().map_err(|error| at.error(error))?.is_dir() {
        return run(&Files::Disk { root: path.into(), carried }, None, inputs);
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    run(&Files::Disk { root: folder.into(), carried }, Some(&name), inputs)
}

/// Converts `text` as the one file there is, so that nothing is read from disk. A `name` that ends in `.tf.json`
/// selects the JSON syntax.
pub fn convert_text(name: &str, text: &str, inputs: &Inputs) -> Result<Conversion, Error> {
    run(&Files::Text { name, text }, Some(name), inputs)
}

fn run(files: &Files, only_file: Option<&str>, inputs: &Inputs) -> Result<Conversion, Error> {
    with_stack(|| {
        let config = match only_file {
            Some(name) => Config::of_file(files, name)?,
            None => Config::of_folder(files, ".")?,
        };
        Evaluator::new(files, inputs, config)?.convert()
    })
}
