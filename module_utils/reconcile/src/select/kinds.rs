//! A kind as a task names it, and what to say when the cluster does not have it.

use anyhow::{Context, Error, Result, anyhow};
use cluster::{Address, Cluster, Collection, Detail, FirstRead, Selectors};
use manifest::Object;
use manifest::definition::{Defaults, Definitions};
use manifest::schema::{BUILTINS, Type};
use serde_json::{Value, json};
use text::suggest;

use super::unserved::probably_meant;
use crate::access::Access;

/// kubernetes.core's words, on which playbooks match.
pub const KIND_REQUIRED: &str = "'kind' option is required to specify the resource type.";

/// A kind in a namespace, before the cluster has been asked about it.
#[derive(Clone)]
pub struct KindRef {
    /// The kind's API group and version, or its version alone.
    pub api_version: String,
    /// The kind's name, or its plural, singular or short name.
    pub kind: String,
    /// The namespace; `None` for the context's. An empty one is refused, unless the kind has no namespaces.
    pub namespace: Option<String>,
}

impl KindRef {
    /// The collection of the kind's objects. `name`, which may be empty, and `selectors` say what the task will read
    /// of it, so that this read can be sent beside the discovery.
    pub async fn collection(&self, cluster: &Cluster, name: &str, selectors: &Selectors) -> Result<Collection> {
        let namespace = self.namespace.as_deref().unwrap_or(cluster.default_namespace());
        let Self { api_version, kind, .. } = self;
        let selectors = selectors.clone();
        cluster.read_early(&[FirstRead { api_version, kind, namespace, name, selectors, detail: Detail::Whole }]).await;
        // A stand-in for the object, by which messages name it.
        let metadata = json!({"name": name, "namespace": self.namespace});
        let named = json!({"apiVersion": self.api_version, "kind": self.kind, "metadata": metadata});
        let Some(resource) = cluster.resolve(&self.api_version, &self.kind).await.with_context(|| named.id())? else {
            return Err(unknown_kind(cluster, &named).await);
        };
        if resource.namespaced && text::is_blank(namespace) {
            return Err(Access::Write.refusal_of_empty("namespace").context(named.id()));
        }
        Collection::in_namespace(&resource, namespace).with_context(|| named.id())
    }

    /// The address of the kind's object `name`.
    pub async fn object(&self, cluster: &Cluster, name: &str) -> Result<Address> {
        let collection = self.collection(cluster, name, &Selectors::default()).await?;
        collection.object(name).with_context(|| collection.id(name))
    }

    /// A definition that gives this kind, the namespace and `name`, and nothing else.
    pub(super) fn define(self, name: Option<String>) -> Definitions {
        let Self { api_version, kind, namespace } = self;
        Definitions::from_defaults(Defaults { api_version, kind: Some(kind), name, namespace })
    }
}

/// The end of a message about a kind that the cluster lacks: the kind or the version that was probably meant.
pub async fn kind_hint(cluster: &Cluster, kind: &str) -> String {
    let served = cluster.all_resources().await.unwrap_or_default();
    if let Some(other) = served.iter().find(|resource| resource.answers_to(kind)) {
        return format!("; the cluster serves it as {}", other.api_version);
    }
    if BUILTINS.iter().any(|builtin| builtin.kind == kind) {
        return String::new();
    }
    if let Some((name, group)) = kind.split_once('.') {
        let meant = probably_meant(served, group, name).map(|meant| meant.crd_name());
        return meant.map(|meant| format!("; did you mean {}?", meant.trim_end_matches('.'))).unwrap_or_default();
    }
    let kinds = served.iter().map(|resource| resource.kind.as_str()).chain(BUILTINS.iter().map(|builtin| builtin.kind));
    let hint = suggest::did_you_mean(kind, kinds);
    if hint.is_empty() { suggest::did_you_mean(kind, served.iter().map(|other| other.plural.as_str())) } else { hint }
}

/// Whether a kind that the cluster lacks in `api_version` looks like a slip for one that it has, and not like one that
/// is yet to be installed.
pub async fn is_slip(cluster: &Cluster, api_version: &str, kind: &str) -> bool {
    let group = api_version.split_once('/').map_or("", |(group, _)| group);
    let (name, group) = kind.split_once('.').unwrap_or((kind, group));
    probably_meant(cluster.all_resources().await.unwrap_or_default(), group, name).is_some()
}

/// The error for an object whose kind the cluster lacks, or cannot be asked about.
pub async fn unknown_kind(cluster: &Cluster, object: &Value) -> Error {
    if let Err(error) = cluster.resolve_in(object.api_version(), object.kind()).await {
        return Error::new(error).context(object.id());
    }
    let mut hint = kind_hint(cluster, object.kind()).await;
    if Type::of(object).is_some() {
        let server = match cluster.server_version().await {
            Some(version) => version.to_string(),
            None => "this server".into(),
        };
        hint += &format!("; {server} lacks this built-in API, or has it turned off");
    } else if hint.is_empty() {
        hint = "; is its CustomResourceDefinition installed?".into();
    }
    let id = object.id();
    let api_version = object.api_version();
    let kind = object.kind();
    anyhow!("{id}: Failed to find exact match for {api_version}.{kind} among the cluster's kinds{hint}")
}
