//! What a task will read first for each of its definitions, so that those reads can be sent together.

use cluster::{FirstRead, Selectors};
use manifest::Object;
use manifest::definition::{Defaults, Definitions, Item};

/// The list request that a definition without a name stands for.
pub struct Listing<'a> {
    /// The label and field selectors of the request.
    pub selectors: Selectors,
    /// The namespace to list where the definition names none; empty for all.
    pub namespace: &'a str,
}

/// The read of each defined object. A definition without a name gives the `listing` of its kind, if there is to be one.
pub fn first_reads<'a>(definitions: &'a Definitions, listing: Option<&Listing<'a>>) -> Vec<FirstRead<'a>> {
    definitions.items().filter_map(|item| first_read(item, &definitions.defaults, listing)).collect()
}

fn first_read<'a>(item: Item<'a>, defaults: &'a Defaults, listing: Option<&Listing<'a>>) -> Option<FirstRead<'a>> {
    let mut read = FirstRead {
        api_version: or_default(item.api_version, Some(&defaults.api_version)),
        kind: or_default(item.kind, defaults.kind.as_deref()),
        namespace: or_default(item.object.namespace(), defaults.namespace.as_deref()),
        name: or_default(item.object.name(), defaults.name.as_deref()),
        ..FirstRead::default()
    };
    if read.kind.is_empty() {
        return None;
    }
    if read.name.is_empty() {
        let listing = listing?;
        read.namespace = or_default(read.namespace, Some(listing.namespace));
        read.selectors = listing.selectors.clone();
    }
    Some(read)
}

fn or_default<'a>(own: &'a str, default: Option<&'a str>) -> &'a str {
    if own.is_empty() { default.unwrap_or_default() } else { own }
}

#[cfg(test)]
mod tests {
    use manifest::definition::Definition;
    use serde_json::json;

    use super::*;

    #[test]
    fn the_items_of_a_typed_list_are_read_early() {
        let object = json!({"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"metadata": {"name": "a"}}]});
        let defaults = Defaults { namespace: Some("shop".into()), ..Defaults::default() };
        let definitions = Definitions { each: vec![Definition { place: "test".into(), object }], defaults };
        let reads = first_reads(&definitions, None);
        let named: Vec<_> = reads.iter().map(|read| [read.api_version, read.kind, read.namespace, read.name]).collect();
        assert_eq!(named, [["v1", "ConfigMap", "shop", "a"]]);
    }
}
