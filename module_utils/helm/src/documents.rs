//! The YAML documents that a chart has rendered.

use manifest::definition::{Item, flatten, looks_like_list};
use manifest::{Object, secret};
use serde_json::Value;
use task::Task;

/// How the comment begins by which helm names the template of a document.
pub const SOURCE: &str = "# Source: ";

/// One document of a release's manifest, or one hook.
#[derive(Clone)]
pub struct Document {
    /// The template that rendered the document; empty if that is unknown.
    pub source: String,
    /// The object, or its text where helm has taken YAML that we cannot read.
    pub content: Value,
}

impl Document {
    /// Parses the `text` that the template `source` has rendered. `None` if it holds only comments.
    pub fn parse(source: &str, text: &str) -> Option<Self> {
        // Helm 3 trims the last line break of a hook, and Helm 4 does not.
        let text = format!("{}\n", text.trim_end());
        let content = match manifest::load_for_helm(source, text.as_bytes()) {
            Ok(loaded) => loaded.documents.into_iter().next()?,
            Err(_) => text.into(),
        };
        Some(Self { source: source.into(), content })
    }

    /// Parses a document that names its template in a `# Source:` comment.
    pub fn with_comment(text: &str) -> Option<Self> {
        let source = text.lines().find_map(|line| line.strip_prefix(SOURCE));
        Self::parse(source.unwrap_or_default(), text)
    }
}

/// The documents of a release's manifest.
pub fn split(manifest: &str) -> Vec<Document> {
    texts(manifest).into_iter().filter_map(Document::with_comment).collect()
}

/// The unparsed documents of a release's manifest.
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
    // Parsing is slow, and most files do not have the word at all.
    if !manifest.contains("Secret") {
        return false;
    }
    let documents = split(manifest);
    let has_unreadable = documents.iter().any(|document| !document.content.is_object());
    has_unreadable || objects(documents, "", task).iter().any(secret::is_secret)
}

/// The objects among `documents`, with Lists opened. Each gets `namespace` unless it names its own. `task` is told to
/// conceal the values of the Secrets, and to keep the kinds and names readable.
pub fn objects(documents: Vec<Document>, namespace: &str, task: &Task) -> Vec<Value> {
    let mut found = Vec::new();
    for document in documents {
        for mut object in objects_in(&document.content) {
            if object.namespace().is_empty() {
                object.set_meta("namespace", namespace);
            }
            for value in secret::values(&object) {
                task.conceal(&value);
            }
            for name in [object.kind(), object.namespace(), object.name()] {
                task.keep_readable(name);
            }
            found.push(object);
        }
    }
    found
}

/// Whether `object` is a hook, which is no part of a release's manifest.
pub fn is_hook(object: &Value) -> bool {
    object["metadata"]["annotations"]["helm.sh/hook"].is_string()
}

/// The object in `document`, or the items of a List, each with its own `kind` and `apiVersion`.
pub fn objects_in(document: &Value) -> impl Iterator<Item = Value> {
    flatten(document, looks_like_list).into_iter().filter_map(Item::to_object)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_of_a_secret_list_is_a_secret_without_saying_so() {
        let manifest = "apiVersion: v1\nkind: SecretList\nitems:\n- {metadata: {name: db}, stringData: {a: walnut}}\n";
        let task = Task::default();
        let found = objects(split(manifest), "shop", &task);
        assert_eq!(found.len(), 1);
        assert_eq!(found[0].id().to_string(), "Secret shop/db");
        assert_eq!(task.redact("walnut"), task::MASK);
        assert!(may_hold_secret(manifest, &task));
    }
}
