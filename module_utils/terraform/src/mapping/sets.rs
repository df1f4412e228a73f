//! The lists that the provider holds as sets. It sends them in the order of their checksums, and the server takes
//! another order for a change: it restarts Pods, or refuses a StatefulSet.

use manifest::items;
use serde_json::Value as Json;

/// How the provider spells a member before it takes the checksum.
#[derive(Clone, Copy)]
pub(crate) enum HashInput {
    Bare,
    Terminated,
    /// A block with these members: the provider's name, the API's, and what stands for one that is not set.
    Block(&'static [(&'static str, &'static str, &'static str)]),
}

pub(crate) fn hash_input(kind: &str, holder: &str, field: &str) -> Option<HashInput> {
    Some(match (holder, field) {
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
        ("ServiceAccount", "secrets" | "imagePullSecrets") => HashInput::Block(&[("name", "name", "")]),
        ("EndpointSubset", "addresses" | "notReadyAddresses") => {
            HashInput::Block(&[("hostname", "hostname", ""), ("ip", "ip", ""), ("node_name", "nodeName", "")])
        }
        ("EndpointSubset", "ports") => {
            HashInput::Block(&[("name", "name", ""), ("port", "port", ""), ("protocol", "protocol", "TCP")])
        }
        ("Endpoints", "subsets") => HashInput::Block(&[
            ("address", "addresses", "{}"),
            ("not_ready_address", "notReadyAddresses", "{}"),
            ("port", "ports", "{}"),
        ]),
        _ => return None,
    })
}

pub(crate) fn sort_by_checksum(members: &mut Vec<Json>, input: HashInput) {
    members.sort_by_cached_key(|member| {
        let (mut checksum, spelled) = (flate2::Crc::new(), spell(member, input));
        checksum.update(spelled.as_bytes());
        (checksum.sum().to_string(), spelled)
    });
    members.dedup();
}

fn spell(member: &Json, input: HashInput) -> String {
    let bare = manifest::to_text;
    match input {
        HashInput::Bare => bare(member),
        HashInput::Terminated => bare(member) + ";",
        HashInput::Block(fields) => {
            let spell_field = |(name, field, unset): &(&str, &str, &str)| {
                let value = match (&member[field], hash_input("Endpoints", "EndpointSubset", field)) {
                    (Json::Null, _) => (*unset).into(),
                    (set, Some(inner)) => {
                        format!(
                            "{{{}}}",
                            items(set).iter().map(|it| format!("<{}>;", spell(it, inner))).collect::<String>()
                        )
                    }
                    (scalar, None) => bare(scalar),
                };
                format!("{name}:{value};")
            };
            fields.iter().map(spell_field).collect()
        }
    }
}
