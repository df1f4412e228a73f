//! The files that `make docs` writes, so that a module is declared by one line and its `Args` alone.

mod ansible_doc;
mod glue;
mod readme;

use std::path::Path;

use raw_module::Module;

/// A generated file.
pub struct File {
    /// The file's path within the collection.
    pub path: String,
    /// The file's whole text.
    pub text: String,
}

impl File {
    fn new(path: impl Into<String>, text: String) -> Self {
        Self { path: path.into(), text }
    }
}

/// Every generated file of the collection in `root`. Of the README only the table of modules is generated.
pub fn files(modules: &[Module], root: &Path) -> anyhow::Result<Vec<File>> {
    let readme = std::fs::read_to_string(root.join("README.md"))?;
    let mut files = ansible_doc::files(modules, root)?;
    files.extend(modules.iter().map(glue::binary));
    files.extend(modules.iter().filter_map(glue::action_plugin));
    files.push(glue::runtime(modules));
    files.push(glue::module_table(modules));
    files.push(glue::rustfmt_index(modules));
    files.push(File::new("README.md", readme::with_table(&readme, modules)?));
    Ok(files)
}
