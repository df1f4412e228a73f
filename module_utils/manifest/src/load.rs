//! Reads a manifest whole, or refuses it whole.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::decode::decode;
use crate::{json, yaml};

/// The size of the largest manifest.
pub const MAX_BYTES: usize = 64 << 20;
/// Below the JSON parser's 128, since the server wraps an object in a few more levels.
pub(crate) const MAX_DEPTH: usize = 120;
const MAX_DOCUMENTS: usize = 100_000;
const MAX_MEMORY: usize = 320 << 20;
const MAX_WARNINGS: usize = 20;

/// The contents of a manifest.
#[derive(Debug, Default)]
pub struct Loaded {
    /// Its documents, without the empty ones.
    pub documents: Vec<Value>,
    /// What its author should know.
    pub warnings: Vec<String>,
}

impl Loaded {
    pub(crate) fn add(&mut self, document: Value) -> Result<()> {
        if !document.is_null() {
            ensure!(self.documents.len() < MAX_DOCUMENTS, "it has more than {MAX_DOCUMENTS} documents");
            self.documents.push(document);
        }
        Ok(())
    }

    pub(crate) fn repeated_key(&mut self, key: &str, top_level: bool, line: Option<usize>) -> Result<()> {
        if top_level && matches!(key, "apiVersion" | "kind") {
            bail!("{key} is repeated, so an object would be lost; is a --- missing before it?");
        }
        if self.warnings.len() < MAX_WARNINGS {
            let place = line.map(|line| format!("line {line}: ")).unwrap_or_default();
            self.warnings.push(format!("{place}the key {key} is repeated; the last one is used"));
        }
        Ok(())
    }
}

/// An estimate of the memory that parsed values take, which can be a hundred times their text.
#[derive(Default)]
pub(crate) struct Budget(usize);

impl Budget {
    /// A map's first node has room for eleven entries.
    pub(crate) const COLLECTION: usize = 640;

    pub(crate) fn scalar(length: usize) -> usize {
        80 + length
    }

    pub(crate) fn spent(&self) -> usize {
        self.0
    }

    pub(crate) fn spend(&mut self, bytes: usize) -> Result<()> {
        self.0 += bytes;
        ensure!(self.0 <= MAX_MEMORY, "its values need more than {} MB of memory; split it", MAX_MEMORY >> 20);
        Ok(())
    }
}

/// The bytes of a file, which may be no larger than a manifest.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let file = std::fs::File::open(path)?;
        let mut bytes = Vec::new();
        // The size is checked again after reading, because a device or a pipe reports none.
        if file.metadata()?.len() <= MAX_BYTES as u64
            && file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)? <= MAX_BYTES
        {
            return Ok(bytes);
        }
        bail!("it is larger than {} MB", MAX_BYTES >> 20)
    };
    read().with_context(|| format!("Cannot read {}", path.display()))
}

/// Parses YAML or a JSON stream. Errors and warnings begin with `origin`, and quote no value.
pub fn load(origin: &str, bytes: &[u8]) -> Result<Loaded> {
    let mut loaded = parse(bytes).with_context(|| origin.to_owned())?;
    loaded.warnings.iter_mut().for_each(|warning| *warning = format!("{origin}: {warning}"));
    Ok(loaded)
}

fn parse(bytes: &[u8]) -> Result<Loaded> {
    ensure!(bytes.len() <= MAX_BYTES, "it is larger than {} MB", MAX_BYTES >> 20);
    let text = decode(bytes)?;
    if let Some(at) = text.find('\0') {
        bail!("line {}: it holds a NUL byte, so it is not text", 1 + text[..at].matches('\n').count());
    }
    // Files that were joined keep a byte-order mark at the start of each.
    let text = if text.contains("\n\u{FEFF}") { text.replace("\n\u{FEFF}", "\n").into() } else { text };
    json::parse(&text).unwrap_or_else(|| yaml::parse(&text))
}

/// `value` as YAML that reads back the same here, in kubectl and in Ansible.
pub fn to_yaml(value: &Value) -> String {
    let options = serde_saphyr::ser_options! { min_fold_chars: usize::MAX, folded_wrap_chars: usize::MAX };
    // JSON is YAML too.
    serde_saphyr::to_string_with_options(value, options).unwrap_or_else(|_| format!("{value:#}\n"))
}
