//! In check mode, what the task would have done so far. A dry run on the server knows nothing of that.

use std::cell::RefCell;
use std::collections::HashMap;

use cluster::Resource;
use manifest::{Object, ObjectId};
use serde_json::Value;

/// Each object that the task would have written, or `None` for one that it would have deleted.
#[derive(Default)]
pub struct DryRunState(RefCell<HashMap<ObjectId, Option<Value>>>);

impl DryRunState {
    /// Notes that the object would now be `after`, or be gone.
    pub fn record(&self, id: ObjectId, after: Option<Value>) {
        self.0.borrow_mut().insert(id, after);
    }

    /// The object as an earlier document would have left it, if one touched it.
    pub fn of(&self, desired: &Value) -> Option<Option<Value>> {
        if desired.name().is_empty() {
            return None;
        }
        self.0.borrow().get(&desired.id()).cloned()
    }

    /// Whether a dry run failed only for want of something that the task would have written by now,
    /// such as a namespace, a service account or a newer schema.
    pub fn explains(&self, error: &cluster::Error, resource: &Resource) -> bool {
        // The server has no code for this: each admission plugin words it in its own way.
        let message = error.message.to_lowercase();
        let is_missed = |id: &ObjectId| {
            message.contains(" found") && message.contains(&id.kind.to_lowercase()) && message.contains(&id.name)
        };
        let redefines =
            |id: &ObjectId| id.kind == "CustomResourceDefinition" && id.name == resource.crd_name() && error.is(422);
        self.0.borrow().iter().any(|(id, after)| after.is_some() && (is_missed(id) || redefines(id)))
    }
}
