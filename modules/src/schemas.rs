//! The schema of any kind: built in, or else from a CustomResourceDefinition or the cluster's OpenAPI document.

use std::collections::HashMap;

use cluster::{Cluster, Request, Resource};
use manifest::schema::Type;
use manifest::{Object, items};
use serde_json::{Map, Value, json};

use crate::targets::{Target, is_definition};

/// The schemas of some custom kinds, by API version and kind.
#[derive(Default)]
pub struct Schemas(HashMap<(String, String), Option<Custom>>);

struct Custom {
    root: Value,
    definitions: Map<String, Value>,
}

impl Schemas {
    /// Fetches the schemas of those `targets` that are `wanted` and not built in. One that cannot be had is left out.
    pub async fn fetch(cluster: &Cluster, targets: &[Target], wanted: impl Fn(&Value) -> bool) -> Self {
        let mut schemas = Self::default();
        for target in targets.iter().filter(|target| Type::of(&target.desired).is_none() && wanted(&target.desired)) {
            let Some(resource) = target.kind.resource().filter(|_| !schemas.0.contains_key(&key(&target.desired)))
            else {
                continue;
            };
            let name = format!("{}.{}", resource.plural, resource.group());
            let in_task =
                targets.iter().map(|other| &other.desired).filter(|other| is_definition(other) && other.name() == name);
            let custom = match in_task.filter_map(|definition| from_definition(definition, resource)).next_back() {
                Some(custom) => Some(custom),
                None => from_cluster(cluster, resource, &name).await,
            };
            schemas.0.insert(key(&target.desired), custom);
        }
        schemas
    }

    pub fn type_of(&self, object: &Value) -> Option<Type<'_>> {
        Type::of(object)
            .or_else(|| self.0.get(&key(object))?.as_ref().map(|custom| Type::new(&custom.root, &custom.definitions)))
    }
}

fn key(object: &Value) -> (String, String) {
    (object.api_version().into(), object.kind().into())
}

fn version(resource: &Resource) -> &str {
    resource.api_version.rsplit('/').next().unwrap_or_default()
}

fn from_definition(definition: &Value, resource: &Resource) -> Option<Custom> {
    let served = items(&definition["spec"]["versions"]).iter().find(|served| served["name"] == version(resource))?;
    let mut root = Some(served["schema"]["openAPIV3Schema"].clone()).filter(Value::is_object)?;
    // Every object has these, whether or not its definition says so.
    root.mapping_at(&["properties"])
        .extend(["apiVersion", "kind", "metadata"].map(|field| (field.to_owned(), json!({}))));
    Some(Custom { root, definitions: Map::new() })
}

/// The definition is small and never stale, but fewer accounts may read it than the OpenAPI document.
async fn from_cluster(cluster: &Cluster, resource: &Resource, name: &str) -> Option<Custom> {
    let request = Request::get(format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{name}"));
    if let Ok(reply) = cluster.send(request).await {
        return from_definition(&reply.body, resource);
    }
    let definitions = cluster.schemas(&resource.api_version).await.ok()?;
    let wanted = json!({"group": resource.group(), "version": version(resource), "kind": resource.kind});
    let root = definitions
        .values()
        .find(|schema| items(&schema["x-kubernetes-group-version-kind"]).contains(&wanted))?
        .clone();
    Some(Custom { root, definitions })
}
