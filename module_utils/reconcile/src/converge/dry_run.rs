//! In check mode, what the task would have done so far. A dry run on the server knows nothing of that.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::{Error, Result, ensure};
use cluster::{Collection, DryRun, FieldValidation};
use manifest::schema::Type;
use manifest::validate::{Rules, faults, messages};
use manifest::{Object, ObjectId};
use serde_json::Value;

use super::subject::Subject;
use crate::engine::Engine;
use crate::rejection::{self, Rejection};

/// Each object that the task would have written, or `None` for one that it would have deleted.
#[derive(Default)]
pub struct DryRunState(RefCell<HashMap<ObjectId, Option<Value>>>);

impl DryRunState {
    /// Notes that the object would now be `after`, or be gone.
    pub fn record(&self, id: ObjectId, after: Option<Value>) {
        self.0.borrow_mut().insert(id, after);
    }

    /// The object as an earlier document would have left it: `None` if none touched it, `Some(None)` if it would be
    /// gone.
    pub fn of(&self, desired: &Value) -> Option<Option<Value>> {
        if desired.name().is_empty() {
            return None;
        }
        self.0.borrow().get(&desired.id()).cloned()
    }

    /// Whether a dry run failed only for want of something that the task would have written by now,
    /// such as a namespace, a service account or a newer schema.
    pub fn explains(&self, error: &cluster::Error, Subject { resource, desired, .. }: &Subject) -> bool {
        let redefines = |id: &ObjectId| id.kind == "CustomResourceDefinition" && id.name == resource.crd_name();
        let is_cause = |id: &ObjectId| {
            let is_in_scope = id.namespace.is_empty() || id.namespace == desired.namespace();
            (is_in_scope && rejection::is_for_lack_of(error, id)) || (error.is(422) && redefines(id))
        };
        self.0.borrow().iter().any(|(id, after)| after.is_some() && is_cause(id))
    }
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
