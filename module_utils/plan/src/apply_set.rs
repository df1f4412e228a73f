//! A named set of objects, by Kubernetes' ApplySet specification. Its labels and annotations live in users' clusters.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use base64::prelude::*;
use manifest::{FIELD_MANAGER, Object, items, text};
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

/// The label that makes an object a member.
pub const PART_OF: &str = "applyset.kubernetes.io/part-of";
const ID: &str = "applyset.kubernetes.io/id";
const TOOLING: &str = "applyset.kubernetes.io/tooling";
const KINDS: &str = "applyset.kubernetes.io/contains-group-kinds";
const NAMESPACES: &str = "applyset.kubernetes.io/additional-namespaces";
/// The version is that of this format, so that an upgrade rewrites nothing.
const TOOL: &str = "ferrokube/v1.0.0";

/// A set, whose parent is a Secret without data, as with kubectl.
pub struct ApplySet {
    /// The parent's name.
    pub name: String,
    /// The parent's namespace.
    pub namespace: String,
    /// The value of the members' label.
    pub id: String,
}

/// Where members may be.
#[derive(Clone, Default, PartialEq)]
pub struct Extent {
    /// Such as `ConfigMap` and `Deployment.apps`.
    pub kinds: BTreeSet<String>,
    /// Those beside the parent's.
    pub namespaces: BTreeSet<String>,
}

impl Extent {
    /// Where members of either may be.
    pub fn union(&self, other: &Self) -> Self {
        Self { kinds: &self.kinds | &other.kinds, namespaces: &self.namespaces | &other.namespaces }
    }
}

/// An entry of [`Extent::kinds`].
pub fn group_kind(group: &str, kind: &str) -> String {
    if group.is_empty() { kind.into() } else { format!("{kind}.{group}") }
}

impl ApplySet {
    /// The set of this name in this namespace.
    pub fn new(name: &str, namespace: &str) -> Self {
        let hash = digest(&SHA256, format!("{name}.{namespace}.Secret.").as_bytes());
        Self {
            name: name.into(),
            namespace: namespace.into(),
            id: format!("applyset-{}-v1", BASE64_URL_SAFE_NO_PAD.encode(hash)),
        }
    }

    /// Where these objects are.
    pub fn extent_of<'a>(&self, objects: impl Iterator<Item = &'a Value> + Clone) -> Extent {
        let elsewhere = |namespace: &&str| !namespace.is_empty() && *namespace != self.namespace;
        Extent {
            kinds: objects.clone().map(|object| group_kind(object.group(), object.kind())).collect(),
            namespaces: objects.map(Object::namespace).filter(elsewhere).map(str::to_owned).collect(),
        }
    }

    /// The parent that records `extent`.
    pub fn parent(&self, extent: &Extent) -> Value {
        let joined = |names: &BTreeSet<String>| names.iter().map(String::as_str).collect::<Vec<_>>().join(",");
        let namespaces = Some(joined(&extent.namespaces)).filter(|names| !names.is_empty());
        let annotations = json!({TOOLING: TOOL, KINDS: joined(&extent.kinds), NAMESPACES: namespaces});
        let metadata = json!({"name": self.name, "namespace": self.namespace, "labels": {ID: self.id}, "annotations": annotations});
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata})
    }

    /// What a live parent records. Any other Secret of that name is refused.
    pub fn recorded(&self, parent: &Value) -> Result<Extent> {
        let annotation = |key: &str| text(&parent["metadata"]["annotations"][key]);
        let (id, tool) = (parent.id(), annotation(TOOLING));
        ensure!(
            parent["metadata"]["labels"][ID] == *self.id,
            "{id} exists and is not the record of a set; give prune another name"
        );
        ensure!(
            tool.split('/').next() == TOOL.split('/').next(),
            "{id} is the record of a set that {tool} manages; give prune another name"
        );
        let names = |key| annotation(key).split(',').filter(|name| !name.is_empty()).map(str::to_owned).collect();
        Ok(Extent { kinds: names(KINDS), namespaces: names(NAMESPACES) })
    }
}

/// Whether a controller made `object` and copied a member's labels onto it, as onto a Service's Endpoints.
pub fn is_copy(object: &Value) -> bool {
    let labelled_by_us = items(&object["metadata"]["managedFields"]).iter().any(|entry| {
        let by_us = entry["manager"] == FIELD_MANAGER
            || (entry["operation"] == "Apply" && object["metadata"]["ownerReferences"].is_null());
        by_us && entry["fieldsV1"]["f:metadata"]["f:labels"].get(format!("f:{PART_OF}")).is_some()
    });
    !labelled_by_us && (object.is("", "Endpoints") || !items(&object["metadata"]["ownerReferences"]).is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_reads_back_and_no_other_secret_passes_for_one() {
        let set = ApplySet::new("shop", "home");
        let object = |api_version, kind, namespace| json!({"apiVersion": api_version, "kind": kind, "metadata": {"namespace": namespace}});
        let members =
            [object("apps/v1", "Deployment", "home"), object("v1", "Service", "away"), object("v1", "Node", "")];
        let extent = set.extent_of(members.iter());
        let mut parent = set.parent(&extent);
        assert_eq!(
            parent["metadata"]["annotations"],
            json!({TOOLING: "ferrokube/v1.0.0", KINDS: "Deployment.apps,Node,Service", NAMESPACES: "away"})
        );
        assert!(set.recorded(&parent).unwrap() == extent);
        assert!(ApplySet::new("shop", "away").recorded(&parent).is_err());
        parent["metadata"]["annotations"][TOOLING] = "kubectl/v1.34.0".into();
        assert!(set.recorded(&parent).is_err());
    }
}
