//! Asks the server what a kind is. Only the group that a task needs is asked for, and nothing outlives the task.
//!
//! kube's discovery fails whole on one group that is down, knows a kind by its exact name alone, and finds nothing on a
//! server without aggregated discovery.

use std::rc::Rc;

use futures::StreamExt;
use http::StatusCode;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIGroup, APIResource, APIResourceList};
use kube::core::Status;
use kube::core::response::reason;
use manifest::schema::BUILTINS;
use manifest::{Object, items, text};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::client::Cluster;
use super::resource::{Resource, api_path, texts};
use crate::http::error::{Error, Result};
use crate::http::request::Request;
use crate::http::retry::Policy;

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";
const GROUPS_AT_ONCE: usize = 8;
/// How often discovery is asked whether a kind has gone.
const GONE_KIND_CHECKS: u32 = 4;

impl Cluster {
    /// The resource that `kind` names in `api_version`. A version without a group is looked for in every group.
    /// One whose CustomResourceDefinition has just been written is waited for, and in check mode one is found that an
    /// earlier task would have brought.
    pub async fn resolve(&self, api_version: &str, kind: &str) -> Result<Option<Rc<Resource>>> {
        if let Some(confirmed) = self.early.kind(api_version, kind) {
            return Ok(Some(confirmed));
        }
        if let Some(found) = self.resolve_in(api_version, kind).await? {
            return Ok(Some(found));
        }
        // A built-in kind whose group was left out, such as a Deployment in `v1`, needs no listing of all groups.
        let builtin = BUILTINS
            .iter()
            .find(|builtin| builtin.kind == kind && builtin.is_in(api_version) && builtin.api_version != api_version);
        if let Some(builtin) = builtin
            && let Some(found) = self.resolve_in(builtin.api_version, kind).await?
        {
            return Ok(Some(found));
        }
        // Asked for even where the group is named: it shows that a 404 came from the API server and not from a gateway.
        let all = self.all_resources().await?;
        let found = if api_version.contains('/') {
            let has_come = all.iter().any(|resource| resource.api_version == api_version && resource.answers_to(kind));
            if has_come { self.resolve_in(api_version, kind).await? } else { None }
        } else {
            in_any_group(all, api_version, kind)?
        };
        match found.or_else(|| self.foreseen_kind(api_version, kind)) {
            Some(found) => Ok(Some(found)),
            None => self.resolve_pending(all, api_version, kind).await,
        }
    }

    /// The resource that `kind` names in exactly this group and version. A miss is always asked about afresh.
    pub async fn resolve_in(&self, api_version: &str, kind: &str) -> Result<Option<Rc<Resource>>> {
        if let Some(confirmed) = self.early.kind(api_version, kind).filter(|found| found.api_version == api_version) {
            return Ok(Some(confirmed));
        }
        if let Some(known) = self.kinds_by_version.borrow().get(api_version) {
            let found = pick(known, kind);
            // The core group gains no kinds while a server runs.
            if found.is_some() || api_version == "v1" {
                return Ok(found);
            }
        }
        let resources: Vec<_> = self.resources_in(api_version).await?.into_iter().map(Rc::new).collect();
        let found = pick(&resources, kind);
        self.kinds_by_version.borrow_mut().insert(api_version.into(), resources);
        Ok(found)
    }

    /// Every resource in every version, by the server's priority, as they were when the task first asked.
    /// A group that is down is left out with a warning.
    pub async fn all_resources(&self) -> Result<&[Rc<Resource>]> {
        if let Some(known) = self.all_kinds.get() {
            return Ok(known);
        }
        let groups = self.send::<Value>(Request::get("/apis").accept(AGGREGATED));
        let (groups, core) = tokio::join!(groups, self.resources_in("v1"));
        let answer = groups?.body;
        let mut all = mark_preferred(core?, true);
        // A server answers in one of two forms, so one of these adds nothing.
        all.extend(self.read_aggregated(items(&answer["items"])));
        all.extend(self.ask_each_group(&self.groups_in(&answer)?).await);
        Ok(self.all_kinds.get_or_init(|| all.into_iter().map(Rc::new).collect()))
    }

    /// The names of the API groups beside the core group.
    pub async fn group_names(&self) -> Result<Vec<String>> {
        let groups = self.groups_in(&self.send(Request::get("/apis")).await?.body)?;
        Ok(groups.into_iter().map(|group| group.name).collect())
    }

    /// The server's answer to `/version`.
    pub async fn version(&self) -> Result<Value> {
        Ok(self.send(Request::get("/version")).await?.body)
    }

    /// The OpenAPI v3 schemas of one group and version, by name.
    pub async fn openapi_schemas(&self, api_version: &str) -> Result<Map<String, Value>> {
        let mut document: Value = self.send(Request::get(format!("/openapi/v3{}", api_path(api_version)))).await?.body;
        Ok(std::mem::take(document.mapping_at(&["components", "schemas"])))
    }

    /// `error`, or the server's own "not found" where it comes from a kind that has gone since it was looked up. The
    /// server answers for such a kind with a bare 404, as a gateway would for one that is still there.
    pub(super) async fn explain_bare_404(&self, error: Error, resource: &Resource) -> Error {
        if !error.is(404) || error.is_not_found() || !resource.group().contains('.') {
            return error;
        }
        // Discovery learns of a deleted CustomResourceDefinition a moment after its objects' handler does.
        for attempt in 0..GONE_KIND_CHECKS {
            let Ok(served) = self.resources_in(&resource.api_version).await else { break };
            if served.iter().all(|other| other.plural != resource.plural) {
                // The listing of groups shows that it is the API server that answers.
                if self.group_names().await.is_err() {
                    break;
                }
                let message = format!("the cluster no longer serves {} in {}", resource.kind, resource.api_version);
                return Error::from_status(StatusCode::NOT_FOUND, Status::failure(&message, reason::NOT_FOUND));
            }
            tokio::time::sleep(Policy::pause(attempt)).await;
        }
        error
    }

    /// The resources of one group and version; none if the server lacks that.
    async fn resources_in(&self, api_version: &str) -> Result<Vec<Resource>> {
        let answer: Value = match self.send(Request::get(api_path(api_version))).await {
            Ok(reply) => reply.body,
            Err(error) if error.is(404) && api_version != "v1" => return Ok(Vec::new()),
            Err(error) => return Err(error),
        };
        // Every field of the type may be missing, so any JSON object would pass for an empty list.
        let is_list = answer.kind() == "APIResourceList" || answer["resources"].is_array();
        match APIResourceList::deserialize(&answer) {
            Ok(list) if is_list => Ok(stored_first(from_list(&list.resources, api_version))),
            _ => Err(Error::garbled(&self.host)),
        }
    }

    fn groups_in(&self, answer: &Value) -> Result<Vec<APIGroup>> {
        let groups = Option::deserialize(&answer["groups"]).map_err(|_| Error::garbled(&self.host))?;
        Ok(groups.unwrap_or_default())
    }

    /// The resources of aggregated discovery. They are read as JSON, because kube's types for them refuse the
    /// `verbs: null` that extension servers send.
    fn read_aggregated(&self, groups: &[Value]) -> Vec<Resource> {
        let mut all = Vec::new();
        for group in groups {
            // The versions come in the order of preference.
            for (rank, version) in items(&group["versions"]).iter().enumerate() {
                let api_version = format!("{}/{}", group.name(), text(&version["version"]));
                if version["freshness"] == "Stale" {
                    self.warn_unavailable(&api_version);
                }
                let entries = items(&version["resources"]).iter();
                let resources = entries.filter_map(|entry| from_aggregated(entry, &api_version, rank == 0));
                all.extend(stored_first(resources.collect()));
            }
        }
        all
    }

    /// The resources of each version of `groups`, for a server without aggregated discovery.
    async fn ask_each_group(&self, groups: &[APIGroup]) -> Vec<Resource> {
        let versions = groups.iter().flat_map(|group| group.versions.iter().map(move |version| (group, version)));
        let lists = futures::stream::iter(versions).map(async |(group, version)| {
            let listed = self.resources_in(&version.group_version).await.unwrap_or_else(|_| {
                self.warn_unavailable(&version.group_version);
                Vec::new()
            });
            mark_preferred(listed, group.preferred_version.as_ref() == Some(version))
        });
        lists.buffered(GROUPS_AT_ONCE).concat().await
    }

    fn warn_unavailable(&self, api_version: &str) {
        self.task.warn(format!("The API {api_version} is unavailable, so its kinds are left out."));
    }
}

/// Sorts by preference. Of two resources with one kind, the one that stores objects is meant: OpenShift lists
/// `processedtemplates`, which only answers, before `templates`.
fn stored_first(mut resources: Vec<Resource>) -> Vec<Resource> {
    resources.sort_by_key(|resource| !resource.is_stored());
    resources
}

/// The resource that `kind` names. An exact kind wins over a plural or a short name of another.
fn pick(resources: &[Rc<Resource>], kind: &str) -> Option<Rc<Resource>> {
    let exact = resources.iter().find(|resource| resource.kind == kind);
    exact.or_else(|| resources.iter().find(|resource| resource.answers_to(kind))).cloned()
}

/// The resource that `kind` names in `version` of any group. A custom kind that is in several groups is refused.
fn in_any_group(all: &[Rc<Resource>], version: &str, kind: &str) -> Result<Option<Rc<Resource>>> {
    let mut candidates: Vec<_> = all.iter().filter(|resource| resource.answers_to(kind)).collect();
    // `v1` is also what a task says when it names no version, so then any version will do. A kind that comes with its
    // group gets that group's preferred one, as in kubectl.
    if version != "v1" || (!kind.contains('.') && candidates.iter().any(|resource| resource.version() == version)) {
        candidates.retain(|resource| resource.version() == version);
    }
    let Some(&first) = candidates.first() else { return Ok(None) };
    let is_builtin = BUILTINS.iter().any(|builtin| builtin.api_version == first.api_version);
    match candidates.iter().find(|other| other.group() != first.group()) {
        Some(other) if !is_builtin => Err(Error::other(format!(
            "the kind {kind} is in both {} and {}; set api_version",
            first.api_version, other.api_version
        ))),
        _ => Ok(Some(first.clone())),
    }
}

fn mark_preferred(resources: Vec<Resource>, preferred: bool) -> Vec<Resource> {
    resources.into_iter().map(|resource| Resource { preferred, ..resource }).collect()
}

/// The resources of an APIResourceList, which names a subresource as an entry of its own, such as `deployments/scale`.
fn from_list(entries: &[APIResource], api_version: &str) -> Vec<Resource> {
    let resource = |entry: &APIResource| {
        let prefix = format!("{}/", entry.name);
        Resource {
            api_version: api_version.into(),
            kind: entry.kind.clone(),
            plural: entry.name.clone(),
            // Old servers leave it empty for built-in kinds.
            singular: if entry.singular_name.is_empty() {
                entry.kind.to_lowercase()
            } else {
                entry.singular_name.clone()
            },
            short_names: entry.short_names.clone().unwrap_or_default(),
            categories: entry.categories.clone().unwrap_or_default(),
            verbs: entry.verbs.clone(),
            subresources: entries
                .iter()
                .filter_map(|other| other.name.strip_prefix(&prefix))
                .map(str::to_owned)
                .collect(),
            namespaced: entry.namespaced,
            preferred: false,
            is_foreseen: false,
        }
    };
    entries.iter().filter(|entry| !entry.name.contains('/')).map(resource).collect()
}

fn from_aggregated(entry: &Value, api_version: &str, preferred: bool) -> Option<Resource> {
    Some(Resource {
        api_version: api_version.into(),
        kind: entry["responseKind"]["kind"].as_str()?.into(),
        plural: text(&entry["resource"]).into(),
        singular: text(&entry["singularResource"]).into(),
        short_names: texts(&entry["shortNames"]),
        categories: texts(&entry["categories"]),
        verbs: texts(&entry["verbs"]),
        subresources: items(&entry["subresources"]).iter().map(|member| text(&member["subresource"]).into()).collect(),
        namespaced: entry["scope"] == "Namespaced",
        preferred,
        is_foreseen: false,
    })
}
