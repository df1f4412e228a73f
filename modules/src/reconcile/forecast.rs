//! In check mode, what the task would have done so far. A dry run on the server knows nothing of that.

use std::cell::RefCell;
use std::collections::HashMap;

use cluster::Resource;
use manifest::{Object, ObjectId};
use serde_json::Value;

#[derive(Default)]
pub struct Forecast(RefCell<HashMap<ObjectId, Option<Value>>>);

impl Forecast {
    /// Notes that the object would now be `after`, or be gone.
    pub fn record(&self, id: ObjectId, after: Option<Value>) {
        self.0.borrow_mut().insert(id, after);
    }

    /// The object as an earlier document would have left it, if one touched it.
    pub fn of(&self, desired: &Value) -> Option<Option<Value>> {
        self.0.borrow().get(&desired.id()).cloned()
    }

    /// Whether a dry run failed only for want of something that the task would have written by now,
    /// such as a namespace, a service account or a newer schema.
    pub fn excuses(&self, error: &cluster::Error, resource: &Resource) -> bool {
        let definition = format!("{}.{}", resource.plural, resource.group());
        let message = error.message.to_lowercase();
        let missed = |id: &ObjectId| {
            message.contains(" found") && message.contains(&id.kind.to_lowercase()) && message.contains(&id.name)
        };
        let redefines = |id: &ObjectId| id.kind == "CustomResourceDefinition" && id.name == definition && error.is(422);
        self.0.borrow().iter().any(|(id, after)| after.is_some() && (missed(id) || redefines(id)))
    }
}
