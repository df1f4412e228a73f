//! A kind as a task names it, and what to say when the cluster does not have it.

use anyhow::{Context, Error, Result, anyhow};
use cluster::{Address, Cluster, Collection, Detail, FirstRead, Selectors};
use manifest::Object;
use manifest::definition::{Defaults, Definitions};
use manifest::schema::{BUILTINS, Type};
use serde_json::{Value, json};
use text::suggest;

use crate::access::Access;

/// kubernetes.core's words, on which playbooks match.
pub const KIND_REQUIRED: &str = "'kind' option is required to specify the resource type.";

/// A kind in a namespace, before the cluster has been asked about it.
#[derive(Clone)]
pub struct KindRef {
    /// Its group and version, or its version alone.
    pub api_version: String,
    /// Its name, or its plural, singular or short name.
    pub kind: String,
    /// `None` for the context's. An empty one is refused, unless the kind has no namespaces.
    pub namespace: Option<String>,
}

impl KindRef {
    /// Its objects, of which the task is about to read those that have this `name`, unless it is empty, and match.
    pub async fn collection(&self, cluster: &Cluster, name: &str, selectors: &Selectors) -> Result<Collection> {
        let namespace = self.namespace.as_deref().unwrap_or(cluster.default_namespace());
        let (api_version, kind, selectors) = (&self.api_version, &self.kind, selectors.clone());
        cluster.read_early(&[FirstRead { api_version, kind, namespace, name, selectors, detail: Detail::Whole }]).await;
        let metadata = json!({"name": name, "namespace": self.namespace});
        let named = json!({"apiVersion": self.api_version, "kind": self.kind, "metadata": metadata});
        let Some(resource) = cluster.resolve(&self.api_version, &self.kind).await.with_context(|| named.id())? else {
            return Err(unknown_kind(cluster, &named).await);
        };
        if resource.namespaced && namespace.trim().is_empty() {
            return Err(Access::Write.refusal_of_empty("namespace").context(named.id()));
        }
        Collection::in_namespace(&resource, namespace).with_context(|| named.id())
    }

    /// Its object `name`.
    pub async fn object(&self, cluster: &Cluster, name: &str) -> Result<Address> {
        let collection = self.collection(cluster, name, &Selectors::default()).await?;
        collection.object(name).with_context(|| collection.id(name))
    }

    /// The definition of one of its objects, which says nothing else.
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
    let known = served.iter().map(|resource| resource.kind.as_str()).chain(BUILTINS.iter().map(|builtin| builtin.kind));
    suggest::did_you_mean(kind, known)
}

/// The error for an object whose kind the cluster lacks, or cannot be asked about.
pub async fn unknown_kind(cluster: &Cluster, object: &Value) -> Error {
    if let Err(error) = cluster.resolve_in(object.api_version(), object.kind()).await {
        return Error::new(error).context(object.id());
    }
    let mut hint = kind_hint(cluster, object.kind()).await;
    if Type::of(object).is_some() {
        let server = cluster.server_version().await.map_or("this server".into(), |release| release.to_string());
        hint += &format!("; {server} lacks this built-in API, or has it turned off");
    } else if hint.is_empty() {
        hint = "; is its CustomResourceDefinition installed?".into();
    }
    let (id, api_version, kind) = (object.id(), object.api_version(), object.kind());
    anyhow!("{id}: Failed to find exact match for {api_version}.{kind} among the cluster's kinds{hint}")
}
