//! The files that `ansible-doc` reads.

use std::fs;
use std::path::Path;

use anyhow::Result;
use raw_module::Module;
use raw_module::docs::{self, Fragment};
use raw_module::schema::of_options;

use super::File;
use crate::k8s::keyed::KeyOptions;
use crate::options::connection::Connection;
use crate::options::helm_connection::HelmConnection;
use crate::options::helm_values::ValueOptions;
use crate::options::source::SourceOptions;
use crate::options::wait::WaitOptions;

const AUTHOR: &str = "The ferrokube project (!UNKNOWN)";

/// A file for each group of shared options, and one for each module, with its notes from beneath `root`.
pub fn files(modules: &[Module], root: &Path) -> Result<Vec<File>> {
    let groups = [
        ("connection", of_options::<Connection>()),
        ("helm_connection", of_options::<HelmConnection>()),
        ("helm_values", of_options::<ValueOptions>()),
        ("keys", of_options::<KeyOptions>()),
        ("source", of_options::<SourceOptions>()),
        ("wait", of_options::<WaitOptions>()),
    ];
    let mut files = Vec::new();
    let mut fragments = Vec::new();
    for (name, options) in groups {
        let fragment = Fragment { name: format!("ferrokube.core.{name}"), options };
        files.push(File::new(format!("plugins/doc_fragments/{name}.py"), fragment.render()));
        fragments.push(fragment);
    }
    for module in modules {
        let notes = root.join(format!("modules/src/notes/{}.md", module.name));
        let notes = if notes.exists() { fs::read_to_string(notes)? } else { String::new() };
        let text = docs::render(module, &notes, AUTHOR, &fragments);
        files.push(File::new(format!("plugins/modules/{}.py", module.name), text));
    }
    Ok(files)
}
