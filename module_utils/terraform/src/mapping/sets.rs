//! The lists that the provider holds as sets. It sends them in the order of their checksums, and the server takes
//! another order for a change: it restarts Pods, or refuses a StatefulSet.

use manifest::items;
use serde_json::Value as Json;

/// How the provider spells a member before it takes the checksum.
#[derive(Clone, Copy)]
pub(crate) enum Spelling {
    Bare,
    Terminated,
    /// A block with these members: the provider's name, the API's, and what stands for one that is not set.
    Block(&'static [(&'static str, &'static str, &'static str)]),
}

pub(crate) fn spelling(kind: &str, holder: &str, field: &str) -> Option<Spelling> {
    Some(match (holder, field) {
        ("PolicyRule", "apiGroups" | "resources" | "resourceNames" | "verbs") if kind == "Role" => Spelling::Bare,
        (_, "accessModes" | "monitors" | "targetWWNs" | "usages" | "scopes")
        | ("LabelSelectorRequirement" | "NodeSelectorRequirement", "values")
            if kind != "ValidatingAdmissionPolicy" =>
        {
            Spelling::Bare
        }
        ("PodAffinityTerm", "namespaces") | (_, "mountOptions") => Spelling::Bare,
        ("ScopedResourceSelectorRequirement" | "TopologySelectorLabelRequirement", "values")
        | ("TopologySpreadConstraint", "matchLabelKeys")
        | (_, "externalIPs" | "loadBalancerSourceRanges" | "supplementalGroups") => Spelling::Terminated,
        ("ServiceAccount", "secrets" | "imagePullSecrets") => Spelling::Block(&[("name", "name", "")]),
        ("EndpointSubset", "addresses" | "notReadyAddresses") => {
            Spelling::Block(&[("hostname", "hostname", ""), ("ip", "ip", ""), ("node_name", "nodeName", "")])
        }
        ("EndpointSubset", "ports") => {
            Spelling::Block(&[("name", "name", ""), ("port", "port", ""), ("protocol", "protocol", "TCP")])
        }
        ("Endpoints", "subsets") => Spelling::Block(&[
            ("address", "addresses", "{}"),
            ("not_ready_address", "notReadyAddresses", "{}"),
            ("port", "ports", "{}"),
        ]),
        _ => return None,
    })
}

pub(crate) fn arrange(members: &mut Vec<Json>, spelling: Spelling) {
    members.sort_by_cached_key(|member| {
        let (mut checksum, spelled) = (flate2::Crc::new(), spell(member, spelling));
        checksum.update(spelled.as_bytes());
        (checksum.sum().to_string(), spelled)
    });
    members.dedup();
}

fn spell(member: &Json, how: Spelling) -> String {
    let bare = manifest::spelled;
    match how {
        Spelling::Bare => bare(member),
        Spelling::Terminated => bare(member) + ";",
        Spelling::Block(fields) => {
            let spell_field = |(name, field, unset): &(&str, &str, &str)| {
                let value = match (&member[field], spelling("Endpoints", "EndpointSubset", field)) {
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
