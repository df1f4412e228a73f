//! The documents that a chart has rendered.

use manifest::{Object, definition, items, secret};
use serde_json::Value;
use task::Task;

/// How the comment begins by which helm names the template of a document.
pub const SOURCE: &str = "# Source: ";

pub struct Document {
    /// The template that it came from.
    pub source: String,
    /// An object; or its text, where helm took what we cannot read.
    pub content: Value,
}

impl Document {
    /// `None` for one that holds only comments.
    pub fn parse(source: &str, text: &str) -> Option<Self> {
        // Helm 3 trims the last line break of a hook, and Helm 4 does not.
        let text = format!("{}\n", text.trim_end());
        let content = match manifest::load_for_helm(source, text.as_bytes()) {
            Ok(loaded) => loaded.documents.into_iter().next()?,
            Err(_) => text.into(),
        };
        Some(Self { source: source.into(), content })
    }

    /// The same for a text that names its template in a comment.
    pub fn with_comment(text: &str) -> Option<Self> {
        Self::parse(text.lines().find_map(|line| line.strip_prefix(SOURCE)).unwrap_or_default(), text)
    }
}

/// The documents of a release's manifest.
pub fn split(manifest: &str) -> Vec<Document> {
    texts(manifest).into_iter().filter_map(Document::with_comment).collect()
}

/// The same as text.
pub fn texts(manifest: &str) -> Vec<&str> {
    let mut texts = Vec::new();
    let mut start = 0;
    let mut end = 0;
    for line in manifest.split_inclusive('\n') {
        if line.starts_with("---") && line.trim_end() == "---" {
            texts.push(&manifest[start..end]);
            start = end + line.len();
        }
        end += line.len();
    }
    texts.push(&manifest[start..]);
    texts
}

/// Whether `manifest` has a Secret, or a document that cannot be read and so might be one.
pub fn may_hold_secret(manifest: &str, task: &Task) -> bool {
    // Most files are spared the parsing.
    if !manifest.contains("Secret") {
        return false;
    }
    let documents = split(manifest);
    documents.iter().any(|document| !document.content.is_object() || document.content.kind() == "SecretList")
        || objects(documents, "", task).iter().any(secret::is_secret)
}

/// The objects among `documents`, with Lists opened. Each has `namespace` unless it names its own, the values of the
/// Secrets are concealed, and the kinds and names are kept readable.
pub fn objects(documents: Vec<Document>, namespace: &str, task: &Task) -> Vec<Value> {
    let mut pending: Vec<_> = documents.into_iter().rev().map(|document| document.content).collect();
    let mut found = Vec::new();
    while let Some(mut object) = pending.pop() {
        if definition::looks_like_list(&object) {
            pending.extend(items(&object["items"]).iter().rev().cloned());
        } else if object.is_object() {
            if object.namespace().is_empty() {
                object.set_meta("namespace", namespace);
            }
            secret::values(&object).iter().for_each(|value| task.conceal(value));
            [object.kind(), object.namespace(), object.name()].into_iter().for_each(|name| task.keep_readable(name));
            found.push(object);
        }
    }
    found
}
