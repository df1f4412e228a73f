//! Sends one write, with its preconditions where each verb wants them. Whether to send it again is the caller's to say.

use k8s_openapi::api::policy::v1::Eviction;
use kube::core::ObjectMeta;
use kube::core::params::{DeleteParams, Patch, PatchParams, PostParams, Preconditions};
use manifest::{FIELD_MANAGER, Object};
use serde_json::{Value, json};

use super::address::{Address, Collection};
use super::client::Cluster;
use crate::http::body::Reply;
use crate::http::error::{Error, Result};
use crate::http::request::{Request, Resend};

/// The API server's limit for the name of a field manager, in bytes.
const LONGEST_MANAGER: usize = 128;

/// What to do to an object.
#[derive(Clone)]
pub enum Write {
    /// Create the object.
    Create(Value),
    /// Replace the object with this one.
    Replace(Value),
    /// Send a JSON merge patch (RFC 7386).
    MergePatch(Value),
    /// Send a strategic merge patch.
    StrategicPatch(Value),
    /// Send these operations as a JSON patch (RFC 6902).
    JsonPatch(Vec<Value>),
    /// Use server-side apply.
    Apply {
        /// The fields to own.
        object: Value,
        /// The field manager that is to own the fields.
        manager: String,
        /// Whether to take fields that another manager holds.
        force: bool,
    },
    /// Delete the object.
    Delete(DeleteParams),
    /// Delete a Pod within its disruption budgets. A budget's refusal is a 429 with the cause `DisruptionBudget`.
    Evict(DeleteParams),
}

/// A write's parameter `dryRun`.
#[derive(Clone, Copy, PartialEq)]
pub enum DryRun {
    /// The write is stored.
    None,
    /// The server checks the write and answers as it would, and stores nothing.
    All,
}

/// What the server does with a field that it does not know. Before Kubernetes 1.25 it drops it in any case.
#[derive(Clone, Copy, PartialEq)]
pub enum FieldValidation {
    /// The server refuses the write.
    Strict,
    /// The server drops the field, with a warning.
    Warn,
}

impl Cluster {
    /// Sends `write`, which the server carries out only while `preconditions` hold. Only an apply, a deletion and an
    /// eviction can name a uid, and a creation has no precondition.
    pub async fn write(
        &self,
        address: &Address,
        write: Write,
        preconditions: &Preconditions,
        dry_run: DryRun,
        validation: FieldValidation,
    ) -> Result<Reply<Value>> {
        let has_fields = !matches!(write, Write::Delete(_) | Write::Evict(_));
        let mut request = request(address, write, preconditions, dry_run)?;
        if has_fields {
            request = validated(request, validation);
        }
        self.send_write(address.collection(), request).await
    }

    /// Creates an object, which need have no name.
    pub async fn create(
        &self,
        collection: &Collection,
        object: &Value,
        dry_run: DryRun,
        validation: FieldValidation,
    ) -> Result<Reply<Value>> {
        self.send_write(collection, validated(create_request(collection, object, dry_run)?, validation)).await
    }

    async fn send_write(&self, collection: &Collection, request: Request) -> Result<Reply<Value>> {
        let reply: Reply<Value> = match self.send(request).await {
            Ok(reply) => reply,
            Err(error) => return Err(self.explain_bare_404(error, collection.resource()).await),
        };
        if reply.body.is_object() { Ok(reply) } else { Err(Error::garbled(&self.host)) }
    }
}

/// Adds `fieldValidation`, which kube has for a patch alone. Each write with fields has a query already.
fn validated(mut request: Request, validation: FieldValidation) -> Request {
    if validation == FieldValidation::Strict {
        request.target += "&fieldValidation=Strict";
    }
    request
}

fn request(address: &Address, write: Write, preconditions: &Preconditions, dry_run: DryRun) -> Result<Request> {
    let requests = address.collection().requests();
    let name = address.name();
    let version = preconditions.resource_version.as_deref();
    let at_version = |mut object: Value| {
        if let Some(version) = version {
            object.set_meta("resourceVersion", version);
        }
        object
    };
    let delete_params = |params: DeleteParams| DeleteParams {
        // Where a DELETE has a body, the server ignores its query.
        dry_run: dry_run == DryRun::All,
        preconditions: Some(preconditions.clone()),
        ..params
    };
    let patch = |patch: Patch<Value>| patch_request(address, &patch, &patch_params(FIELD_MANAGER, dry_run));
    match write {
        Write::Create(object) => create_request(address.collection(), &object, dry_run),
        Write::Replace(object) => {
            let params = post_params(dry_run);
            let body = at_version(object).to_string().into_bytes();
            Request::from_kube(match address.subresource_name() {
                Some(subresource) => requests.replace_subresource(subresource, name, &params, body),
                None => requests.replace(name, &params, body),
            })
        }
        Write::MergePatch(body) => patch(Patch::Merge(at_version(body))),
        Write::StrategicPatch(body) => patch(Patch::Strategic(at_version(body))),
        Write::JsonPatch(operations) => {
            // The server checks the resourceVersion that the patched object has, as it does for an update.
            let pin =
                version.map(|version| json!({"op": "replace", "path": "/metadata/resourceVersion", "value": version}));
            // Not kube's Patch::Json, which cannot hold a faulty operation: that is the server's to refuse.
            let request = patch(Patch::Merge(pin.into_iter().chain(operations).collect()))?;
            let request = request.content_type("application/json-patch+json");
            // Of the attempts on one version at most one can succeed. Without a version, a second could append again.
            Ok(if version.is_some() { request } else { request.resend(Resend::IfNotApplied) })
        }
        Write::Apply { mut object, manager, force } => {
            if manager.len() > LONGEST_MANAGER {
                return Err(Error::other(format!(
                    "the name of a field manager may have at most {LONGEST_MANAGER} bytes"
                )));
            }
            if let Some(uid) = &preconditions.uid {
                object.mapping_at(&["metadata"]).entry("uid").or_insert_with(|| uid.as_str().into());
            }
            patch_request(
                address,
                &Patch::Apply(at_version(object)),
                &PatchParams { force, ..patch_params(&manager, dry_run) },
            )
        }
        Write::Delete(params) => Request::from_kube(requests.delete(name, &delete_params(params))),
        Write::Evict(params) => {
            // kube's own body for an eviction names no apiVersion and no kind.
            let metadata = ObjectMeta { name: Some(name.into()), ..ObjectMeta::default() };
            let delete_options = serde_json::from_value(json!(delete_params(params))).map_err(Error::other)?;
            let body = json!(Eviction { metadata, delete_options }).to_string().into_bytes();
            let params = PostParams { dry_run: dry_run == DryRun::All, field_manager: None };
            Request::from_kube(requests.create_subresource("eviction", name, &params, body))
        }
    }
}

/// A creation may be sent again after a lost response: what is stored has a name, and a name can be taken only once.
fn create_request(collection: &Collection, object: &Value, dry_run: DryRun) -> Result<Request> {
    Request::from_kube(collection.requests().create(&post_params(dry_run), object.to_string().into_bytes()))
}

fn patch_request(address: &Address, patch: &Patch<Value>, params: &PatchParams) -> Result<Request> {
    let requests = address.collection().requests();
    Request::from_kube(match address.subresource_name() {
        Some(subresource) => requests.patch_subresource(subresource, address.name(), params, patch),
        None => requests.patch(address.name(), params, patch),
    })
}

fn post_params(dry_run: DryRun) -> PostParams {
    PostParams { dry_run: dry_run == DryRun::All, field_manager: Some(FIELD_MANAGER.into()) }
}

fn patch_params(manager: &str, dry_run: DryRun) -> PatchParams {
    PatchParams { dry_run: dry_run == DryRun::All, field_manager: Some(manager.into()), ..PatchParams::default() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::resource::Resource;

    fn on_pod(write: Write, version: Option<&str>, dry_run: DryRun) -> Request {
        let preconditions = Preconditions { resource_version: version.map(str::to_owned), uid: Some("u".into()) };
        request(&Address::new(&Resource::pods(), "shop", "web").unwrap(), write, &preconditions, dry_run).unwrap()
    }

    fn body_of(request: &Request) -> Value {
        serde_json::from_slice(request.to_http().unwrap().body()).unwrap()
    }

    #[test]
    fn each_verb_carries_its_preconditions_and_the_dry_run() {
        let options = json!({"dryRun": ["All"], "preconditions": {"resourceVersion": "7", "uid": "u"}});
        let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "web"}, "deleteOptions": options});
        let versioned = json!({"metadata": {"resourceVersion": "7"}});
        let pin = json!({"op": "replace", "path": "/metadata/resourceVersion", "value": "7"});
        let ours = "/web?dryRun=All&fieldManager=ferrokube";
        for (write, ending, expected) in [
            (Write::Create(json!({})), "?dryRun=All&fieldManager=ferrokube", json!({})),
            (Write::Replace(json!({})), ours, versioned.clone()),
            (Write::MergePatch(json!({})), ours, versioned.clone()),
            (Write::StrategicPatch(json!({})), ours, versioned),
            (Write::JsonPatch(vec![json!({"op": "frob"})]), ours, json!([pin, {"op": "frob"}])),
            (
                Write::Apply { object: json!({}), manager: "a&b".into(), force: true },
                "/web?dryRun=All&force=true&fieldManager=a%26b",
                json!({"metadata": {"resourceVersion": "7", "uid": "u"}}),
            ),
            (Write::Delete(DeleteParams::default()), "/web", options),
            (Write::Evict(DeleteParams::default()), "/web/eviction?dryRun=All", eviction),
        ] {
            let request = on_pod(write, Some("7"), DryRun::All);
            assert_eq!(request.target, format!("/api/v1/namespaces/shop/pods{ending}"));
            assert_eq!(body_of(&request), expected);
        }
    }

    #[test]
    fn a_json_patch_is_sent_again_only_if_it_names_a_version() {
        let resend = |version| on_pod(Write::JsonPatch(Vec::new()), version, DryRun::None).resend;
        assert!(resend(Some("7")) == Resend::Always && resend(None) == Resend::IfNotApplied);
    }
}
