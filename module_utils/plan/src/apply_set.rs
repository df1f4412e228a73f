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
const FIELD_MANAGERS: &str = "ferrokube/field-managers";
const RUNS: &str = "ferrokube/runs";
/// The value of [`TOOLING`]. Its version is that of the stored format, so that an upgrade rewrites no parent.
const TOOL: &str = "ferrokube/v1.0.0";

/// An ApplySet, whose parent is a Secret without data, as with kubectl.
#[derive(Clone)]
pub struct ApplySet {
    /// The parent's name.
    pub name: String,
    /// The parent's namespace.
    pub namespace: String,
    /// The value of the members' label.
    pub id: String,
}

/// What the annotations of a set's parent record.
#[derive(Clone, Default, PartialEq)]
pub struct ParentRecord {
    /// The kinds and namespaces in which members may be.
    pub extent: Extent,
    /// The field managers under which members were written by server-side apply.
    pub appliers: BTreeSet<String>,
    /// The runs that have begun to change the set, and have not ended.
    pub runs: Vec<ActiveRun>,
}

/// A task that is changing a set. The JSON of this struct is stored in the parent, so its keys must not change.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub struct ActiveRun {
    /// The unique id of the run.
    pub id: String,
    /// The run's process, by which another task on the same machine can tell that it has ended.
    pub process: Option<String>,
    /// The time of the run's last heartbeat, in seconds since 1970.
    #[serde(rename = "heard")]
    pub last_heartbeat: i64,
    /// The members that the run is to delete, each by its [`member_digest`].
    pub deletes: BTreeSet<String>,
    /// Whether another run has been at work meanwhile, and may have added members that this one does not know.
    pub is_overlapped: bool,
}

/// A short digest that identifies a live member. It is the same under each API that serves the member.
pub fn member_digest(member: &Value) -> String {
    // Some extension servers keep no uids.
    let identity = if member.uid().is_empty() { member.id().to_string() } else { member.uid().into() };
    BASE64_URL_SAFE_NO_PAD.encode(&digest(&SHA256, identity.as_bytes()).as_ref()[..6])
}

/// The kinds and namespaces in which the members of a set may be.
#[derive(Clone, Default, PartialEq)]
pub struct Extent {
    /// The kinds with their groups, such as `ConfigMap` and `Deployment.apps`.
    pub kinds: BTreeSet<String>,
    /// The namespaces other than the parent's.
    pub namespaces: BTreeSet<String>,
}

impl Extent {
    /// The extent that covers both `self` and `other`.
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

    /// The smallest extent that covers `objects`.
    pub fn extent_of<'a>(&self, objects: impl Iterator<Item = &'a Value> + Clone) -> Extent {
        let is_additional = |namespace: &&str| !namespace.is_empty() && *namespace != self.namespace;
        Extent {
            kinds: objects.clone().map(|object| group_kind(object.group(), object.kind())).collect(),
            namespaces: objects.map(Object::namespace).filter(is_additional).map(str::to_owned).collect(),
        }
    }

    /// The parent that holds `record`. An annotation that is not to be there is null.
    pub fn parent(&self, ParentRecord { extent, appliers, runs }: &ParentRecord) -> Value {
        let joined = |names: &BTreeSet<String>| names.iter().map(String::as_str).collect::<Vec<_>>().join(",");
        let namespaces = if extent.namespaces.is_empty() { None } else { Some(joined(&extent.namespaces)) };
        let as_text = |list: Value| if items(&list).is_empty() { None } else { Some(list.to_string()) };
        let annotations = json!({
            TOOLING: TOOL,
            KINDS: joined(&extent.kinds),
            NAMESPACES: namespaces,
            FIELD_MANAGERS: as_text(json!(appliers)),
            RUNS: as_text(json!(runs)),
        });
        let metadata = json!({
            "name": self.name,
            "namespace": self.namespace,
            "labels": {ID: self.id},
            "annotations": annotations,
        });
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata})
    }

    /// What a live parent records. Any other Secret of that name is refused.
    pub fn recorded(&self, parent: &Value) -> Result<ParentRecord> {
        let annotation = |key: &str| text(&parent["metadata"]["annotations"][key]);
        let id = parent.id();
        let tool = annotation(TOOLING);
        ensure!(
            parent["metadata"]["labels"][ID] == *self.id,
            "{id} exists and is not the record of a set; give prune another name"
        );
        // The specification has a tool refuse a set of another tool's name. The version after the slash may differ.
        ensure!(
            tool.split('/').next() == TOOL.split('/').next(),
            "{id} is the record of a set that {tool} manages; give prune another name"
        );
        let names = |key| annotation(key).split(',').filter(|name| !name.is_empty()).map(str::to_owned).collect();
        Ok(ParentRecord {
            extent: Extent { kinds: names(KINDS), namespaces: names(NAMESPACES) },
            appliers: serde_json::from_str(annotation(FIELD_MANAGERS)).unwrap_or_default(),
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
    label_owners(object).filter(|entry| entry["operation"] == "Apply").map(|entry| text(&entry["manager"]))
}

/// Whether a task gave `object` its label: by a plain write, or by an apply under one of `appliers`.
pub fn is_labelled_by_task(object: &Value, appliers: &BTreeSet<String>) -> bool {
    label_owners(object).any(|entry| entry["manager"] == FIELD_MANAGER)
        || appliers_of(object).any(|manager| appliers.contains(manager))
}

/// The entries of `managedFields` that own the label [`PART_OF`].
fn label_owners(object: &Value) -> impl Iterator<Item = &Value> {
    let has_label = |entry: &&Value| entry["fieldsV1"]["f:metadata"]["f:labels"].get(format!("f:{PART_OF}")).is_some();
    items(&object["metadata"]["managedFields"]).iter().filter(has_label)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_keeps_its_stored_form() {
        let stored = r#"[{"deletes":["m"],"heard":7,"id":"a","is_overlapped":true,"process":"p"}]"#;
        let record = ParentRecord { runs: serde_json::from_str(stored).unwrap(), ..ParentRecord::default() };
        let parent = ApplySet::new("shop", "home").parent(&record);
        assert_eq!(parent["metadata"]["annotations"]["ferrokube/runs"], stored);
    }

    #[test]
    fn a_record_reads_back_and_no_other_secret_passes_for_one() {
        let set = ApplySet::new("shop", "home");
        let object = |api_version, kind, namespace| json!({"apiVersion": api_version, "kind": kind, "metadata": {"namespace": namespace}});
        let members =
            [object("apps/v1", "Deployment", "home"), object("v1", "Service", "away"), object("v1", "Node", "")];
        let record = ParentRecord { extent: set.extent_of(members.iter()), ..ParentRecord::default() };
        let mut parent = set.parent(&record);
        assert_eq!(
            parent["metadata"]["annotations"],
            json!({TOOLING: "ferrokube/v1.0.0", KINDS: "Deployment.apps,Node,Service", NAMESPACES: "away", FIELD_MANAGERS: null, RUNS: null})
        );
        assert!(set.recorded(&parent).unwrap() == record);
        assert!(ApplySet::new("shop", "away").recorded(&parent).is_err());
        parent["metadata"]["annotations"][TOOLING] = "kubectl/v1.34.0".into();
        assert!(set.recorded(&parent).is_err());
    }
}
