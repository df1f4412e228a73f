//! Reads objects and lists.

use http::StatusCode;
use kube::core::params::{GetParams, ListParams, Preconditions};
use kube::core::response::reason;
use kube::core::{ListMeta, Status};
use manifest::Object;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::address::{Address, Collection};
use super::client::Cluster;
use super::query::{Detail, Query, Selectors};
use super::write::{DryRun, FieldValidation, Write};
use crate::http::error::{Error, Result};
use crate::http::request::{LARGEST_REPLY, Request, Resend};

const PAGE_SIZE: u32 = 500;
/// The limit of a list whose pages are not kept, and so have no limit on their bytes together.
const MOST_PAGES: usize = 4000;
/// The bytes that a page counts for at least, so that empty pages without end meet the limit too.
const SMALLEST_PAGE: usize = 64 << 10;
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
    /// The resourceVersion from which to watch the list.
    pub version: String,
    /// The `continue` token, if there is a next page.
    next: Option<String>,
}

impl Cluster {
    /// One object; `None` if it does not exist.
    pub async fn get(&self, address: &Address) -> Result<Option<Value>> {
        let forbidden = match none_if_missing(self.get_existing(address).await) {
            Err(error) if error.is(403) => error,
            other => return other,
        };
        // kubectl deletes and prunes by label with the RBAC verb `list`, and never needs `get`.
        let query = Query::Named(address.clone());
        let (collection, by_name) = query.as_list();
        let Ok(listed) = self.list(collection, &by_name, Detail::Whole).await else { return Err(forbidden) };
        // An extension server may ignore the selector.
        Ok(self.parse_all(listed.items)?.into_iter().find(|object| object.name() == address.name()))
    }

    /// One object, where its absence is an error like any other.
    pub async fn get_existing(&self, address: &Address) -> Result<Value> {
        let object: Value = self.send_read(address.collection(), address.name(), get_request(address)?).await?;
        if !object.is_object() {
            return Err(Error::garbled(&self.host));
        }
        if self.writes && self.is_behind_cache() { self.get_uncached(address, object).await } else { Ok(object) }
    }

    /// The object as it is stored. No read gets past an Ansible operator's cache, but the dry run of an empty patch
    /// does.
    async fn get_uncached(&self, address: &Address, cached: Value) -> Result<Value> {
        let empty_patch = Write::MergePatch(json!({}));
        match self.write(address, empty_patch, &Preconditions::default(), DryRun::All, FieldValidation::Warn).await {
            Ok(reply) => Ok(reply.body),
            Err(error) if error.is_not_found() || error.is_transient() => Err(error),
            Err(error) => {
                self.task.warn(format!("{}: it was read from a cache, and may be stale: {error}", address.id()));
                Ok(cached)
            }
        }
    }

    /// The objects that a query selects.
    pub async fn read(&self, query: &Query) -> Result<Vec<Value>> {
        self.parse_all(self.read_raw(query, Detail::Whole).await?)
    }

    /// The objects that a query selects, as the server's own text, which takes a fraction of the memory.
    pub async fn read_raw(&self, query: &Query, detail: Detail) -> Result<Vec<Box<RawValue>>> {
        let address = match query {
            Query::Matching(collection, selectors) => return Ok(self.list(collection, selectors, detail).await?.items),
            Query::Named(address) => address,
        };
        let request = first_request(query, detail)?;
        match none_if_missing(self.send_read::<Box<RawValue>>(address.collection(), address.name(), request).await)? {
            Some(object) if object.get().starts_with('{') => Ok(vec![object]),
            Some(_) => Err(Error::garbled(&self.host)),
            None => Ok(Vec::new()),
        }
    }

    /// Up to `limit` of the objects that match, and whether these are all.
    pub async fn read_first(
        &self,
        collection: &Collection,
        selectors: &Selectors,
        limit: u32,
    ) -> Result<(Vec<Value>, bool)> {
        let listed = self.page(collection, &list_params(selectors).limit(limit), Detail::Whole).await?;
        Ok((self.parse_all(listed.items)?, listed.next.is_none()))
    }

    /// [`Self::read_first`] for a list that the caller can do without: it is tried once, and given up beyond
    /// `most_bytes`.
    pub async fn read_some(
        &self,
        collection: &Collection,
        selectors: &Selectors,
        limit: u32,
        most_bytes: usize,
    ) -> Result<(Vec<Value>, bool)> {
        let request = page_request(collection, &list_params(selectors).limit(limit), Detail::Whole)?;
        let request = request.resend(Resend::Never).body_limit(most_bytes);
        let reply = self.exchange(request, |body| serde_json::from_slice(&body).ok()).await;
        let reply = reply.inspect_err(|error| self.note_warnings(collection, "", error.warnings.clone()))?;
        self.note_warnings(collection, "", reply.warnings);
        let listed = self.unpack_page(collection, reply.body)?;
        Ok((self.parse_all(listed.items)?, listed.next.is_none()))
    }

    /// Hands the objects that match to `take`, one page of `page_size` at a time, so that they need not fit in memory
    /// together.
    pub async fn read_in_pages(
        &self,
        collection: &Collection,
        selectors: &Selectors,
        page_size: u32,
        take: &mut dyn FnMut(Vec<Value>),
    ) -> Result<()> {
        let mut params = list_params(selectors).limit(page_size);
        for _ in 0..MOST_PAGES {
            let page = self.page(collection, &params, Detail::Whole).await?;
            take(self.parse_all(page.items)?);
            if page.next.is_none() {
                return Ok(());
            }
            params.continue_token = page.next;
        }
        Err(Error::other(format!("the list from {} has more than {MOST_PAGES} pages; narrow it", self.host)))
    }

    /// Every page of a list.
    pub(super) async fn list(&self, collection: &Collection, selectors: &Selectors, detail: Detail) -> Result<Listed> {
        let mut params = list_params(selectors).limit(PAGE_SIZE);
        let mut items = Vec::new();
        let mut bytes = 0;
        loop {
            let page = match self.page(collection, &params, detail).await {
                // The pages so far have expired; one unpaged read cannot.
                Err(error) if error.is(410) && params.continue_token.is_some() && params.limit.is_some() => {
                    items.clear();
                    bytes = 0;
                    params = list_params(selectors);
                    continue;
                }
                other => other?,
            };
            bytes += page.items.iter().map(|item| item.get().len()).sum::<usize>().max(SMALLEST_PAGE);
            if bytes > LARGEST_REPLY {
                let most = LARGEST_REPLY >> 20;
                return Err(Error::other(format!("the list from {} is larger than {most} MB; narrow it", self.host)));
            }
            items.extend(page.items);
            if page.next.is_none() {
                // What was read early is older than this list, and might contradict it.
                self.early.discard_answers();
                return Ok(Listed { items, ..page });
            }
            if page.next == params.continue_token {
                return Err(Error::other(format!("{} repeats one page of a list", self.host)));
            }
            params.continue_token = page.next;
        }
    }

    async fn page(&self, collection: &Collection, params: &ListParams, detail: Detail) -> Result<Listed> {
        if collection.resource().is_foreseen {
            return Ok(Listed::default());
        }
        let request = page_request(collection, params, detail)?;
        let page = self.send_read(collection, "", request).await?;
        self.unpack_page(collection, page)
    }

    fn unpack_page(&self, collection: &Collection, Page { metadata, items }: Page) -> Result<Listed> {
        let metadata = metadata.unwrap_or_default();
        let mut items = items.unwrap_or_default();
        let resource = collection.resource();
        let type_meta = json!({"apiVersion": resource.api_version, "kind": resource.kind}).to_string();
        for item in &mut items {
            add_type(item, &type_meta).map_err(|_| Error::garbled(&self.host))?;
        }
        let next = metadata.continue_.filter(|token| !token.is_empty());
        Ok(Listed { items, version: metadata.resource_version.unwrap_or_default(), next })
    }

    /// The objects in the texts that [`Self::read_raw`] gives.
    pub fn parse_all(&self, items: Vec<Box<RawValue>>) -> Result<Vec<Value>> {
        items.into_iter().map(|item| serde_json::from_str(item.get()).map_err(|_| Error::garbled(&self.host))).collect()
    }

    /// Sends a read of the object `name` in `collection`, or with an empty name of the collection itself.
    async fn send_read<T: DeserializeOwned>(&self, collection: &Collection, name: &str, request: Request) -> Result<T> {
        if collection.resource().is_foreseen {
            let message = format!("{} \"{name}\" not found", collection.resource().crd_name());
            return Err(Error::from_status(StatusCode::NOT_FOUND, Status::failure(&message, reason::NOT_FOUND)));
        }
        match self.send(request).await {
            Ok(reply) => {
                self.note_warnings(collection, name, reply.warnings);
                Ok(reply.body)
            }
            Err(error) => Err(self.explain_bare_404(error, collection.resource()).await),
        }
    }

    fn note_warnings(&self, collection: &Collection, name: &str, warnings: Vec<String>) {
        for warning in warnings {
            self.warnings.note(collection.id(name), warning);
        }
    }
}

/// The request with which the reading of `query` begins.
pub(super) fn first_request(query: &Query, detail: Detail) -> Result<Request> {
    match (query, detail) {
        (Query::Matching(collection, selectors), _) => {
            page_request(collection, &list_params(selectors).limit(PAGE_SIZE), detail)
        }
        (Query::Named(address), Detail::Whole) => get_request(address),
        (Query::Named(address), Detail::Metadata) => Ok(get_request(address)?.accept(METADATA)),
    }
}

fn page_request(collection: &Collection, params: &ListParams, detail: Detail) -> Result<Request> {
    let request = Request::from_kube(collection.requests().list(params))?;
    Ok(match detail {
        Detail::Whole => request,
        Detail::Metadata => request.accept(METADATA_LIST),
    })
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

/// `None` where the API server says that the object is absent. kube's `get_opt` would believe a gateway's 404 too.
fn none_if_missing<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(error) if error.is_not_found() => Ok(None),
        other => other.map(Some),
    }
}

/// Adds `apiVersion` and `kind`, which the items of a built-in kind lack. `type_meta` is a JSON object with the two.
fn add_type(item: &mut Box<RawValue>, type_meta: &str) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    struct Typed {
        kind: Option<IgnoredAny>,
    }
    if serde_json::from_str::<Typed>(item.get())?.kind.is_none() {
        // The two texts are spliced, since parsing each item would take many times the memory.
        *item = RawValue::from_string(format!("{},{}", &type_meta[..type_meta.len() - 1], &item.get()[1..]))?;
    }
    Ok(())
}
