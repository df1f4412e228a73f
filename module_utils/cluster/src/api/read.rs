//! Reading and writing objects. In a dry run every write asks the server to store nothing.

use http::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::client::Cluster;
use super::discovery::Resource;
use crate::http::error::{Error, Result};
use crate::http::request::Request;
use crate::http::response::Reply;

const PAGE_SIZE: usize = 500;
const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

/// Which objects to read. An empty text narrows nothing.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    /// Their kind.
    pub resource: &'a Resource,
    /// Their namespace.
    pub namespace: &'a str,
    /// The name of the one object.
    pub name: &'a str,
    /// A label selector.
    pub labels: &'a str,
    /// A field selector.
    pub fields: &'a str,
    /// Whether to leave out all but their metadata.
    pub metadata_only: bool,
}

impl<'a> Query<'a> {
    /// All objects of a kind in a namespace.
    pub fn all(resource: &'a Resource, namespace: &'a str) -> Self {
        Self::named(resource, namespace, "")
    }

    /// One object.
    pub fn named(resource: &'a Resource, namespace: &'a str, name: &'a str) -> Self {
        Self { resource, namespace, name, labels: "", fields: "", metadata_only: false }
    }

    /// Whether a plain GET answers it, for which an account needs no right to list.
    pub fn is_single(&self) -> bool {
        !self.name.is_empty()
            && self.labels.is_empty()
            && self.fields.is_empty()
            && !(self.resource.namespaced && self.namespace.is_empty())
    }

    pub(crate) fn collection(&self) -> Result<Request> {
        let escaped = self.name.replace('\\', "\\\\").replace(',', "\\,").replace('=', "\\=");
        let by_name = if self.name.is_empty() { String::new() } else { format!("metadata.name={escaped}") };
        let fields =
            [by_name.as_str(), self.fields].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(",");
        Ok(Request::get(self.resource.path(self.namespace, "")?)
            .query("labelSelector", self.labels)
            .query("fieldSelector", fields))
    }
}

/// How the server is to read a patch.
#[derive(Clone, Copy)]
pub enum PatchType {
    /// RFC 7386.
    Merge,
    /// Kubernetes' strategic merge.
    Strategic,
    /// RFC 6902. Never sent twice unless the first attempt surely failed.
    Json,
    /// Server-side apply.
    Apply {
        /// Whether to take fields that another manager holds.
        force: bool,
    },
}

#[derive(Deserialize)]
struct Page {
    #[serde(default)]
    metadata: Value,
    // Null for an empty list on some servers; a reply without the key is not a list at all.
    #[serde(deserialize_with = "Option::deserialize")]
    items: Option<Vec<Box<RawValue>>>,
}

impl Cluster {
    /// One object; `None` if it does not exist.
    pub async fn get(&self, resource: &Resource, namespace: &str, name: &str) -> Result<Option<Value>> {
        Ok(self.read(Query::named(resource, namespace, name)).await?.into_iter().next())
    }

    /// The objects that a query selects.
    pub async fn read(&self, query: Query<'_>) -> Result<Vec<Value>> {
        self.parse_all(self.read_raw(query).await?)
    }

    /// The same as the server's own text, which takes a fraction of the memory.
    pub async fn read_raw(&self, query: Query<'_>) -> Result<Vec<Box<RawValue>>> {
        if !query.is_single() {
            return Ok(self.list(query).await?.0);
        }
        let request = Request::get(query.resource.path(query.namespace, query.name)?);
        match self.send::<Box<RawValue>>(if query.metadata_only { request.accept(METADATA) } else { request }).await {
            Ok(reply) if reply.body.get().starts_with('{') => Ok(vec![self.heard(reply)]),
            Ok(_) => Err(Error::garbled(&self.host)),
            Err(error) if error.is_not_found() => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }

    /// Up to `limit` of the objects that a query selects, and whether these are all.
    pub async fn read_some(&self, query: Query<'_>, limit: usize) -> Result<(Vec<Value>, bool)> {
        let page = self.page(query, query.collection()?.query("limit", limit)).await?;
        Ok((self.parse_all(page.items.unwrap_or_default())?, manifest::text(&page.metadata["continue"]).is_empty()))
    }

    /// Every page of a list, and the version from which to watch it.
    pub(crate) async fn list(&self, query: Query<'_>) -> Result<(Vec<Box<RawValue>>, String)> {
        let (mut items, mut token, mut limit) = (Vec::new(), String::new(), PAGE_SIZE.to_string());
        loop {
            match self.page(query, query.collection()?.query("limit", &limit).query("continue", &token)).await {
                // The pages so far have expired; one unpaged read cannot.
                Err(error) if error.is(410) && !token.is_empty() && !limit.is_empty() => {
                    (items, token, limit) = Default::default()
                }
                Err(error) => return Err(error),
                Ok(page) => {
                    items.extend(page.items.unwrap_or_default());
                    match manifest::text(&page.metadata["continue"]) {
                        "" => return Ok((items, manifest::text(&page.metadata["resourceVersion"]).into())),
                        next if next == token => {
                            return Err(Error::other(format!("{} repeats one page of a list", self.host)));
                        }
                        next => token = next.into(),
                    }
                }
            }
        }
    }

    async fn page(&self, query: Query<'_>, request: Request) -> Result<Page> {
        let mut page: Page =
            self.heard(self.send(if query.metadata_only { request.accept(METADATA_LIST) } else { request }).await?);
        let header = json!({"apiVersion": query.resource.api_version, "kind": query.resource.kind}).to_string();
        for item in page.items.iter_mut().flatten() {
            add_type(item, &header).map_err(|_| Error::garbled(&self.host))?;
        }
        Ok(page)
    }

    pub(crate) fn parse_all(&self, items: Vec<Box<RawValue>>) -> Result<Vec<Value>> {
        items.into_iter().map(|item| serde_json::from_str(item.get()).map_err(|_| Error::garbled(&self.host))).collect()
    }

    fn heard<T>(&self, reply: Reply<T>) -> T {
        reply.warnings.into_iter().for_each(|warning| self.observer.warn(warning));
        reply.body
    }

    /// Posts `object` to the collection, or the subresource, at `path`.
    pub async fn create(&self, path: &str, object: &Value, manager: &str) -> Result<Reply<Value>> {
        self.write(Request::post(path).body("application/json", object.to_string()), manager).await
    }

    /// Puts `object` in the place of the one at `path`.
    pub async fn replace(&self, path: &str, object: &Value, manager: &str) -> Result<Reply<Value>> {
        self.write(Request::new(Method::PUT, path).body("application/json", object.to_string()), manager).await
    }

    /// Patches the object, or the subresource, at `path`.
    pub async fn patch(&self, path: &str, patch_type: PatchType, patch: &Value, manager: &str) -> Result<Reply<Value>> {
        let with = |media_type| Request::new(Method::PATCH, path).body(media_type, patch.to_string());
        let request = match patch_type {
            PatchType::Merge => with("application/merge-patch+json"),
            PatchType::Strategic => with("application/strategic-merge-patch+json"),
            PatchType::Json => with("application/json-patch+json").once(),
            PatchType::Apply { force } => with("application/apply-patch+yaml").query("force", force),
        };
        self.write(request, manager).await
    }

    /// Deletes the object at `path`. `options` holds the fields of a DeleteOptions.
    pub async fn delete(&self, path: &str, mut options: serde_json::Map<String, Value>) -> Result<Reply<Value>> {
        options.extend([("apiVersion".into(), "v1".into()), ("kind".into(), "DeleteOptions".into())]);
        if self.is_dry_run() {
            // Where a DELETE has a body, the server ignores its query.
            options.insert("dryRun".into(), json!(["All"]));
        }
        self.write(Request::new(Method::DELETE, path).body("application/json", Value::from(options).to_string()), "")
            .await
    }

    /// Sends any write, under the field manager `manager`.
    pub async fn write(&self, request: Request, manager: &str) -> Result<Reply<Value>> {
        let reply: Reply<Value> = self
            .send(request.query("fieldManager", manager).query("dryRun", if self.is_dry_run() { "All" } else { "" }))
            .await?;
        if reply.body.is_object() { Ok(reply) } else { Err(Error::garbled(&self.host)) }
    }
}

/// Items of built-in kinds come without `apiVersion` and `kind`; `header` is an object that holds the two.
fn add_type(item: &mut Box<RawValue>, header: &str) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    struct Typed {
        kind: Option<IgnoredAny>,
    }
    if serde_json::from_str::<Typed>(item.get())?.kind.is_none() {
        *item = RawValue::from_string(format!("{},{}", &header[..header.len() - 1], &item.get()[1..]))?;
    }
    Ok(())
}
