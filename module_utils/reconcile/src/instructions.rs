//! All that a task asks of [`apply`](crate::apply()), beside its choice of objects.

use std::time::Duration;

use manifest::field_path::HiddenFields;
use manifest::selector::Selector;
use plan::IgnoredFields;

use crate::batch::BatchOptions;
use crate::intent::Intent;
use crate::overrides::Overrides;
use crate::prune::Prune;
use crate::validation::Validation;
use crate::wait::Wait;

/// What to do to a task's objects, and how. [`From`] an [`Intent`] gives the plainest instructions.
pub struct Instructions {
    /// What is to become of each object.
    pub intent: Intent,
    /// A label selector. Objects that it does not match are passed over.
    pub filter: Option<Selector>,
    /// What the task changes in its definitions before they are checked and written.
    pub overrides: Option<Overrides>,
    /// The check of the definitions against their schemas, before the first write.
    pub validation: Option<Validation>,
    /// The ApplySet that the objects are, whose other members are deleted.
    pub prune: Option<Prune>,
    /// Fields whose change alone does not count as a change of the object.
    pub hidden: HiddenFields,
    /// Fields that are written only to a new object.
    pub ignored: IgnoredFields,
    /// What to wait for after each write.
    pub wait: Option<Wait>,
    /// How long to wait for a terminating object to go, where a new one is to take its name.
    pub deletion_timeout: Duration,
    /// The order of the writes.
    pub batch: BatchOptions,
}

impl Instructions {
    /// Whether the wait is for something that only an existing object can do, such as to have a condition.
    pub(crate) fn awaits_an_object(&self) -> bool {
        !self.intent.deletes() && self.wait.as_ref().is_some_and(|wait| !wait.goal.is_plain())
    }
}

impl From<Intent> for Instructions {
    fn from(intent: Intent) -> Self {
        Self {
            intent,
            filter: None,
            overrides: None,
            validation: None,
            prune: None,
            hidden: HiddenFields::default(),
            ignored: IgnoredFields::default(),
            wait: None,
            deletion_timeout: Duration::from_secs(120),
            batch: BatchOptions::default(),
        }
    }
}
