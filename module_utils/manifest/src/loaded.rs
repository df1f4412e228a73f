//! What the YAML and the JSON reader both build, and the limits that both keep to.

use anyhow::{Result, bail, ensure};
use serde_json::Value;

/// The size of the largest manifest.
pub const MAX_BYTES: usize = 64 << 20;
/// The deepest nesting. It is below the JSON parser's 128, since the server wraps an object in a few more levels.
pub(crate) const MAX_DEPTH: usize = 120;
const MAX_DOCUMENTS: usize = 100_000;
const MAX_MEMORY: usize = 320 << 20;

/// The contents of a manifest.
#[derive(Debug, Default)]
pub struct Loaded {
    /// The documents, without the empty ones.
    pub documents: Vec<Value>,
    /// Whether the first document is empty. Helm 3 reads no further.
    pub begins_empty: bool,
    /// Whether helm's parser, which is one of YAML 1.1, may split the text otherwise.
    pub is_ambiguous: bool,
    /// The first place at which the documents lack something that the text says, and why.
    pub(crate) loss: Option<String>,
}

impl Loaded {
    /// Fails if the documents lack something that the text says. Call it for a text that the user can mend.
    pub fn refuse_loss(&self) -> Result<()> {
        match &self.loss {
            Some(loss) => bail!("{loss}"),
            None => Ok(()),
        }
    }

    pub(crate) fn add(&mut self, document: Value) -> Result<()> {
        if document.is_null() {
            self.begins_empty |= self.documents.is_empty();
            return Ok(());
        }
        ensure!(self.documents.len() < MAX_DOCUMENTS, "it has more than {MAX_DOCUMENTS} documents");
        self.documents.push(document);
        Ok(())
    }

    /// Notes that `key` is given again with another value, which takes the place of the first.
    pub(crate) fn note_repeated_key(&mut self, key: &str, line: Option<usize>) {
        self.note_loss(
            line,
            &format!("the key {key} is repeated with another value, so the first would be lost; keep one"),
        );
    }

    /// Notes a loss, unless an earlier one is known.
    pub(crate) fn note_loss(&mut self, line: Option<usize>, cause: &str) {
        if self.loss.is_none() {
            let place = line.map(|line| format!("line {line}: ")).unwrap_or_default();
            self.loss = Some(format!("{place}{cause}"));
        }
    }
}

/// Fails if `key`, which an object has twice at its top level, shows that two objects have run into each other.
pub(crate) fn check_repeated_in_object(key: &str) -> Result<()> {
    ensure!(
        !matches!(key, "apiVersion" | "kind"),
        "{key} is repeated, so an object would be lost; is a --- missing before it?"
    );
    Ok(())
}

/// An estimate of the memory that parsed values take, which can be a hundred times their text.
#[derive(Default)]
pub(crate) struct Budget(usize);

impl Budget {
    /// The bytes of a list or a mapping. A `BTreeMap` allocates room for eleven entries at once.
    pub(crate) const COLLECTION: usize = 640;

    /// The bytes of a scalar whose text has this length.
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
