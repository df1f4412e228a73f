//! What a task will read first for each of its definitions.

use cluster::{FirstRead, Selectors};
use manifest::definition::{Defaults, Definitions};
use manifest::{Object, items};
use serde_json::Value;

/// What a definition without a name stands for.
pub struct Listing<'a> {
    /// What its objects match.
    pub selectors: Selectors,
    /// Where they are if it names no namespace; empty for all.
    pub namespace: &'a str,
}

/// Each one's object, or without a name the `listing` of its kind, if there is to be one.
pub fn first_reads<'a>(definitions: &'a Definitions, listing: Option<&Listing<'a>>) -> Vec<FirstRead<'a>> {
    let objects = definitions.each.iter().map(|definition| &definition.object);
    let members = objects.flat_map(|object| match object.kind() {
        "List" => items(&object["items"]),
        _ => std::slice::from_ref(object),
    });
    members.filter_map(|object| first_read(object, &definitions.defaults, listing)).collect()
}

fn first_read<'a>(object: &'a Value, defaults: &'a Defaults, listing: Option<&Listing<'a>>) -> Option<FirstRead<'a>> {
    let or = |own: &'a str, default: Option<&'a str>| if own.is_empty() { default.unwrap_or_default() } else { own };
    let read = FirstRead {
        api_version: or(object.api_version(), Some(&defaults.api_version)),
        kind: or(object.kind(), defaults.kind.as_deref()),
        namespace: or(object.namespace(), defaults.namespace.as_deref()),
        name: or(object.name(), defaults.name.as_deref()),
        ..FirstRead::default()
    };
    match (read.kind, read.name) {
        ("", _) => None,
        (_, "") => listing.map(|listing| FirstRead {
            namespace: or(read.namespace, Some(listing.namespace)),
            selectors: listing.selectors.clone(),
            ..read
        }),
        _ => Some(read),
    }
}
