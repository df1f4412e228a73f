//! The one store of a task's schemas: built in, or else from a CustomResourceDefinition or the cluster's OpenAPI document.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use cluster::{Address, Cluster, Resource};
use manifest::schema::Type;
use manifest::{Object, items};
use serde_json::{Map, Value, json};

/// An API version and a kind.
type Key = (String, String);

/// The schemas of custom kinds. `None` is one that was asked for and could not be had.
#[derive(Default)]
pub struct Schemas(RefCell<HashMap<Key, Option<Rc<Custom>>>>);

/// The schema of one kind.
pub enum Schema {
    Builtin(Type<'static>),
    Custom(Rc<Custom>),
}

pub struct Custom {
    root: Value,
    /// What the references in `root` name.
    definitions: Map<String, Value>,
}

impl Schema {
    /// The type of a whole object.
    pub fn root(&self) -> Type<'_> {
        match self {
            Self::Builtin(root) => *root,
            Self::Custom(custom) => Type::new(&custom.root, &custom.definitions),
        }
    }
}

impl Schemas {
    /// Takes the schema of `resource` from a CRD that the task is about to write, which beats what the cluster has now.
    pub fn define(&self, resource: &Resource, crd: &Value) {
        if let Some(custom) = from_crd(crd, resource) {
            self.0.borrow_mut().insert(key(&resource.api_version, &resource.kind), Some(Rc::new(custom)));
        }
    }

    /// The schema of `resource`. The cluster is asked for it once at most.
    pub async fn fetch(&self, cluster: &Cluster, resource: &Resource) -> Option<Schema> {
        let (api_version, kind) = (&resource.api_version, &resource.kind);
        if Type::of_kind(api_version, kind).is_none() && !self.0.borrow().contains_key(&key(api_version, kind)) {
            let custom = from_cluster(cluster, resource).await;
            self.0.borrow_mut().insert(key(api_version, kind), custom.map(Rc::new));
        }
        self.at_hand(api_version, kind)
    }

    /// The schema of a kind, if it takes no request.
    pub fn at_hand(&self, api_version: &str, kind: &str) -> Option<Schema> {
        match Type::of_kind(api_version, kind) {
            Some(root) => Some(Schema::Builtin(root)),
            None => self.0.borrow().get(&key(api_version, kind))?.clone().map(Schema::Custom),
        }
    }
}

fn key(api_version: &str, kind: &str) -> Key {
    (api_version.into(), kind.into())
}

fn from_crd(crd: &Value, resource: &Resource) -> Option<Custom> {
    let served = items(&crd["spec"]["versions"]).iter().find(|served| served["name"] == resource.version())?;
    let mut root = Some(served["schema"]["openAPIV3Schema"].clone()).filter(Value::is_object)?;
    // Every object has these, whether or not its definition says so.
    root.mapping_at(&["properties"])
        .extend(["apiVersion", "kind", "metadata"].map(|field| (field.to_owned(), json!({}))));
    Some(Custom { root, definitions: Map::new() })
}

/// The CRD is small and never stale, but fewer accounts may read it than the OpenAPI document.
async fn from_cluster(cluster: &Cluster, resource: &Resource) -> Option<Custom> {
    let address = Address::new(&Resource::crds(), "", &resource.crd_name()).ok()?;
    if let Ok(crd) = cluster.get_existing(&address).await {
        return from_crd(&crd, resource);
    }
    let definitions = cluster.openapi_schemas(&resource.api_version).await.ok()?;
    let wanted = json!({"group": resource.group(), "version": resource.version(), "kind": resource.kind});
    let is_of_kind = |schema: &&Value| items(&schema["x-kubernetes-group-version-kind"]).contains(&wanted);
    let root = definitions.values().find(is_of_kind)?.clone();
    Some(Custom { root, definitions })
}
