//! Passes warnings on to the task, and remembers which object each was about.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use cluster::Observer;
use manifest::ObjectId;
use raw_module::Task;

/// Its clones share what they have heard.
#[derive(Clone)]
pub struct Warnings {
    task: Task,
    /// An id without a name stands for a kind in a namespace.
    by_object: Rc<RefCell<HashMap<ObjectId, Vec<String>>>>,
}

impl Warnings {
    pub fn new(task: &Task) -> Self {
        Self { task: task.clone(), by_object: Rc::default() }
    }

    /// Warns of something, under the object's name.
    pub fn add(&self, id: ObjectId, warning: &str) {
        let warning = format!("{id}: {warning}");
        self.task.warn(warning.clone());
        self.warned_about(id, warning);
    }

    /// Those about this object since it was last asked for, and those about its kind.
    pub fn take(&self, id: &ObjectId) -> Vec<String> {
        let mut by_object = self.by_object.borrow_mut();
        let mut warnings = by_object.get(&ObjectId { name: String::new(), ..id.clone() }).cloned().unwrap_or_default();
        if !id.name.is_empty() {
            warnings.extend(by_object.remove(id).unwrap_or_default());
        }
        warnings
    }
}

impl Observer for Warnings {
    fn warn(&self, warning: String) {
        self.task.warn(warning);
    }

    fn warned_about(&self, id: ObjectId, warning: String) {
        let mut by_object = self.by_object.borrow_mut();
        let known = by_object.entry(id).or_default();
        if !known.contains(&warning) {
            known.push(warning);
        }
    }

    fn progress(&self, state: String) {
        self.task.progress(|| state);
    }

    fn conceal(&self, secret: &str) {
        self.task.conceal(secret);
    }
}
