//! The merge keys of the lists that a strategic merge patch merges item by item.

use manifest::schema::Type;
use manifest::text;
use serde_json::Value;

/// What makes two items of a list the same item.
#[derive(Clone, Copy)]
pub(crate) enum ListKey {
    /// The whole item, in a list of scalars.
    Itself,
    /// The values of these fields.
    Fields(&'static [&'static str]),
    /// A port's name, or else the number in this field together with the protocol.
    Port(&'static str),
}

/// How closely two items must agree to be the same item.
#[derive(Clone, Copy)]
pub(crate) enum Match {
    /// In all fields of the key, or for a port in its name.
    Strict,
    /// In the first field of the key, or for a port in its number and protocol.
    Loose,
}

/// The patch merge keys of the API server's OpenAPI document, which k8s-openapi's schemas leave out.
fn patch_merge_key(owner: &str, field: &str) -> Option<ListKey> {
    Some(ListKey::Fields(match (owner, field) {
        ("ObjectMeta", "finalizers") | ("NodeSpec", "podCIDRs") => return Some(ListKey::Itself),
        ("ServiceSpec", "ports") => return Some(ListKey::Port("port")),
        ("Container" | "EphemeralContainer", "ports") => return Some(ListKey::Port("containerPort")),
        ("Container" | "EphemeralContainer", "env")
        | ("PodSpec", "containers" | "initContainers" | "ephemeralContainers" | "imagePullSecrets")
        | ("PodSpec", "volumes" | "resourceClaims" | "schedulingGates")
        | ("PodStatus", "resourceClaimStatuses")
        | ("ServiceAccount", "secrets")
        | ("CSINodeSpec", "drivers")
        | ("MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration", "webhooks")
        | ("MutatingWebhook" | "ValidatingWebhook", "matchConditions")
        | ("ValidatingAdmissionPolicySpec", "matchConditions" | "variables") => &["name"],
        ("Container" | "EphemeralContainer", "volumeMounts") => &["mountPath"],
        ("Container" | "EphemeralContainer", "volumeDevices") => &["devicePath"],
        ("PodSpec", "hostAliases") | ("PodStatus", "hostIPs" | "podIPs") => &["ip"],
        ("PodSpec", "topologySpreadConstraints") => &["topologyKey", "whenUnsatisfiable"],
        ("ObjectMeta", "ownerReferences") | ("ResourceClaimStatus", "reservedFor") => &["uid"],
        ("NodeStatus", "addresses") => &["type"],
        (_, "conditions") if owner.ends_with("Status") => &["type"],
        _ => return None,
    }))
}

impl ListKey {
    /// The key of the list `field` in a mapping of the type `owner`; `None` for a list that is replaced whole.
    pub(crate) fn of(owner: Option<Type>, field: &str) -> Option<Self> {
        patch_merge_key(owner?.name(), field)
    }

    /// Whether `field` is part of the key, so that an item cannot be recognised without it.
    pub(crate) fn includes(self, field: &str) -> bool {
        match self {
            Self::Itself => true,
            Self::Fields(fields) => fields.contains(&field),
            Self::Port(number) => ["name", "protocol", number].contains(&field),
        }
    }

    /// Whether `one` and `other` are versions of the same item.
    pub(crate) fn is_same_item(self, strictness: Match, one: &Value, other: &Value) -> bool {
        let protocol = |port: &Value| port["protocol"].as_str().unwrap_or("TCP").to_owned();
        match (self, strictness) {
            (Self::Itself, _) => one == other,
            (Self::Fields(fields), Match::Strict) => fields.iter().all(|field| one[field] == other[field]),
            (Self::Fields(fields), Match::Loose) => one[fields[0]] == other[fields[0]],
            (Self::Port(_), Match::Strict) => !text(&one["name"]).is_empty() && one["name"] == other["name"],
            (Self::Port(number), Match::Loose) => one[number] == other[number] && protocol(one) == protocol(other),
        }
    }

    /// For each of `items`, the index of the same item in `candidates`. No index is used twice.
    pub(crate) fn pair(self, items: &[Value], candidates: &[Value]) -> Vec<Option<usize>> {
        let mut pairs = vec![None; items.len()];
        let mut taken = vec![false; candidates.len()];
        // All strict matches come first, so that a loose one cannot take another item's exact counterpart.
        for strictness in [Match::Strict, Match::Loose] {
            for (item, pair) in items.iter().zip(&mut pairs).filter(|(_, pair)| pair.is_none()) {
                *pair = (0..candidates.len())
                    .find(|&index| !taken[index] && self.is_same_item(strictness, item, &candidates[index]));
                if let Some(index) = *pair {
                    taken[index] = true;
                }
            }
        }
        pairs
    }
}
