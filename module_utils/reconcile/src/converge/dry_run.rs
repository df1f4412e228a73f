//! In check mode, what the task and the earlier ones would have done so far. A dry run on the server knows nothing of
//! that.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::{Error, Result, ensure};
use cluster::{Cluster, Collection, DryRun, FieldValidation, Resource};
use manifest::schema::Type;
use manifest::validate::{Rules, faults, messages};
use manifest::{Object, ObjectId, text};
use serde_json::{Value, json};

use super::subject::Subject;
use crate::engine::Engine;
use crate::rejection::{self, Rejection};

/// What the server does not know of a task in check mode.
#[derive(Default)]
pub struct DryRunState {
    /// Each object that the task would have written, or `None` for one that it would have deleted.
    written: RefCell<HashMap<ObjectId, Option<Value>>>,
    /// By the name of a CRD, whether an earlier task would have written it.
    foreseen_crds: RefCell<HashMap<String, bool>>,
}

impl DryRunState {
    /// Notes that the object would now be `after`, or be gone.
    pub fn record(&self, id: ObjectId, after: Option<Value>) {
        self.written.borrow_mut().insert(id, after);
    }

    /// The object as an earlier document would have left it: `None` if none touched it, `Some(None)` if it would be
    /// gone.
    pub fn of(&self, desired: &Value) -> Option<Option<Value>> {
        if desired.name().is_empty() {
            return None;
        }
        self.written.borrow().get(&desired.id()).cloned()
    }

    /// Whether an earlier task would have written the CRD of `resource`, so that the server cannot judge its objects.
    pub async fn has_foreseen_schema(&self, cluster: &Cluster, resource: &Resource) -> bool {
        let name = resource.crd_name();
        if let Some(known) = self.foreseen_crds.borrow().get(&name) {
            return *known;
        }
        let crd = cluster.foreseen_objects(&|id| is_crd_named(id, &name)).pop();
        let is_foreseen = match crd {
            Some(crd) => cluster.is_still_foreseen(&crd).await,
            None => false,
        };
        self.foreseen_crds.borrow_mut().insert(name, is_foreseen);
        is_foreseen
    }

    /// Whether a dry run failed only for want of something that would have been written by now, such as a namespace, a
    /// service account or a newer schema.
    pub fn explains(&self, cluster: &Cluster, error: &cluster::Error, subject: &Subject) -> bool {
        let is_lacking = |id: &ObjectId| {
            let is_in_scope = id.namespace.is_empty() || id.namespace == subject.desired.namespace();
            is_in_scope && rejection::is_for_lack_of(error, id)
        };
        let redefines = |id: &ObjectId| error.is(422) && is_crd_named(id, &subject.resource.crd_name());
        self.written.borrow().iter().any(|(id, after)| after.is_some() && (is_lacking(id) || redefines(id)))
            || !cluster.foreseen_objects(&is_lacking).is_empty()
    }

    /// Fails for a new Pod in a new namespace whose service account nothing brings. The server has not got as far as
    /// to look for that.
    pub fn check_service_account(&self, cluster: &Cluster, pod: &Value) -> Result<()> {
        let name = text(&pod["spec"]["serviceAccountName"]);
        if !pod.is("", "Pod") || matches!(name, "" | "default") {
            return Ok(());
        }
        let is_brought =
            |object: Value| self.of(&object).flatten().is_some() || cluster.foresees_creation_of(&object.id());
        let namespace = json!({"kind": "Namespace", "metadata": {"name": pod.namespace()}});
        let account = json!({"kind": "ServiceAccount", "metadata": {"name": name, "namespace": pod.namespace()}});
        ensure!(
            !cluster.foresees_creation_of(&namespace.id()) || is_brought(account),
            "{}: Failed to create object: serviceaccount \"{name}\" not found, and no earlier task brings it",
            pod.id()
        );
        Ok(())
    }
}

fn is_crd_named(id: &ObjectId, name: &str) -> bool {
    id.kind == "CustomResourceDefinition" && id.name == name
}

/// Fails if a `predicted` object, which the server could not judge where it belongs, is sure to be refused.
pub async fn check_prediction(engine: &Engine, subject: &Subject<'_>, predicted: &Value, is_new: bool) -> Result<()> {
    let cluster = &engine.cluster;
    let id = subject.desired.id();
    if Type::of(predicted).is_none() {
        let Some(schema) = engine.schemas.cached(predicted.api_version(), predicted.kind()) else { return Ok(()) };
        let unknown_fields = engine.field_validation == FieldValidation::Strict;
        let found = messages(faults(predicted, schema.root(), Rules { unknown_fields, missing_fields: true }));
        ensure!(found.is_empty(), "{id}: its schema would refuse it: {}", found.join("; "));
    } else if is_new && subject.resource.namespaced {
        // Whether a field is valid does not depend on the namespace, so one that exists will do.
        let mut moved = predicted.clone();
        moved.set_meta("namespace", cluster.default_namespace());
        moved.remove_at(&["metadata", "resourceVersion"]);
        let collection = Collection::in_namespace(&subject.resource, cluster.default_namespace())?;
        let Err(error) = cluster.create(&collection, &moved, DryRun::All, engine.field_validation).await else {
            return Ok(());
        };
        // An admission policy's refusal names no field, and may be meant for that namespace alone.
        let names_a_field = error.is(422) && error.causes.iter().any(|cause| !cause.field.is_empty());
        if names_a_field || Rejection::of(&error) == Rejection::UnknownField {
            return Err(Error::new(error).context(format!("{id}: Failed to create object")));
        }
    }
    Ok(())
}
