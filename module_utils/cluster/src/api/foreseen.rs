//! The objects of this cluster that earlier tasks in check mode would have written or deleted.

use std::rc::Rc;

use manifest::{Object, ObjectId, secret};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::address::Address;
use super::client::Cluster;
use super::resource::Resource;

/// What would have become of one object.
#[derive(Deserialize, Serialize)]
pub struct Foreseen {
    /// The `resourceVersion` of the live object that the prediction began from; empty if there was none.
    version: String,
    /// The object as it would be; `None` if it would be gone. A Secret is [sealed](secret::seal).
    pub object: Option<Value>,
}

impl Foreseen {
    /// Whether the prediction still holds for the object that is now `live`. A task with `check_mode: false` may have
    /// written it since.
    pub fn holds_for(&self, live: Option<&Value>) -> bool {
        self.version == live.map_or("", Object::resource_version)
    }
}

impl Cluster {
    /// The key of a fact about this cluster. Two clusters may have one URL, as behind a tunnel or a gateway.
    pub fn preview_key(&self, subject: &str) -> String {
        let endpoint = self.endpoint();
        let authorities = host::file::sha256(endpoint.trust.authorities.as_deref().unwrap_or_default());
        let authorities: String =
            authorities.unwrap_or_default().iter().take(8).map(|byte| format!("{byte:02x}")).collect();
        let server_name = endpoint.trust.server_name.as_deref().unwrap_or_default();
        format!("{} {server_name} {authorities} {subject}", endpoint.host().trim_end_matches('/'))
    }

    fn object_key(&self, ObjectId { group, kind, namespace, name }: &ObjectId) -> String {
        self.preview_key(&format!("object {group}/{kind}/{namespace}/{name}"))
    }

    /// Notes for the later tasks that the object `before` would now be `after`.
    pub fn foresee(&self, before: Option<&Value>, after: Option<&Value>) {
        if !self.task.is_previewing() {
            return;
        }
        // An object without a name, such as a review, is not stored.
        let Some(id) = after.or(before).filter(|object| !object.name().is_empty()).map(Object::id) else { return };
        let version = match (before, self.foreseen(&id)) {
            (Some(before), _) => before.resource_version().into(),
            // The object is live still, although an earlier task would have deleted it.
            (None, Some(Foreseen { version, object: None })) => version,
            (None, _) => String::new(),
        };
        let mut object = after.cloned();
        if let Some(object) = &mut object {
            object.remove_at(&["metadata", "managedFields"]);
            object.remove_at(&["metadata", "resourceVersion"]);
            if !version.is_empty() {
                object.set_meta("resourceVersion", version.as_str());
            }
            secret::seal(object);
        }
        self.task.foresee(self.object_key(&id), &Foreseen { version, object });
    }

    /// What earlier tasks would have made of the object `id`, if they would have changed it.
    pub fn foreseen(&self, id: &ObjectId) -> Option<Foreseen> {
        if self.task.is_previewing() { self.task.foreseen(&self.object_key(id)) } else { None }
    }

    /// Whether an earlier task would have created the object `id`.
    pub fn foresees_creation_of(&self, id: &ObjectId) -> bool {
        self.foreseen(id).is_some_and(|foreseen| foreseen.object.is_some() && foreseen.version.is_empty())
    }

    /// The objects that earlier tasks would have written, among those whose ids are wanted.
    pub fn foreseen_objects(&self, is_wanted: &dyn Fn(&ObjectId) -> bool) -> Vec<Value> {
        if !self.task.is_previewing() {
            return Vec::new();
        }
        let ids = self.task.foreseen_keys(&self.preview_key("object ")).into_iter().filter_map(parse_id);
        ids.filter(is_wanted).filter_map(|id| self.foreseen(&id)?.object).collect()
    }

    /// Whether the prediction of `object`, which is one of [`Self::foreseen_objects`], still holds. It takes a read.
    pub async fn is_still_foreseen(&self, object: &Value) -> bool {
        let Ok(Some(resource)) = self.resolve(object.api_version(), object.kind()).await else { return false };
        let Ok(address) = Address::of(&resource, object) else { return false };
        let Ok(live) = self.get(&address).await else { return false };
        self.foreseen(&address.id()).is_some_and(|foreseen| foreseen.holds_for(live.as_ref()))
    }

    /// The kinds of the CRDs that earlier tasks would have written.
    pub fn foreseen_kinds(&self) -> Vec<Resource> {
        self.foreseen_objects(&is_crd).iter().flat_map(Resource::defined_by).collect()
    }

    /// The kind as a CRD of an earlier task would bring it. The server does not serve it.
    pub fn foreseen_kind(&self, api_version: &str, kind: &str) -> Option<Rc<Resource>> {
        // A CRD's name ends in its group, so those of other groups need not be parsed.
        let suffix = api_version.split_once('/').map(|(group, _)| format!(".{group}")).unwrap_or_default();
        let crds = self.foreseen_objects(&|id| is_crd(id) && id.name.ends_with(&suffix));
        let found =
            crds.iter().flat_map(Resource::defined_by).find(|defined| defined.is_meant_by(api_version, kind))?;
        Some(Rc::new(Resource { is_foreseen: true, ..found }))
    }
}

fn is_crd(id: &ObjectId) -> bool {
    id.group == "apiextensions.k8s.io" && id.kind == "CustomResourceDefinition"
}

fn parse_id(key: &str) -> Option<ObjectId> {
    let parts: Vec<_> = key.splitn(4, '/').collect();
    let [group, kind, namespace, name] = parts[..] else { return None };
    Some(ObjectId { group: group.into(), kind: kind.into(), namespace: namespace.into(), name: name.into() })
}
