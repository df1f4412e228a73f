//! A named set of objects, by Kubernetes' ApplySet specification. Its labels and annotations live in users' clusters.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use base64::prelude::*;
use manifest::{FIELD_MANAGER, Object, items, text};
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The label that makes an object a member.
pub const PART_OF: &str = "applyset.kubernetes.io/part-of";
/// The label that makes a Secret a parent.
pub const ID: &str = "applyset.kubernetes.io/id";
const TOOLING: &str = "applyset.kubernetes.io/tooling";
const KINDS: &str = "applyset.kubernetes.io/contains-group-kinds";
const NAMESPACES: &str = "applyset.kubernetes.io/additional-namespaces";
const APPLIERS: &str = "ferrokube/field-managers";
const RUNS: &str = "ferrokube/runs";
/// The version is that of this format, so that an upgrade rewrites nothing.
const TOOL: &str = "ferrokube/v1.0.0";

/// A set, whose parent is a Secret without data, as with kubectl.
#[derive(Clone)]
pub struct ApplySet {
    /// The parent's name.
    pub name: String,
    /// The parent's namespace.
    pub namespace: String,
    /// The value of the members' label.
    pub id: String,
}

/// What the parent of a set says.
#[derive(Clone, Default, PartialEq)]
pub struct Record {
    /// Where members may be.
    pub extent: Extent,
    /// The field managers under which members were applied on the server.
    pub appliers: BTreeSet<String>,
    /// The runs that have begun to change the set, and have not ended.
    pub runs: Vec<Run>,
}

/// A run that is changing a set.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub struct Run {
    /// What tells it from all others.
    pub id: String,
    /// Its process, for the machine that it is on.
    pub process: Option<String>,
    /// When it was last heard from, in seconds since 1970.
    pub heard: i64,
    /// The members that it is to delete, each by its [`mark`].
    pub deletes: BTreeSet<String>,
    /// Whether another run has been at work meanwhile, and may have added members that this one does not know.
    pub is_overlapped: bool,
}

/// A short name for a live member, which is the same under each API that serves it.
pub fn mark(member: &Value) -> String {
    // Some extension servers keep no uids.
    let identity = if member.uid().is_empty() { member.id().to_string() } else { member.uid().into() };
    BASE64_URL_SAFE_NO_PAD.encode(&digest(&SHA256, identity.as_bytes()).as_ref()[..6])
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

    /// The parent that holds `record`. An annotation that is not to be there is null.
    pub fn parent(&self, Record { extent, appliers, runs }: &Record) -> Value {
        let joined = |names: &BTreeSet<String>| names.iter().map(String::as_str).collect::<Vec<_>>().join(",");
        let namespaces = Some(joined(&extent.namespaces)).filter(|names| !names.is_empty());
        let as_text = |list: Value| (!items(&list).is_empty()).then(|| list.to_string());
        let annotations = json!({
            TOOLING: TOOL,
            KINDS: joined(&extent.kinds),
            NAMESPACES: namespaces,
            APPLIERS: as_text(json!(appliers)),
            RUNS: as_text(json!(runs)),
        });
        let metadata = json!({"name": self.name, "namespace": self.namespace, "labels": {ID: self.id}, "annotations": annotations});
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata})
    }

    /// What a live parent records. Any other Secret of that name is refused.
    pub fn recorded(&self, parent: &Value) -> Result<Record> {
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
        Ok(Record {
            extent: Extent { kinds: names(KINDS), namespaces: names(NAMESPACES) },
            appliers: serde_json::from_str(annotation(APPLIERS)).unwrap_or_default(),
            runs: serde_json::from_str(annotation(RUNS)).unwrap_or_default(),
        })
    }
}

/// Whether a controller may have made `object` and copied a member's labels onto it, as onto a Service's Endpoints.
pub fn may_be_copy(object: &Value) -> bool {
    object.is("", "Endpoints") || !items(&object["metadata"]["ownerReferences"]).is_empty()
}

/// The field managers that have applied the label of a set to `object` on the server.
pub fn appliers_of(object: &Value) -> impl Iterator<Item = &str> {
    labellers(object).filter(|entry| entry["operation"] == "Apply").map(|entry| text(&entry["manager"]))
}

/// Whether a task gave `object` its label: by a plain write, or by an apply under one of `appliers`.
pub fn is_labelled_by_task(object: &Value, appliers: &BTreeSet<String>) -> bool {
    labellers(object).any(|entry| entry["manager"] == FIELD_MANAGER)
        || appliers_of(object).any(|manager| appliers.contains(manager))
}

fn labellers(object: &Value) -> impl Iterator<Item = &Value> {
    let has_label = |entry: &&Value| entry["fieldsV1"]["f:metadata"]["f:labels"].get(format!("f:{PART_OF}")).is_some();
    items(&object["metadata"]["managedFields"]).iter().filter(has_label)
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
        let record = Record { extent: set.extent_of(members.iter()), ..Record::default() };
        let mut parent = set.parent(&record);
        assert_eq!(
            parent["metadata"]["annotations"],
            json!({TOOLING: "ferrokube/v1.0.0", KINDS: "Deployment.apps,Node,Service", NAMESPACES: "away", APPLIERS: null, RUNS: null})
        );
        assert!(set.recorded(&parent).unwrap() == record);
        assert!(ApplySet::new("shop", "away").recorded(&parent).is_err());
        parent["metadata"]["annotations"][TOOLING] = "kubectl/v1.34.0".into();
        assert!(set.recorded(&parent).is_err());
    }
}
