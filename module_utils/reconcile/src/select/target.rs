//! One object of a task, with what the cluster says of its kind.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use cluster::{Cluster, Collection, Query, Resource, Selectors};
use manifest::Object;
use manifest::definition::{self, Definition, Definitions};
use manifest::selector::Selector;
use serde_json::{Value, json};

use super::kinds::KIND_REQUIRED;
use crate::engine::Engine;

/// One object of a task.
pub struct Target {
    /// What is known of the object's kind.
    pub kind: Kind,
    /// The object's definition. That of a listed object holds its kind and its name alone, unless it is to be patched.
    pub desired: Value,
    /// The live object, where a list request found it.
    pub listed: Option<Value>,
}

impl Target {
    /// This target with `definition` in the place of its own, but for the name.
    pub(super) fn defined_as(self, definition: &Value) -> Self {
        let mut desired = definition.clone();
        desired.set_meta("name", self.desired.name());
        Self { desired, ..self }
    }
}

/// What is known of a kind before the task's first write.
pub enum Kind {
    /// The cluster serves the kind.
    Served(Rc<Resource>),
    /// A CustomResourceDefinition of the same task defines the kind.
    DefinedByTask(Rc<Resource>),
    /// The kind is neither served nor defined, or its aggregated API is down.
    Unknown,
}

impl Kind {
    /// The kind's API resource, as it is or as the task's CRD will make it.
    pub fn resource(&self) -> Option<&Rc<Resource>> {
        match self {
            Self::Served(resource) | Self::DefinedByTask(resource) => Some(resource),
            Self::Unknown => None,
        }
    }
}

/// A target for each definition, with Lists opened and gaps filled.
pub async fn resolve(engine: &Engine, Definitions { each, defaults }: Definitions) -> Result<Vec<Target>> {
    let mut kinds = Kinds { cluster: &engine.cluster, defined_by_task: Vec::new(), served: HashMap::new() };
    kinds.note_crds(&each);
    let mut pending = VecDeque::from(each);
    let mut targets = Vec::new();
    while let Some(Definition { place, mut object }) = pending.pop_front() {
        defaults.complete(&mut object);
        ensure!(!object.kind().is_empty(), "{place} has no kind: {KIND_REQUIRED}");
        let kind = kinds.of(&object).await.with_context(|| object.id())?;
        if let Some(resource) = kind.resource() {
            if resource.namespaced && definition::is_left_empty(&object, "namespace") {
                engine.access.found_empty("namespace", &engine.task).with_context(|| object.id())?;
            }
            set_kind_and_namespace(&mut object, resource, &engine.cluster);
        } else if definition::looks_like_list(&object) {
            // Only the cluster could say that this is not an object of a kind such as `AllowList`.
            let members = definition::members(place, object)?;
            kinds.note_crds(&members);
            for member in members.into_iter().rev() {
                pending.push_front(member);
            }
            continue;
        }
        // Only now is the kind spelt as a Secret's is.
        engine.conceal(&object);
        engine.task.keep_readable(object.namespace());
        engine.task.keep_readable(object.name());
        targets.push(Target { kind, desired: object, listed: None });
    }
    Ok(targets)
}

/// A target for each live object of `collection` that `selector` matches.
pub async fn list(cluster: &Cluster, collection: Collection, selector: Option<&Selector>) -> Result<Vec<Target>> {
    let resource = collection.resource().clone();
    let listed = cluster.read(&Query::Matching(collection, Selectors::by_labels(selector))).await;
    let listed = listed.with_context(|| format!("Failed to list {}", resource.plural))?;
    let target = |live: Value| {
        let mut desired = json!({"metadata": {"name": live.name(), "namespace": live.namespace()}});
        set_kind_and_namespace(&mut desired, &resource, cluster);
        Target { kind: Kind::Served(resource.clone()), desired, listed: Some(live) }
    };
    Ok(listed.into_iter().map(target).collect())
}

/// Spells the kind as the server does, and gives the object a namespace exactly if its kind has one.
pub fn set_kind_and_namespace(object: &mut Value, resource: &Resource, cluster: &Cluster) {
    object["apiVersion"] = resource.api_version.as_str().into();
    object["kind"] = resource.kind.as_str().into();
    object.mapping_at(&["metadata"]);
    if !resource.namespaced {
        object.remove_at(&["metadata", "namespace"]);
    } else if object.namespace().is_empty() {
        object.set_meta("namespace", cluster.default_namespace());
    }
}

/// Looks up each kind of a task once.
struct Kinds<'a> {
    cluster: &'a Cluster,
    defined_by_task: Vec<Rc<Resource>>,
    /// The answers of discovery, by API version and kind as the definitions spell them.
    served: HashMap<(String, String), Option<Rc<Resource>>>,
}

impl Kinds<'_> {
    fn note_crds(&mut self, definitions: &[Definition]) {
        for crd in definitions.iter().map(|definition| &definition.object).filter(|object| object.is_crd()) {
            self.defined_by_task.extend(Resource::defined_by(crd).into_iter().map(Rc::new));
        }
    }

    async fn of(&mut self, object: &Value) -> Result<Kind> {
        let api_version = object.api_version();
        let kind = object.kind();
        // No server has such a kind, and to find that out would take the discovery of all groups.
        if definition::is_builtin_list(object) {
            return Ok(Kind::Unknown);
        }
        let defined = self
            .defined_by_task
            .iter()
            .find(|resource| resource.api_version == api_version && resource.answers_to(kind));
        let key = (api_version.to_owned(), kind.to_owned());
        if !self.served.contains_key(&key) {
            // A kind that the task defines is expected to be missing, so the other groups are not searched for it.
            let served = match defined {
                Some(_) => self.cluster.resolve_in(api_version, kind).await,
                None => self.cluster.resolve(api_version, kind).await,
            };
            // One API that is down is the fault of its own objects alone. It is asked again for them.
            let is_down = |error: &cluster::Error| error.status.is_some_and(|status| status.is_server_error());
            let served = match served {
                Err(error) if is_down(&error) && api_version.contains('/') => None,
                other => other?,
            };
            self.served.insert(key.clone(), served);
        }
        Ok(match (&self.served[&key], defined) {
            (Some(resource), _) => Kind::Served(resource.clone()),
            (None, Some(resource)) => Kind::DefinedByTask(resource.clone()),
            (None, None) => Kind::Unknown,
        })
    }
}
