//! What a diff of the YAML file may show.

use std::collections::HashSet;

use manifest::Object;
use serde_json::Value as Json;

use super::file::{SENSITIVE_MARK, render};
use crate::conversion::Resource;

/// The old file and the new one, without the content of any document that is sensitive in either.
pub fn for_diff(before: &str, resources: &[Resource]) -> (String, String) {
    let after = render(resources);
    let old = documents(before);
    let new = documents(&after);
    // A resource may have changed its address or its object's name, so either one pairs the old with the new.
    let mut hidden = HashSet::new();
    for document in old.iter().chain(&new) {
        if document.is_sensitive {
            hidden.insert(document.heading);
            hidden.insert(document.object_id.as_str());
        }
    }
    let unchanged: HashSet<_> = old.iter().map(|document| document.text).collect();
    let show = |document: &Document| {
        if !hidden.contains(document.heading) && !hidden.contains(document.object_id.as_str()) {
            return document.text.to_owned();
        }
        let note = if unchanged.contains(document.text) { "hidden" } else { "hidden, changed" };
        format!("---\n{}\n# ({note})\n", document.heading)
    };
    (old.iter().map(show).collect(), new.iter().map(show).collect())
}

/// One YAML document of the file.
struct Document<'a> {
    text: &'a str,
    /// The comment that gives the resource's address.
    heading: &'a str,
    object_id: String,
    is_sensitive: bool,
}

fn documents(file: &str) -> Vec<Document<'_>> {
    let mut texts = Vec::new();
    let mut start = 0;
    for (line_feed, _) in file.match_indices("\n---\n") {
        texts.push(&file[start..=line_feed]);
        start = line_feed + 1;
    }
    texts.push(&file[start..]);
    texts.into_iter().filter(|text| !text.is_empty()).map(Document::new).collect()
}

impl<'a> Document<'a> {
    fn new(text: &'a str) -> Self {
        let is_address = |line: &&str| line.starts_with("# kubernetes_") || line.starts_with("# module.");
        // The first line is `---`, and `render` puts the address on the second.
        let heading = text.lines().nth(1).filter(is_address);
        let loaded = manifest::load("", text.as_bytes()).map(|loaded| loaded.documents).unwrap_or_default();
        let object = loaded.first().unwrap_or(&Json::Null);
        // Nothing is known about a document that something else wrote.
        let is_sensitive =
            heading.is_none() || manifest::secret::is_secret(object) || text.lines().any(|line| line == SENSITIVE_MARK);
        Self {
            text,
            heading: heading.unwrap_or("# Not from Terraform"),
            object_id: object.id().to_string(),
            is_sensitive,
        }
    }
}
