//! What became of each object.

use anyhow::Error;
use manifest::{Object, ObjectId};
use serde_json::Value;

/// What a task did to one object, or in check mode would do. It is decided before any wait.
pub enum Outcome {
    /// The object was passed over.
    Skipped(Skip),
    /// The object is as it should be, and this task has not changed it in any way that counts.
    Unchanged(Value),
    /// The object was created.
    Created(Value),
    /// The object was changed in place.
    Updated(Change),
    /// The workload was given another number of replicas.
    Scaled {
        /// The object afterwards.
        object: Value,
        /// The field of its `spec`, or of its Scale's, that holds the number.
        field: &'static str,
        /// The number of replicas before.
        from: i32,
        /// The number of replicas afterwards.
        to: i32,
    },
    /// The object was deleted and created anew.
    Recreated(Change),
    /// The object was deleted in order to be created anew, and that failed.
    NotRecreated {
        /// The object that was deleted. The task may hold its only copy.
        old: Value,
        /// Why the new object was not created.
        error: Error,
    },
    /// The object's deletion was begun, or was given a shorter grace period.
    Deleted {
        /// The object as it was.
        before: Value,
        /// What the server said, unless the answer was lost and the object is gone.
        answer: Option<Value>,
    },
    /// The object is to be deleted, and was terminating already.
    Terminating(Value),
    /// The object is to be deleted, and did not exist.
    Absent,
    /// The task failed on the object, and a write may have been stored all the same.
    Unsure(Error),
    /// The object could not be read or written, and is as it was.
    Failed(Error),
}

/// One object at two times.
pub struct Change {
    /// The object before the task's write.
    pub before: Value,
    /// The object after the task's write.
    pub after: Value,
}

/// Why an object was passed over.
pub enum Skip {
    /// The task's label selector does not match the object.
    Filtered(ObjectId),
    /// The object does not exist, and the task only patches.
    Missing(ObjectId),
    /// The object is to be deleted, and the cluster does not have its kind.
    UnknownKind,
    /// The object is not at the `resourceVersion` that the task expects.
    OtherVersion {
        /// The object that was passed over.
        id: ObjectId,
        /// The version that the task gave.
        expected: String,
        /// The object's version.
        actual: String,
    },
    /// The workload does not have the number of replicas that the task expects.
    OtherReplicas {
        /// The workload that was passed over.
        id: ObjectId,
        /// The number that the task gave.
        expected: u32,
        /// The workload's number.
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

    /// Whether the write took a finalizer off an object that is being deleted, so that the task expects it to go.
    pub(crate) fn removes_finalizer(&self) -> bool {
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
    /// How long the wait took.
    pub seconds: u64,
    /// The object as it was last seen, if it was read again.
    pub latest: Option<Value>,
    /// Why the object did not become ready, or did not go.
    pub error: Option<Error>,
}

/// An outcome, and the wait that followed it.
pub struct Report {
    /// What the write did.
    pub outcome: Outcome,
    /// How the wait ended; `None` if there was none.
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
    /// The reports, in document order. An object that the task did not reach, after a failure, has none.
    pub each: Vec<Report>,
    /// Whether the task had exactly one object.
    pub is_single: bool,
}
