//! Writes the objects as one YAML file.

use manifest::{Object, to_yaml};
use serde_json::json;

use crate::conversion::Resource;

/// The comment that lets a later diff hide a document that is sensitive only in the older file.
pub(super) const SENSITIVE_MARK: &str = "# Holds sensitive values.";
/// The fields that come first, as in a manifest written by hand. The others follow in sorted order.
const LEADING_FIELDS: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// One document for each resource, headed by its address.
pub fn render(resources: &[Resource]) -> String {
    resources.iter().map(document).collect()
}

fn document(resource: &Resource) -> String {
    // YAML 1.1 takes these characters for line breaks, which would end the comment.
    let mut text = format!("---\n# {}\n", resource.address.replace(['\u{85}', '\u{2028}', '\u{2029}'], " "));
    if resource.is_sensitive {
        text += &format!("{SENSITIVE_MARK}\n");
    }
    let mut rest = resource.object.clone();
    for field in LEADING_FIELDS {
        text += &to_yaml(&json!({field: rest.remove_at(&[field])}));
    }
    if rest != json!({}) {
        text += &to_yaml(&rest);
    }
    text
}
