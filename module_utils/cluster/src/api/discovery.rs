//! What the server says a kind is. Only the group that a task needs is asked for, and nothing is kept on disk.

use std::rc::Rc;

use futures::StreamExt;
use manifest::schema::BUILTINS;
use manifest::{items, text};
use serde_json::Value;

use super::client::Cluster;
use crate::http::error::{Error, Result};
use crate::http::request::{Request, encode};

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";

/// A kind, as one API version serves it.
#[derive(Clone, Debug, Default)]
pub struct Resource {
    /// Such as `apps/v1`.
    pub api_version: String,
    /// Such as `Deployment`.
    pub kind: String,
    /// Its name in URLs.
    pub plural: String,
    /// Its name in the singular.
    pub singular: String,
    /// Its abbreviations.
    pub short_names: Vec<String>,
    /// The groups of kinds that it belongs to, such as `all`.
    pub categories: Vec<String>,
    /// What may be done with it.
    pub verbs: Vec<String>,
    /// Such as `scale` and `status`.
    pub subresources: Vec<String>,
    /// Whether its objects live in namespaces.
    pub namespaced: bool,
    /// Whether this is the version that its group prefers. Only [`Cluster::all_resources`] knows.
    pub preferred: bool,
}

impl Resource {
    /// The kind as each served version of a CustomResourceDefinition will offer it.
    pub fn defined_by(definition: &Value) -> Vec<Self> {
        let (spec, names) = (&definition["spec"], &definition["spec"]["names"]);
        let served = items(&spec["versions"]).iter().filter(|version| version["served"] != false);
        let resource = |version: &Value| Self {
            api_version: format!("{}/{}", text(&spec["group"]), text(&version["name"])),
            kind: text(&names["kind"]).into(),
            plural: text(&names["plural"]).into(),
            singular: text(&names["singular"]).into(),
            short_names: texts(&names["shortNames"]),
            subresources: version["subresources"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, _)| name.clone())
                .collect(),
            namespaced: spec["scope"] == "Namespaced",
            ..Self::default()
        };
        served.map(resource).collect()
    }

    /// Its API group; empty for the core group.
    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    /// Whether `name` is its kind, plural, singular or a short name.
    pub fn answers_to(&self, name: &str) -> bool {
        [&self.kind, &self.plural, &self.singular]
            .into_iter()
            .chain(&self.short_names)
            .any(|own| own.eq_ignore_ascii_case(name))
    }

    /// The URL path of one object, or with an empty `name` of the collection. An empty `namespace` means all.
    pub fn path(&self, namespace: &str, name: &str) -> Result<String> {
        if let Some(bad) =
            [namespace, name].into_iter().find(|part| matches!(*part, "." | "..") || part.contains(['/', '%']))
        {
            return Err(Error::other(format!("'{bad}' is not a valid name: it may not be . or .., or hold / or %")));
        }
        let scope = if self.namespaced && !namespace.is_empty() {
            format!("/namespaces/{}", encode(namespace))
        } else {
            String::new()
        };
        let object = if name.is_empty() { String::new() } else { format!("/{}", encode(name)) };
        Ok(format!("{}{scope}/{}{object}", group_path(&self.api_version), encode(&self.plural)))
    }
}

fn group_path(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", encode(group), encode(version)),
        None => format!("/api/{}", encode(api_version)),
    }
}

fn texts(list: &Value) -> Vec<String> {
    items(list).iter().map(|item| text(item).to_owned()).collect()
}

fn pick(resources: &[Rc<Resource>], kind: &str) -> Option<Rc<Resource>> {
    resources
        .iter()
        .find(|resource| resource.kind == kind)
        .or_else(|| resources.iter().find(|resource| resource.answers_to(kind)))
        .cloned()
}

impl Cluster {
    /// The resource that `kind` names in `api_version`. A version without a group is looked for in every group.
    pub async fn resolve(&self, api_version: &str, kind: &str) -> Result<Option<Rc<Resource>>> {
        if let Some(found) = self.resolve_in(api_version, kind).await? {
            return Ok(Some(found));
        }
        let in_version = |full: &str| full.rsplit('/').next() == Some(api_version);
        if let Some(builtin) = BUILTINS
            .iter()
            .find(|builtin| builtin.kind == kind && builtin.is_in(api_version) && builtin.api_version != api_version)
            && let Some(found) = self.resolve_in(builtin.api_version, kind).await?
        {
            return Ok(Some(found));
        }
        // Asked for even where the group is named: it shows that a 404 came from the API server and not from a gateway.
        let mut candidates = self.all_resources().await?;
        candidates.retain(|resource| resource.answers_to(kind) && !api_version.contains('/'));
        let in_version: Vec<_> = candidates.iter().filter(|resource| in_version(&resource.api_version)).collect();
        let candidates =
            if in_version.is_empty() && api_version == "v1" { candidates.iter().collect() } else { in_version };
        let Some(&first) = candidates.first() else { return Ok(None) };
        let is_builtin = BUILTINS.iter().any(|builtin| builtin.api_version == first.api_version);
        if let Some(other) = candidates.iter().find(|other| !is_builtin && other.group() != first.group()) {
            return Err(Error::other(format!(
                "the kind {kind} is in both {} and {}; set api_version",
                first.api_version, other.api_version
            )));
        }
        Ok(Some(Rc::new(first.clone())))
    }

    /// The resource that `kind` names in exactly this group and version. A miss is always asked about afresh.
    pub async fn resolve_in(&self, api_version: &str, kind: &str) -> Result<Option<Rc<Resource>>> {
        let known = self.discovered.borrow().get(api_version).map(|resources| pick(resources, kind));
        match known {
            Some(Some(found)) => return Ok(Some(found)),
            // The core group gains no kinds while a server runs.
            Some(None) if api_version == "v1" => return Ok(None),
            _ => {}
        }
        let resources: Vec<_> = self.resources_in(api_version).await?.into_iter().map(Rc::new).collect();
        let found = pick(&resources, kind);
        self.discovered.borrow_mut().insert(api_version.into(), resources);
        Ok(found)
    }

    async fn resources_in(&self, api_version: &str) -> Result<Vec<Resource>> {
        let list: Value = match self.send(Request::get(group_path(api_version))).await {
            Ok(reply) => reply.body,
            Err(error) if error.is(404) && api_version != "v1" => return Ok(Vec::new()),
            Err(error) => return Err(error),
        };
        if list["kind"] != "APIResourceList" && !list["resources"].is_array() {
            return Err(Error::garbled(&self.host));
        }
        let entries = items(&list["resources"]);
        let resource = |entry: &Value| {
            let prefix = format!("{}/", text(&entry["name"]));
            Resource {
                api_version: api_version.into(),
                kind: text(&entry["kind"]).into(),
                plural: text(&entry["name"]).into(),
                singular: text(&entry["singularName"]).into(),
                subresources: entries
                    .iter()
                    .filter_map(|other| text(&other["name"]).strip_prefix(&prefix))
                    .map(str::to_owned)
                    .collect(),
                namespaced: entry["namespaced"] == true,
                ..described(entry)
            }
        };
        Ok(entries.iter().filter(|entry| !text(&entry["name"]).contains('/')).map(resource).collect())
    }

    /// Every resource in every version, by the server's priority. A group that is down is left out with a warning.
    pub async fn all_resources(&self) -> Result<Vec<Resource>> {
        let groups: Value = self.send(Request::get("/apis").accept(AGGREGATED)).await?.body;
        let core = self.resources_in("v1").await?;
        let mut all: Vec<_> = core.into_iter().map(|resource| Resource { preferred: true, ..resource }).collect();
        let leave_out = |api_version: &str| {
            self.observer.warn(format!("The API {api_version} is unavailable, so its kinds are left out."))
        };
        for group in items(&groups["items"]) {
            for (rank, version) in items(&group["versions"]).iter().enumerate() {
                let api_version = format!("{}/{}", text(&group["metadata"]["name"]), text(&version["version"]));
                if version["freshness"] == "Stale" {
                    leave_out(&api_version);
                }
                all.extend(
                    items(&version["resources"]).iter().filter_map(|entry| aggregated(entry, &api_version, rank == 0)),
                );
            }
        }
        // A server without aggregated discovery names its groups alone.
        let versions = items(&groups["groups"])
            .iter()
            .flat_map(|group| items(&group["versions"]).iter().map(move |version| (group, version)));
        let mut lists = futures::stream::iter(versions)
            .map(async |(group, version)| (group, version, self.resources_in(text(&version["groupVersion"])).await))
            .buffered(8);
        while let Some((group, version, listed)) = lists.next().await {
            match listed {
                Ok(resources) => all.extend(
                    resources
                        .into_iter()
                        .map(|resource| Resource { preferred: group["preferredVersion"] == *version, ..resource }),
                ),
                Err(_) => leave_out(text(&version["groupVersion"])),
            }
        }
        Ok(all)
    }

    /// The OpenAPI v3 schemas of one group and version, by name.
    pub async fn schemas(&self, api_version: &str) -> Result<serde_json::Map<String, Value>> {
        let mut document: Value =
            self.send(Request::get(format!("/openapi/v3{}", group_path(api_version)))).await?.body;
        Ok(std::mem::take(manifest::Object::mapping_at(&mut document, &["components", "schemas"])))
    }
}

/// The fields that both forms of discovery spell alike.
fn described(entry: &Value) -> Resource {
    Resource {
        short_names: texts(&entry["shortNames"]),
        categories: texts(&entry["categories"]),
        verbs: texts(&entry["verbs"]),
        ..Resource::default()
    }
}

fn aggregated(entry: &Value, api_version: &str, preferred: bool) -> Option<Resource> {
    Some(Resource {
        api_version: api_version.into(),
        kind: entry["responseKind"]["kind"].as_str()?.into(),
        plural: text(&entry["resource"]).into(),
        singular: text(&entry["singularResource"]).into(),
        subresources: items(&entry["subresources"])
            .iter()
            .map(|member| text(&member["subresource"]).to_owned())
            .collect(),
        namespaced: entry["scope"] == "Namespaced",
        preferred,
        ..described(entry)
    })
}
