//! What a diff of the YAML file may show.

use std::collections::HashSet;

use manifest::Object;
use serde_json::Value as Json;

use super::file::{SENSITIVE_MARK, render};
use crate::conversion::Resource;

/// The old file and the new one, without the content of any document that is sensitive in either.
pub fn for_diff(before: &str, resources: &[Resource]) -> (String, String) {
    let after = render(resources);
    let (old, new) = (documents(before), documents(&after));
    // A resource may have changed its address or its object's name, so either one pairs the old with the new.
    let hidden: HashSet<_> = old
        .iter()
        .chain(&new)
        .filter(|it| it.is_sensitive)
        .flat_map(|it| [it.heading, it.object_id.as_str()])
        .collect();
    let unchanged: HashSet<_> = old.iter().map(|it| it.text).collect();
    let show = |it: &Document| {
        let is_hidden = it.is_sensitive || hidden.contains(it.heading) || hidden.contains(&*it.object_id);
        if !is_hidden {
            return it.text.to_owned();
        }
        let remark = if unchanged.contains(it.text) { "hidden" } else { "hidden, changed" };
        format!("---\n{}\n# ({remark})\n", it.heading)
    };
    (old.iter().map(show).collect(), new.iter().map(show).collect())
}

struct Document<'a> {
    text: &'a str,
    heading: &'a str,
    object_id: String,
    is_sensitive: bool,
}

fn documents(file: &str) -> Vec<Document<'_>> {
    let starts = file.match_indices("\n---\n").map(|(at, _)| at + 1);
    let bounds: Vec<_> = std::iter::once(0).chain(starts).chain([file.len()]).collect();
    bounds.windows(2).map(|pair| &file[pair[0]..pair[1]]).filter(|text| !text.is_empty()).map(Document::new).collect()
}

impl<'a> Document<'a> {
    fn new(text: &'a str) -> Self {
        let is_address = |line: &&str| line.starts_with("# kubernetes_") || line.starts_with("# module.");
        let heading = text.lines().nth(1).filter(is_address);
        let loaded = manifest::load("", text.as_bytes()).map(|it| it.documents).unwrap_or_default();
        let object = loaded.first().unwrap_or(&Json::Null);
        // Nothing is known about a document that something else wrote.
        let is_sensitive =
            heading.is_none() || manifest::secret::is_secret(object) || text.lines().any(|it| it == SENSITIVE_MARK);
        Self {
            text,
            heading: heading.unwrap_or("# Not from Terraform"),
            object_id: object.id().to_string(),
            is_sensitive,
        }
    }
}
