//! Keeps the generated files current. `make docs` runs this with `UPDATE_DOCS` set, to rewrite them.

use std::fs;
use std::path::{Path, PathBuf};

use modules::generated::{self, File};

/// Each of these folders has one file for each module, and beside them only the ones that are named here.
const GENERATED_FOLDERS: [(&str, &[&str]); 4] = [
    ("modules/src/bin", &["ferrokube.rs"]),
    ("plugins/action", &["k8s.py", "__pycache__"]),
    ("plugins/doc_fragments", &["__pycache__"]),
    ("plugins/modules", &["__pycache__"]),
];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

#[test]
fn generated_files_are_current_and_none_is_left_over() -> anyhow::Result<()> {
    let files = generated::files(&modules::all(), &root())?;
    for File { path, text } in &files {
        let is_current = fs::read_to_string(root().join(path)).is_ok_and(|found| found == *text);
        // A source file that is rewritten with the same text would still be compiled again.
        if !is_current {
            assert!(std::env::var_os("UPDATE_DOCS").is_some(), "{path} is stale; run `make docs`");
            fs::write(root().join(path), text)?;
        }
    }
    for (folder, not_generated) in GENERATED_FOLDERS {
        for entry in fs::read_dir(root().join(folder))? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            let path = format!("{folder}/{name}");
            let is_expected = not_generated.contains(&name.as_str()) || files.iter().any(|file| file.path == path);
            assert!(is_expected, "{path} belongs to no module; delete it");
        }
    }
    Ok(())
}
