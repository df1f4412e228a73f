//! Reads objects and lists.

use kube::core::ListMeta;
use kube::core::params::{GetParams, ListParams, Preconditions};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::address::{Address, Collection};
use super::client::Cluster;
use super::query::{Detail, Query, Selectors};
use super::write::{Run, Write};
use crate::http::error::{Error, Result};
use crate::http::request::Request;

const PAGE_SIZE: u32 = 500;
// kube asks for the first type of each alone, which an extension server may not offer.
const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/// A list, or one page of it.
#[derive(Deserialize)]
struct Page {
    metadata: Option<ListMeta>,
    // Null for an empty list on some servers; a reply without the key is not a list at all.
    #[serde(deserialize_with = "Option::deserialize")]
    items: Option<Vec<Box<RawValue>>>,
}

/// The objects of a list, as the server's own text.
#[derive(Default)]
pub(super) struct Listed {
    pub items: Vec<Box<RawValue>>,
    /// The version from which to watch it.
    pub version: String,
    /// What asks for the next page, if there is one.
    next: Option<String>,
}

impl Cluster {
    /// One object; `None` if it does not exist.
    pub async fn get(&self, address: &Address) -> Result<Option<Value>> {
        none_if_missing(self.get_existing(address).await)
    }

    /// One object, where its absence is an error like any other.
    pub async fn get_existing(&self, address: &Address) -> Result<Value> {
        let object: Value = self.send(get_request(address)?).await?.body;
        if !object.is_object() {
            return Err(Error::garbled(&self.host));
        }
        if self.writes && self.is_behind_cache() { self.past_the_cache(address, object).await } else { Ok(object) }
    }

    /// No read gets past an operator's cache, but a write does. The dry run of an empty patch answers with the object.
    async fn past_the_cache(&self, address: &Address, cached: Value) -> Result<Value> {
        match self.write(address, Write::MergePatch(json!({})), &Preconditions::default(), Run::Dry).await {
            Ok(reply) => Ok(reply.body),
            Err(error) if error.is_not_found() || error.is_transient() => Err(error),
            Err(error) => {
                self.observer.warn(format!("{}: it was read from a cache, and may be stale: {error}", address.id()));
                Ok(cached)
            }
        }
    }

    /// The objects that a query selects.
    pub async fn read(&self, query: &Query) -> Result<Vec<Value>> {
        self.parse_all(self.read_raw(query, Detail::Whole).await?)
    }

    /// The same as the server's own text, which takes a fraction of the memory.
    pub async fn read_raw(&self, query: &Query, detail: Detail) -> Result<Vec<Box<RawValue>>> {
        let request = match (query, detail) {
            (Query::Matching(collection, selectors), _) => {
                return Ok(self.list(collection, selectors, detail).await?.items);
            }
            (Query::Named(address), Detail::Whole) => get_request(address)?,
            (Query::Named(address), Detail::Metadata) => get_request(address)?.accept(METADATA),
        };
        match none_if_missing(self.send::<Box<RawValue>>(request).await)?.map(|reply| reply.body) {
            Some(object) if object.get().starts_with('{') => Ok(vec![object]),
            Some(_) => Err(Error::garbled(&self.host)),
            None => Ok(Vec::new()),
        }
    }

    /// Up to `limit` of the objects that match, and whether these are all.
    pub async fn read_some(
        &self,
        collection: &Collection,
        selectors: &Selectors,
        limit: u32,
    ) -> Result<(Vec<Value>, bool)> {
        let page = self.page(collection, &list_params(selectors).limit(limit), Detail::Whole).await?;
        Ok((self.parse_all(page.items)?, page.next.is_none()))
    }

    /// Every page of a list.
    pub(super) async fn list(&self, collection: &Collection, selectors: &Selectors, detail: Detail) -> Result<Listed> {
        let mut params = list_params(selectors).limit(PAGE_SIZE);
        let mut items = Vec::new();
        loop {
            let page = match self.page(collection, &params, detail).await {
                // The pages so far have expired; one unpaged read cannot.
                Err(error) if error.is(410) && params.continue_token.is_some() && params.limit.is_some() => {
                    (items, params) = (Vec::new(), list_params(selectors));
                    continue;
                }
                other => other?,
            };
            items.extend(page.items);
            if page.next.is_none() {
                return Ok(Listed { items, ..page });
            }
            if page.next == params.continue_token {
                return Err(Error::other(format!("{} repeats one page of a list", self.host)));
            }
            params.continue_token = page.next;
        }
    }

    async fn page(&self, collection: &Collection, params: &ListParams, detail: Detail) -> Result<Listed> {
        let request = Request::from_kube(collection.requests().list(params))?;
        let request = match detail {
            Detail::Whole => request,
            Detail::Metadata => request.accept(METADATA_LIST),
        };
        let Page { metadata, items } = self.send(request).await?.body;
        let (metadata, mut items) = (metadata.unwrap_or_default(), items.unwrap_or_default());
        let resource = collection.resource();
        let header = json!({"apiVersion": resource.api_version, "kind": resource.kind}).to_string();
        for item in &mut items {
            add_type(item, &header).map_err(|_| Error::garbled(&self.host))?;
        }
        let next = metadata.continue_.filter(|token| !token.is_empty());
        Ok(Listed { items, version: metadata.resource_version.unwrap_or_default(), next })
    }

    pub(super) fn parse_all(&self, items: Vec<Box<RawValue>>) -> Result<Vec<Value>> {
        items.into_iter().map(|item| serde_json::from_str(item.get()).map_err(|_| Error::garbled(&self.host))).collect()
    }
}

fn get_request(address: &Address) -> Result<Request> {
    let requests = address.collection().requests();
    Request::from_kube(match address.subresource_name() {
        Some(subresource) => requests.get_subresource(subresource, address.name()),
        None => requests.get(address.name(), &GetParams::default()),
    })
}

fn list_params(selectors: &Selectors) -> ListParams {
    ListParams {
        label_selector: selectors.labels.clone(),
        field_selector: selectors.fields.clone(),
        ..ListParams::default()
    }
}

/// kube's `get_opt` would also take a gateway's 404 for the object's absence.
fn none_if_missing<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(error) if error.is_not_found() => Ok(None),
        other => other.map(Some),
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
