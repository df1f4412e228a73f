//! Resolves what a task is about, once and before any write.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, ensure};
use cluster::{Cluster, Query, Resource};
use manifest::schema::BUILTINS;
use manifest::selector::Selector;
use manifest::{Object, secret, suggest};
use raw_module::Task;
use serde_json::{Value, json};

use crate::options::identity::Identity;
use crate::options::source::{self, Definition};

pub const KIND_REQUIRED: &str = "'kind' option is required to specify the resource type.";

/// One object of a task.
pub struct Target {
    pub kind: Kind,
    pub desired: Value,
    /// The object itself, where a listing selected it.
    pub listed: Option<Value>,
}

/// What is known of a target's kind.
#[derive(Clone)]
pub enum Kind {
    Served(Rc<Resource>),
    /// A CustomResourceDefinition of the same task defines it.
    Promised(Rc<Resource>),
    Unknown,
}

impl Kind {
    pub fn resource(&self) -> Option<&Rc<Resource>> {
        match self {
            Self::Served(resource) | Self::Promised(resource) => Some(resource),
            Self::Unknown => None,
        }
    }
}

pub fn is_definition(object: &Value) -> bool {
    object.is("apiextensions.k8s.io", "CustomResourceDefinition")
}

/// The task's definitions, or else the one object that its options describe.
pub fn or_options(definitions: Option<Vec<Definition>>) -> Vec<Definition> {
    definitions.unwrap_or_else(|| vec![Definition { place: "The task".into(), object: json!({}) }])
}

/// A target for each definition, with Lists opened and with `identity` filling the gaps.
pub async fn resolve(
    cluster: &Cluster,
    definitions: Vec<Definition>,
    identity: &Identity,
    task: &Task,
) -> Result<Vec<Target>> {
    let mut kinds = Kinds { cluster, promised: Vec::new(), seen: HashMap::new() };
    definitions.iter().for_each(|definition| kinds.note_promise(&definition.object));
    let mut pending = VecDeque::from(definitions);
    let mut targets = Vec::new();
    while let Some(Definition { place, mut object }) = pending.pop_front() {
        identity.complete(&mut object);
        ensure!(!object.kind().is_empty(), "{place} has no kind: {KIND_REQUIRED}");
        secret::values(&object).iter().for_each(|value| task.conceal(value));
        let kind = match object.kind() {
            "List" => Kind::Unknown,
            _ => kinds.of(&object).await.with_context(|| object.id())?,
        };
        if matches!(kind, Kind::Unknown) && is_list(&object) {
            for member in members(place, object)?.into_iter().rev() {
                kinds.note_promise(&member.object);
                pending.push_front(member);
            }
            continue;
        }
        if let Some(resource) = kind.resource() {
            settle(&mut object, resource, cluster);
        }
        targets.push(Target { kind, desired: object, listed: None });
    }
    Ok(targets)
}

/// Spells the kind as the server does, and gives the object a namespace exactly if its kind has one.
pub fn settle(object: &mut Value, resource: &Resource, cluster: &Cluster) {
    object["apiVersion"] = resource.api_version.as_str().into();
    object["kind"] = resource.kind.as_str().into();
    object.mapping_at(&["metadata"]);
    if !resource.namespaced {
        object.remove_at(&["metadata", "namespace"]);
    } else if object.namespace().is_empty() {
        object.set_meta("namespace", cluster.default_namespace());
    }
}

/// Only asked of a kind that the server does not serve, so `AllowList` can be a kind of its own.
fn is_list(object: &Value) -> bool {
    object.kind() == "List" || (object.kind().ends_with("List") && object.get("items").is_some())
}

fn members(place: String, mut list: Value) -> Result<Vec<Definition>> {
    let mut members = Vec::new();
    source::add(&mut members, place, list["items"].take())?;
    if let Some(kind) = list.kind().strip_suffix("List").filter(|kind| !kind.is_empty()) {
        let implied =
            Identity { api_version: list.api_version().into(), kind: Some(kind.into()), name: None, namespace: None };
        members.iter_mut().for_each(|member| implied.complete(&mut member.object));
    }
    Ok(members)
}

struct Kinds<'a> {
    cluster: &'a Cluster,
    promised: Vec<Rc<Resource>>,
    seen: HashMap<(String, String), Option<Rc<Resource>>>,
}

impl Kinds<'_> {
    fn note_promise(&mut self, object: &Value) {
        if is_definition(object) {
            self.promised.extend(Resource::defined_by(object).into_iter().map(Rc::new));
        }
    }

    async fn of(&mut self, object: &Value) -> Result<Kind> {
        let (api_version, kind) = (object.api_version(), object.kind());
        let promised =
            self.promised.iter().find(|resource| resource.api_version == api_version && resource.answers_to(kind));
        let key = (api_version.to_owned(), kind.to_owned());
        if !self.seen.contains_key(&key) {
            let served = match promised {
                Some(_) => self.cluster.resolve_in(api_version, kind).await?,
                None => self.cluster.resolve(api_version, kind).await?,
            };
            self.seen.insert(key.clone(), served);
        }
        Ok(self.seen[&key].clone().map(Kind::Served).or(promised.cloned().map(Kind::Promised)).unwrap_or(Kind::Unknown))
    }
}

/// The end of a message about a kind that the cluster lacks: the kind or the version that was probably meant.
pub async fn kind_hint(cluster: &Cluster, kind: &str) -> String {
    let served = cluster.all_resources().await.unwrap_or_default();
    match served.iter().find(|resource| resource.answers_to(kind)) {
        Some(other) => format!("; the cluster serves it as {}", other.api_version),
        None => suggest::did_you_mean(
            kind,
            served.iter().map(|resource| resource.kind.as_str()).chain(BUILTINS.iter().map(|builtin| builtin.kind)),
        ),
    }
}

pub async fn unknown_kind(cluster: &Cluster, object: &Value) -> anyhow::Error {
    let hint = Some(kind_hint(cluster, object.kind()).await).filter(|hint| !hint.is_empty());
    let hint = hint.unwrap_or_else(|| "; is its CustomResourceDefinition installed?".into());
    anyhow!(
        "{}: Failed to find exact match for {}.{} among the cluster's kinds{hint}",
        object.id(),
        object.api_version(),
        object.kind()
    )
}

/// The live objects of one kind that `selector` matches. An empty `namespace` means all.
pub async fn select(
    cluster: &Cluster,
    resource: &Rc<Resource>,
    namespace: &str,
    selector: &Selector,
) -> Result<Vec<Target>> {
    let listed = cluster.read(Query { labels: selector.as_str(), ..Query::all(resource, namespace) }).await;
    let target = |live: Value| {
        let mut desired = json!({"metadata": {"name": live.name(), "namespace": live.namespace()}});
        settle(&mut desired, resource, cluster);
        Target { kind: Kind::Served(resource.clone()), desired, listed: Some(live) }
    };
    Ok(listed.with_context(|| format!("Failed to list {}", resource.plural))?.into_iter().map(target).collect())
}

/// Parses `label_selectors` for a task that writes, where a blank selector must not come to mean every object.
pub fn selector_for_writing(parts: &[String]) -> Result<Selector> {
    let selector = Selector::parse(parts)?;
    ensure!(
        parts.is_empty() || !selector.is_empty(),
        "label_selectors holds only blank entries, which would select everything"
    );
    Ok(selector)
}

/// How kubernetes.core names an object in messages that playbooks match on.
pub fn legacy_name(object: &Value) -> String {
    let namespace =
        if object.namespace().is_empty() { String::new() } else { format!(",namespace={}", object.namespace()) };
    format!("resource 'kind={},name={}{namespace}'", object.kind(), object.name())
}
