//! The documents that a chart has rendered.

use manifest::{Object, definition, items, secret};
use raw_module::Task;
use serde_json::Value;

const SOURCE: &str = "# Source: ";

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
}

/// The documents of a release's manifest.
pub fn split(manifest: &str) -> Vec<Document> {
    let mut texts = vec![String::new()];
    for line in manifest.split_inclusive('\n') {
        match texts.last_mut() {
            Some(text) if line.trim_end() != "---" => *text += line,
            _ => texts.push(String::new()),
        }
    }
    let parse = |text: &String| {
        Document::parse(text.lines().find_map(|line| line.strip_prefix(SOURCE)).unwrap_or_default(), text)
    };
    texts.iter().filter_map(parse).collect()
}

/// The objects among `documents`, with Lists opened. Each has `namespace` unless it names its own, and the values of the
/// Secrets are concealed.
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
            found.push(object);
        }
    }
    found
}
