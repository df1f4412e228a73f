//! What became of each object.

use anyhow::Error;
use manifest::{Object, ObjectId};
use serde_json::Value;

/// What a task did to one object, or in check mode would do. It is decided before any wait.
pub enum Outcome {
    /// It was passed over.
    Skipped(Skip),
    /// It is as it should be, and this task has not changed it in any way that counts.
    Unchanged(Value),
    /// It is new.
    Created(Value),
    /// It was changed in place.
    Updated(Change),
    /// It was given another number of replicas.
    Scaled {
        /// The object afterwards.
        object: Value,
        /// The field of its `spec`, or of its Scale's, that holds the number.
        field: &'static str,
        /// The old number.
        from: i32,
        /// The new one.
        to: i32,
    },
    /// It was deleted and created anew.
    Recreated(Change),
    /// It was deleted in order to be created anew, and that failed.
    NotRecreated {
        /// The object that was deleted. The task may hold its only copy.
        old: Value,
        /// What went wrong.
        error: Error,
    },
    /// Its deletion was begun, or made faster.
    Deleted {
        /// The object as it was.
        before: Value,
        /// What the server said, unless the answer was lost and the object is gone.
        answer: Option<Value>,
    },
    /// It is to go, and its deletion had already begun.
    Terminating(Value),
    /// It is to go, and did not exist.
    Absent,
    /// It failed, and a write may have been stored all the same.
    Unsure(Error),
    /// It could not be read or written.
    Failed(Error),
}

/// One object at two times.
pub struct Change {
    /// Before the task's write.
    pub before: Value,
    /// After it.
    pub after: Value,
}

/// Why an object was passed over.
pub enum Skip {
    /// The task's selector does not match it.
    Filtered(ObjectId),
    /// It does not exist, and the task only patches.
    Missing(ObjectId),
    /// It is to go, and the cluster does not have its kind.
    UnknownKind,
    /// It is not at the version that the task expects.
    OtherVersion {
        /// The object.
        id: ObjectId,
        /// The task's version.
        expected: String,
        /// Its own.
        actual: String,
    },
    /// It does not have the number of replicas that the task expects.
    OtherReplicas {
        /// The object.
        id: ObjectId,
        /// The task's number.
        expected: u32,
        /// Its own.
        actual: i32,
    },
}

impl Outcome {
    /// Whether the task changed the object, or may have.
    pub fn is_change(&self) -> bool {
        match self {
            Self::Created(_) | Self::Updated(_) | Self::Scaled { .. } | Self::Recreated(_) | Self::Deleted { .. } => {
                true
            }
            Self::NotRecreated { .. } | Self::Unsure(_) => true,
            Self::Skipped(_) | Self::Unchanged(_) | Self::Terminating(_) | Self::Absent | Self::Failed(_) => false,
        }
    }

    /// The object as the write left it, or as it was before its deletion.
    pub(crate) fn object(&self) -> Option<&Value> {
        match self {
            Self::Unchanged(object) | Self::Created(object) | Self::Scaled { object, .. } => Some(object),
            Self::Updated(change) | Self::Recreated(change) => Some(&change.after),
            Self::Deleted { before: object, .. } | Self::Terminating(object) => Some(object),
            Self::Skipped(_) | Self::Absent | Self::NotRecreated { .. } | Self::Unsure(_) | Self::Failed(_) => None,
        }
    }

    /// Whether the write took a finalizer off an object that is being deleted. Its author knows that it will go.
    pub(crate) fn lets_go(&self) -> bool {
        let Self::Updated(Change { before, after }) = self else { return false };
        before.is_terminating() && after.finalizers().len() < before.finalizers().len()
    }

    fn error(&self) -> Option<&Error> {
        match self {
            Self::NotRecreated { error, .. } | Self::Unsure(error) | Self::Failed(error) => Some(error),
            Self::Skipped(_) | Self::Unchanged(_) | Self::Created(_) | Self::Updated(_) | Self::Scaled { .. } => None,
            Self::Recreated(_) | Self::Deleted { .. } | Self::Terminating(_) | Self::Absent => None,
        }
    }
}

/// How the wait for one object ended. The default is that of a wait that had nothing to wait for.
#[derive(Default)]
pub struct Waited {
    /// How long it took.
    pub seconds: u64,
    /// The object as it was last seen, if it was read again.
    pub latest: Option<Value>,
    /// Why it did not get there.
    pub error: Option<Error>,
}

/// An outcome, and the wait that followed it.
pub struct Report {
    /// What the write did.
    pub outcome: Outcome,
    /// `None` if there was no wait.
    pub waited: Option<Waited>,
    /// The task's warnings that are about this object.
    pub warnings: Vec<String>,
}

impl From<Outcome> for Report {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, waited: None, warnings: Vec::new() }
    }
}

impl Report {
    /// Why the write or the wait failed.
    pub fn error(&self) -> Option<&Error> {
        self.outcome.error().or_else(|| self.waited.as_ref()?.error.as_ref())
    }
}

/// What became of the objects of a task.
#[derive(Default)]
pub struct Reports {
    /// In document order. The objects that a failure kept the task from have none.
    pub each: Vec<Report>,
    /// Whether the task had exactly one object.
    pub is_single: bool,
}
