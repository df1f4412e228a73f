//! Remembers which object each warning was about, so that the object's entry in a result can list its own.

use std::cell::RefCell;
use std::collections::HashMap;

use manifest::ObjectId;

/// The warnings of one task by object.
#[derive(Default)]
pub struct ObjectWarnings {
    /// An id without a name stands for a kind in a namespace.
    by_object: RefCell<HashMap<ObjectId, Vec<String>>>,
}

impl ObjectWarnings {
    /// Notes `warning` for the object `id`, once.
    pub fn note(&self, id: ObjectId, warning: String) {
        let mut by_object = self.by_object.borrow_mut();
        let known = by_object.entry(id).or_default();
        if !known.contains(&warning) {
            known.push(warning);
        }
    }

    /// The warnings about the object `id` since they were last taken, and those about its kind.
    pub fn take(&self, id: &ObjectId) -> Vec<String> {
        let mut by_object = self.by_object.borrow_mut();
        let kind = ObjectId { name: String::new(), ..id.clone() };
        let mut warnings = by_object.get(&kind).cloned().unwrap_or_default();
        if !id.name.is_empty() {
            warnings.extend(by_object.remove(id).unwrap_or_default());
        }
        warnings
    }
}
