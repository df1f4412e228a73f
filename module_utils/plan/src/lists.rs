//! The lists of built-in kinds that merge item by item.

use manifest::schema::Type;
use manifest::text;
use serde_json::Value;

use crate::merge;

/// What makes two items of a list the same item.
#[derive(Clone, Copy)]
pub(crate) enum ListKey {
    /// Being equal.
    Itself,
    /// These fields.
    Fields(&'static [&'static str]),
    /// The name, or else the number in this field together with the protocol.
    Port(&'static str),
}

/// The patch keys of the API server's OpenAPI document, which k8s-openapi's schemas leave out.
pub(crate) fn key_of(owner: &str, field: &str) -> Option<ListKey> {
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
    /// The fields that an item must keep in order to be recognised.
    pub(crate) fn keeps(self, field: &str) -> bool {
        match self {
            Self::Itself => true,
            Self::Fields(fields) => fields.contains(&field),
            Self::Port(number) => ["name", "protocol", number].contains(&field),
        }
    }

    /// Tests of sameness are tried from the strictest, pass 0, to the loosest, pass 1.
    fn same(self, pass: usize, one: &Value, other: &Value) -> bool {
        let protocol = |port: &Value| port["protocol"].as_str().unwrap_or("TCP").to_owned();
        match (self, pass) {
            (Self::Itself, _) => one == other,
            (Self::Fields(fields), 0) => fields.iter().all(|field| one[field] == other[field]),
            (Self::Fields(fields), _) => one[fields[0]] == other[fields[0]],
            (Self::Port(_), 0) => !text(&one["name"]).is_empty() && one["name"] == other["name"],
            (Self::Port(number), _) => one[number] == other[number] && protocol(one) == protocol(other),
        }
    }

    /// For each of `wanted`, the index of the same item in `present`. No index is used twice.
    pub(crate) fn pair(self, wanted: &[Value], present: &[Value]) -> Vec<Option<usize>> {
        let mut pairs = vec![None; wanted.len()];
        let mut taken = vec![false; present.len()];
        for pass in 0..2 {
            for (item, pair) in wanted.iter().zip(&mut pairs).filter(|(_, pair)| pair.is_none()) {
                *pair = (0..present.len()).find(|&index| !taken[index] && self.same(pass, item, &present[index]));
                if let Some(index) = *pair {
                    taken[index] = true;
                }
            }
        }
        pairs
    }
}

/// Items of `desired` merge into their twins, twins of `last` alone go, and all others stay.
pub(crate) fn merge(
    live: &[Value],
    desired: &[Value],
    last: &[Value],
    list_key: ListKey,
    item: Option<Type>,
) -> Vec<Value> {
    let mut twins = list_key.pair(desired, live);
    if let (ListKey::Port("port"), [only], [first, ..]) = (list_key, live, desired)
        && twins.iter().all(Option::is_none)
        && [only, first].iter().any(|port| text(&port["name"]).is_empty())
    {
        // A Service's port can be unnamed only while it is alone, so the old one cannot stay beside the new.
        twins[0] = Some(0);
    }
    let applied = list_key.pair(last, live);
    let last_of = |index: usize| applied.iter().position(|twin| *twin == Some(index)).map(|at| &last[at]);
    // A container gets the last value of a variable that is listed twice, so one that stayed would hide the new value.
    let is_variable = item.is_some_and(|item| item.name() == "EnvVar");
    let is_double = |index: usize| is_variable && desired.iter().any(|wanted| list_key.same(0, wanted, &live[index]));
    let is_untouched = |&index: &usize| !twins.contains(&Some(index)) && last_of(index).is_none() && !is_double(index);
    let mut untouched = (0..live.len()).filter(is_untouched).peekable();
    // The server's own order for a strategic merge, since order matters to `env`: a new item goes before the
    // untouched ones, unless a removed item has left room at the end.
    let mut room = applied.iter().flatten().filter(|index| !twins.contains(&Some(**index))).map(|_| live.len());
    let mut merged = Vec::new();
    for (wanted, &twin) in desired.iter().zip(&twins) {
        let place = twin.or_else(|| room.next()).unwrap_or(0);
        while let Some(index) = untouched.next_if(|&index| index < place) {
            merged.push(live[index].clone());
        }
        let present = twin.map_or(Value::Null, |index| without_stale_target(&live[index], wanted, list_key));
        merged.push(merge::merge(&present, wanted, twin.and_then(last_of).unwrap_or(&Value::Null), item));
    }
    merged.extend(untouched.map(|index| live[index].clone()));
    merged
}

/// A `targetPort` that only repeats the port's number follows a new number, as it does with kubectl.
fn without_stale_target(live: &Value, wanted: &Value, list_key: ListKey) -> Value {
    let mut port = live.clone();
    if let (ListKey::Port("port"), Value::Object(fields)) = (list_key, &mut port)
        && wanted.get("port").is_some_and(|number| *number != live["port"])
        && live["targetPort"] == live["port"]
    {
        fields.remove("targetPort");
    }
    port
}
