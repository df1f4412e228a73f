//! Sends the step that the plan gives.

use cluster::{PatchType, Reply, Result};
use manifest::Object;
use plan::ownership::{self, FIELD_MANAGER};
use plan::{MergeType, Patch, Step};
use serde_json::{Value, json};

use super::{Reconciler, State, Subject};
use crate::schemas::Schemas;

/// No live object has this version, and a new one may have any. So an apply that names it can only create.
const CREATE_ONLY: &str = "1";

impl Reconciler<'_> {
    /// One attempt to write the subject over `live`. Returns the object that results; `None` if no write is due.
    ///
    /// A `guarded` write names the version that it was planned for, so that any change in the answer is its own.
    pub(super) async fn put(&self, subject: &Subject, live: Option<&Value>, guarded: bool) -> Result<Option<Value>> {
        let Subject { resource, desired, .. } = subject;
        if live.map_or(!self.intent.may_create(), |_| self.intent.state == State::Created) {
            return Ok(None);
        }
        let predicted = || Some(plan::predict(desired, live, &self.intent.update));
        let path =
            resource.path(desired.namespace(), desired.name())? + if self.intent.status_only { "/status" } else { "" };
        let sent = match plan::step(desired, live, &self.intent.update) {
            Step::Keep => return Ok(None),
            _ if !subject.served => return Ok(predicted()),
            Step::Create(object) => {
                self.cluster.create(&resource.path(desired.namespace(), "")?, &object, FIELD_MANAGER).await
            }
            Step::Replace(object) if self.intent.status_only => {
                // Some kinds take their labels and annotations from a write of the status.
                let mut whole = live.cloned().unwrap_or_default();
                whole["status"] = object["status"].clone();
                self.cluster.replace(&path, &guard(whole, desired, live), FIELD_MANAGER).await
            }
            Step::Replace(object) => self.cluster.replace(&path, &guard(object, desired, live), FIELD_MANAGER).await,
            Step::Patch(patches) => self.patch(&path, patches, desired, live, guarded).await,
            Step::ServerSideApply(object) => self.apply(&path, object, desired, live, guarded).await,
        };
        match sent {
            Ok(reply) => {
                self.pass_on(subject, &reply.warnings).await;
                Ok(Some(reply.body))
            }
            Err(error) if self.forecast.excuses(&error, resource) => Ok(predicted()),
            Err(error) => Err(error),
        }
    }

    /// Names the object in each of the server's warnings, and for an unknown field the one that was probably meant.
    async fn pass_on(&self, subject: &Subject, warnings: &[String]) {
        const UNKNOWN: &str = "unknown field ";
        let has_unknown = |_: &Value| warnings.iter().any(|warning| warning.starts_with(UNKNOWN));
        let schemas = Schemas::fetch(self.cluster, &self.targets[subject.index..=subject.index], has_unknown).await;
        for warning in warnings {
            let explained = warning.strip_prefix(UNKNOWN).map(|path| {
                let path = path.trim_matches('"');
                let hint = schemas.type_of(&subject.desired).map(|root| manifest::validate::hint_for(path, root));
                format!("{path}: unknown field{}", hint.unwrap_or_default())
            });
            self.task.warn(format!("{}: {}", subject.desired.id(), explained.as_ref().unwrap_or(warning)));
        }
    }

    async fn patch(
        &self,
        path: &str,
        patches: Vec<Patch>,
        desired: &Value,
        live: Option<&Value>,
        guarded: bool,
    ) -> Result<Reply<Value>> {
        let mut refusal: Option<cluster::Error> = None;
        for patch in patches {
            let patch_type = if patch.merge_type == MergeType::Merge { PatchType::Merge } else { PatchType::Strategic };
            let body = if guarded || patch.depends_on_live() {
                guard(patch.body, desired, live)
            } else {
                guard(patch.body, desired, None)
            };
            match self.cluster.patch(path, patch_type, &body, FIELD_MANAGER).await {
                Err(error) if [400, 415, 422].into_iter().any(|status| error.is(status)) => refusal = Some(error),
                other => return other,
            }
        }
        Err(refusal.unwrap_or_default())
    }

    async fn apply(
        &self,
        path: &str,
        mut object: Value,
        desired: &Value,
        live: Option<&Value>,
        guarded: bool,
    ) -> Result<Reply<Value>> {
        let (manager, force) = self
            .intent
            .server_side
            .as_ref()
            .map_or((FIELD_MANAGER, false), |given| (&given.field_manager, given.force_conflicts));
        object.remove_at(&["metadata", "managedFields"]);
        match live {
            None => object.set_meta("resourceVersion", CREATE_ONLY),
            Some(live) => {
                // Without the uid, an object that has just been deleted would be created again.
                object.mapping_at(&["metadata"]).entry("uid").or_insert_with(|| live.meta("uid").into());
                object = guard(object, desired, Some(live).filter(|_| guarded));
            }
        }
        let only_ours = |error: &cluster::Error| {
            !error.causes.is_empty() && error.causes.iter().all(|cause| ownership::is_with_predecessor(&cause.message))
        };
        let mut reply = match self.cluster.patch(path, PatchType::Apply { force }, &object, manager).await {
            Err(error) if error.is(409) && only_ours(&error) => {
                self.cluster.patch(path, PatchType::Apply { force: true }, &object, manager).await?
            }
            other => other?,
        };
        if let Some(entries) = ownership::handed_over(&reply.body, manager)
            .filter(|_| !self.cluster.is_dry_run() && !self.intent.status_only)
        {
            let patch =
                json!({"metadata": {"managedFields": entries, "resourceVersion": reply.body.resource_version()}});
            // If another writer is faster, the next apply hands them over.
            if let Ok(tidied) = self.cluster.patch(path, PatchType::Merge, &patch, FIELD_MANAGER).await {
                reply.body = tidied.body;
            }
        }
        Ok(reply)
    }
}

/// Makes a write conditional on the version that the definition names, or else on that of `live`.
fn guard(mut body: Value, desired: &Value, live: Option<&Value>) -> Value {
    if let Some(version) =
        [Some(desired), live].into_iter().flatten().map(Object::resource_version).find(|version| !version.is_empty())
    {
        body.set_meta("resourceVersion", version);
    }
    body
}
