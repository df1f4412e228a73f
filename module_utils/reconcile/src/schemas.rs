//! The one store of a task's schemas: built in, or else from a CustomResourceDefinition or the cluster's OpenAPI
//! document.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use cluster::{Cluster, Resource, ServerVersion};
use manifest::schema::Type;
use manifest::{Object, items, text};
use serde_json::{Map, Value, json};
use tokio::sync::OnceCell;

/// An API version and a kind.
type Key = (String, String);

/// The schemas of an OpenAPI document, by name.
type Document = Rc<Map<String, Value>>;

/// The schemas that are not built in. `None` is one that was asked for and could not be had.
#[derive(Default)]
pub struct Schemas {
    custom: RefCell<HashMap<Key, Option<Rc<Custom>>>>,
    /// The OpenAPI documents, by API version. Several kinds may ask for one at the same time.
    documents: RefCell<HashMap<String, Rc<OnceCell<Option<Document>>>>>,
}

/// The schema of one kind.
pub enum Schema {
    Builtin(Type<'static>),
    Custom(Rc<Custom>),
}

/// A schema from a CustomResourceDefinition or an OpenAPI document.
pub struct Custom {
    root: Value,
    /// What the references in `root` name.
    definitions: Document,
    /// The paths of the fields that `kubectl get` shows. Only a CRD tells.
    columns: Option<Vec<String>>,
}

impl Schema {
    /// The type of a whole object.
    pub fn root(&self) -> Type<'_> {
        match self {
            Self::Builtin(root) => *root,
            Self::Custom(custom) => Type::new(&custom.root, &custom.definitions),
        }
    }

    /// Whether the schema is of a custom kind whose controller reports in its status. Many have a status that nothing
    /// writes.
    pub fn shows_status(&self) -> bool {
        let Self::Custom(custom) = self else { return false };
        match &custom.columns {
            Some(columns) => columns.iter().any(|path| path.starts_with(".status")),
            None => self.root().field("status").is_some_and(|status| status.field("conditions").is_some()),
        }
    }
}

impl Schemas {
    /// Takes the schema of `resource` from a CRD that the task is about to write, which beats what the cluster has now.
    pub fn define(&self, resource: &Resource, crd: &Value) {
        if let Some(custom) = from_crd(crd, resource) {
            self.custom.borrow_mut().insert(key(&resource.api_version, &resource.kind), Some(Rc::new(custom)));
        }
    }

    /// The schema of `resource`. The cluster is asked for it once at most.
    pub async fn fetch(&self, cluster: &Cluster, resource: &Resource) -> Option<Schema> {
        let Resource { api_version, kind, .. } = resource;
        if Type::of_kind(api_version, kind).is_none() && !self.custom.borrow().contains_key(&key(api_version, kind)) {
            // The CRD is small and never stale, but fewer accounts may read it than the OpenAPI document.
            let custom = match cluster.read_crd(&resource.crd_name()).await {
                Some(crd) => from_crd(&crd, resource),
                None => self.published(cluster, resource).await,
            };
            self.custom.borrow_mut().insert(key(api_version, kind), custom.map(Rc::new));
        }
        self.cached(api_version, kind)
    }

    /// The schema by which this very cluster judges `resource`. For a built-in kind it is the one that the cluster
    /// publishes, since another version of Kubernetes has other fields.
    pub async fn of_cluster(&self, cluster: &Cluster, resource: &Resource) -> Option<Schema> {
        let Some(builtin) = Type::of_kind(&resource.api_version, &resource.kind) else {
            return self.fetch(cluster, resource).await;
        };
        if let Some(published) = self.published(cluster, resource).await {
            return Some(Schema::Custom(Rc::new(published)));
        }
        // A later server may know more fields than the built-in schema, so it is left to judge the write itself.
        let is_later = cluster.server_version().await.is_some_and(|version| version > ServerVersion::BUILT_IN);
        if is_later { None } else { Some(Schema::Builtin(builtin)) }
    }

    /// The schema of `resource` in the cluster's OpenAPI document.
    async fn published(&self, cluster: &Cluster, resource: &Resource) -> Option<Custom> {
        let document = self.documents.borrow_mut().entry(resource.api_version.clone()).or_default().clone();
        let read = async || cluster.openapi_schemas(&resource.api_version).await.ok().map(Rc::new);
        let definitions = document.get_or_init(read).await.clone()?;
        let wanted = json!({"group": resource.group(), "version": resource.version(), "kind": resource.kind});
        let is_of_kind = |schema: &&Value| items(&schema["x-kubernetes-group-version-kind"]).contains(&wanted);
        let root = definitions.values().find(is_of_kind)?.clone();
        Some(Custom { root, definitions, columns: None })
    }

    /// The schema of a kind, if it takes no request.
    pub fn cached(&self, api_version: &str, kind: &str) -> Option<Schema> {
        match Type::of_kind(api_version, kind) {
            Some(root) => Some(Schema::Builtin(root)),
            None => self.custom.borrow().get(&key(api_version, kind))?.clone().map(Schema::Custom),
        }
    }
}

fn key(api_version: &str, kind: &str) -> Key {
    (api_version.into(), kind.into())
}

fn from_crd(crd: &Value, resource: &Resource) -> Option<Custom> {
    let served = items(&crd["spec"]["versions"]).iter().find(|served| served["name"] == resource.version())?;
    let mut root = Value::from(served["schema"]["openAPIV3Schema"].as_object()?.clone());
    // Every object has these, whether or not its definition says so.
    root.mapping_at(&["properties"])
        .extend(["apiVersion", "kind", "metadata"].map(|field| (field.to_owned(), json!({}))));
    let columns = items(&served["additionalPrinterColumns"]).iter().map(|column| text(&column["jsonPath"]).to_owned());
    Some(Custom { root, definitions: Document::default(), columns: Some(columns.collect()) })
}
