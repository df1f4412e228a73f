//! The lists that the provider holds as sets. It sends them in the order of their checksums, and the server takes
//! another order for a change: it restarts Pods, or refuses a StatefulSet.

use manifest::items;
use serde_json::Value as Json;

/// How the provider spells a member before it takes the checksum.
#[derive(Clone, Copy)]
pub(crate) enum HashInput {
    /// The value alone.
    Bare,
    /// The value, and a semicolon after it.
    Terminated,
    /// A block with these members.
    Block(&'static [HashedMember]),
}

/// A member of a block that is in a set.
pub(crate) struct HashedMember {
    /// The provider's name for the member.
    attribute: &'static str,
    /// The API's name for the member.
    field: &'static str,
    /// What is hashed if the member is not set.
    unset: &'static str,
}

impl HashedMember {
    /// A string that the provider and the API both call `name`.
    pub const fn same(name: &'static str) -> Self {
        Self { attribute: name, field: name, unset: "" }
    }
}

const OBJECT_REFERENCE: &[HashedMember] = &[HashedMember::same("name")];
const ENDPOINT_ADDRESS: &[HashedMember] = &[
    HashedMember::same("hostname"),
    HashedMember::same("ip"),
    HashedMember { attribute: "node_name", field: "nodeName", unset: "" },
];
const ENDPOINT_PORT: &[HashedMember] = &[
    HashedMember::same("name"),
    HashedMember::same("port"),
    HashedMember { attribute: "protocol", field: "protocol", unset: "TCP" },
];
const ENDPOINT_SUBSET: &[HashedMember] = &[
    HashedMember { attribute: "address", field: "addresses", unset: "{}" },
    HashedMember { attribute: "not_ready_address", field: "notReadyAddresses", unset: "{}" },
    HashedMember { attribute: "port", field: "ports", unset: "{}" },
];

/// How the members of `field` are hashed, if the provider holds it as a set in an object of this `kind`.
pub(crate) fn hash_input(kind: &str, api_type: &str, field: &str) -> Option<HashInput> {
    Some(match (api_type, field) {
        ("PolicyRule", "apiGroups" | "resources" | "resourceNames" | "verbs") if kind == "Role" => HashInput::Bare,
        (_, "accessModes" | "monitors" | "targetWWNs" | "usages" | "scopes")
        | ("LabelSelectorRequirement" | "NodeSelectorRequirement", "values")
            if kind != "ValidatingAdmissionPolicy" =>
        {
            HashInput::Bare
        }
        ("PodAffinityTerm", "namespaces") | (_, "mountOptions") => HashInput::Bare,
        ("ScopedResourceSelectorRequirement" | "TopologySelectorLabelRequirement", "values")
        | ("TopologySpreadConstraint", "matchLabelKeys")
        | (_, "externalIPs" | "loadBalancerSourceRanges" | "supplementalGroups") => HashInput::Terminated,
        ("ServiceAccount", "secrets" | "imagePullSecrets") => HashInput::Block(OBJECT_REFERENCE),
        ("EndpointSubset", "addresses" | "notReadyAddresses") => HashInput::Block(ENDPOINT_ADDRESS),
        ("EndpointSubset", "ports") => HashInput::Block(ENDPOINT_PORT),
        ("Endpoints", "subsets") => HashInput::Block(ENDPOINT_SUBSET),
        _ => return None,
    })
}

/// Puts `members` in the provider's order, and removes those that repeat.
pub(crate) fn sort_by_checksum(members: &mut Vec<Json>, input: HashInput) {
    members.sort_by_cached_key(|member| {
        let text = hashed_text(member, input);
        let mut checksum = flate2::Crc::new();
        checksum.update(text.as_bytes());
        // The provider compares the CRC-32 sums as decimal strings, so 10 comes before 9.
        (checksum.sum().to_string(), text)
    });
    members.dedup();
}

fn hashed_text(member: &Json, input: HashInput) -> String {
    match input {
        HashInput::Bare => manifest::to_text(member),
        HashInput::Terminated => manifest::to_text(member) + ";",
        HashInput::Block(members) => members.iter().map(|hashed| hashed_block_member(member, hashed)).collect(),
    }
}

fn hashed_block_member(block: &Json, hashed: &HashedMember) -> String {
    let value = &block[hashed.field];
    // A subset of an Endpoints object is the one block in a set that holds sets itself.
    let text = match hash_input("Endpoints", "EndpointSubset", hashed.field) {
        _ if value.is_null() => hashed.unset.into(),
        Some(inner) => {
            let members: String = items(value).iter().map(|item| format!("<{}>;", hashed_text(item, inner))).collect();
            format!("{{{members}}}")
        }
        None => manifest::to_text(value),
    };
    format!("{}:{text};", hashed.attribute)
}
