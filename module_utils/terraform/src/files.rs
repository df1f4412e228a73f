//! The files that a configuration may read: those on disk, or a single text and nothing else.

use std::path::PathBuf;

use crate::path_text::{clean, expand_home};

const MOST_ENTRIES: usize = 100_000;

pub(crate) enum Files<'a> {
    /// Paths start from the root module's folder, as when Terraform is run there.
    Disk(PathBuf),
    Text {
        name: &'a str,
        text: &'a str,
    },
}

impl Files<'_> {
    /// Where `path` is, for reading it and for messages.
    pub fn locate(&self, path: &str) -> PathBuf {
        match self {
            Self::Disk(root) => root.join(expand_home(path)).components().collect(),
            Self::Text { .. } => clean(path).into(),
        }
    }

    pub fn shown(&self, path: &str) -> String {
        clean(&self.locate(path).to_string_lossy())
    }

    pub fn absolute(&self, path: &str) -> String {
        let located = self.locate(path);
        clean(&std::path::absolute(&located).unwrap_or(located).to_string_lossy())
    }

    pub fn is_file(&self, path: &str) -> bool {
        match self {
            Self::Disk(_) => self.locate(path).is_file(),
            Self::Text { name, .. } => clean(path) == *name,
        }
    }

    pub fn is_folder(&self, path: &str) -> bool {
        matches!(self, Self::Text { .. }) || self.locate(path).is_dir()
    }

    /// The error leaves out the path, which may have been computed from a secret.
    pub fn read(&self, path: &str) -> Result<Vec<u8>, String> {
        // A pipe or a device could block for ever.
        if !self.is_file(path) {
            return Err("there is no such file".into());
        }
        match self {
            Self::Disk(_) => manifest::read_file(&self.locate(path)).map_err(|error| error.root_cause().to_string()),
            Self::Text { text, .. } => Ok(text.as_bytes().into()),
        }
    }

    pub fn read_text(&self, path: &str) -> Result<String, String> {
        String::from_utf8(self.read(path)?).map_err(|_| "the file is not UTF-8 text".into())
    }

    /// The files up to `depth` levels below `folder`, sorted, by their paths from there.
    pub fn list(&self, folder: &str, depth: usize) -> Result<Vec<String>, String> {
        if let Self::Text { name, .. } = self {
            return Ok(if clean(folder) == "." { vec![(*name).into()] } else { Vec::new() });
        }
        let (root, mut found, mut seen) = (self.locate(folder), Vec::new(), 0);
        let mut pending = vec![(PathBuf::new(), depth)];
        while let Some((below, depth)) = pending.pop() {
            for entry in std::fs::read_dir(root.join(&below)).map_err(|error| error.to_string())? {
                let entry = entry.map_err(|error| error.to_string())?;
                let relative = below.join(entry.file_name());
                seen += 1;
                if seen > MOST_ENTRIES {
                    return Err(format!("the folder holds more than {MOST_ENTRIES} entries"));
                }
                if entry.path().is_file() {
                    found.push(relative.to_string_lossy().into_owned());
                } else if depth > 1 && entry.path().is_dir() {
                    pending.push((relative, depth - 1));
                }
            }
        }
        found.sort();
        Ok(found)
    }
}
