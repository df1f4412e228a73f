//! A write that has been decided on, and the condition under which the server is to carry it out.

use cluster::{Preconditions, Subresource, Write};
use manifest::Object;
use serde_json::Value;

/// A `resourceVersion` that no live object has, while a new one may name any. So an apply that names it can only
/// create.
const CREATE_ONLY: &str = "1";

/// What must still be true of the object when a write arrives.
#[derive(Clone)]
pub enum Guard {
    /// The object has the `resourceVersion` that was read. Then any change in the answer is the write's own, and no
    /// other writer's is lost.
    Version,
    /// The object has the uid that was read, in any version, where the verb has a way to say so.
    AnyVersion,
    /// The preconditions that the task itself has set hold. A conflict with them is final.
    Given(Preconditions),
}

/// A write that is ready to be sent.
pub struct Planned {
    pub write: Write,
    pub guard: Guard,
    pub subresource: Option<Subresource>,
    pub fallback: Option<Fallback>,
}

/// Another write to try, after a refusal that calls for it.
pub struct Fallback {
    pub is_called_for: fn(&cluster::Error) -> bool,
    pub planned: Box<Planned>,
}

impl Planned {
    pub fn new(write: Write, guard: Guard) -> Self {
        Self { write, guard, subresource: None, fallback: None }
    }

    /// This write, sent to a subresource or to the object itself.
    pub fn to(self, subresource: Option<Subresource>) -> Self {
        Self { subresource, ..self }
    }

    /// This write, guarded by the version that was read. That is for an object that was chosen for what it holds, such
    /// as its labels, which a later version may not.
    pub fn at_read_version(self) -> Self {
        match self.guard {
            Guard::AnyVersion => Self { guard: Guard::Version, ..self },
            Guard::Version | Guard::Given(_) => self,
        }
    }

    /// This write, and then `next` if the server refuses this one with an error that `is_called_for` accepts.
    pub fn or_if(self, is_called_for: fn(&cluster::Error) -> bool, next: Self) -> Self {
        Self { fallback: Some(Fallback { is_called_for, planned: Box::new(next) }), ..self }
    }
}

impl Guard {
    /// What to ask of the server for a write that was planned for `live`.
    pub fn preconditions(&self, live: Option<&Value>) -> Preconditions {
        // Some extension servers keep no versions and no uids.
        let if_set = |text: &str| if text.is_empty() { None } else { Some(text.to_owned()) };
        match (self, live) {
            (Self::Given(given), _) => given.clone(),
            (Self::Version | Self::AnyVersion, None) => {
                Preconditions { resource_version: Some(CREATE_ONLY.into()), uid: None }
            }
            (Self::Version, Some(live)) => {
                Preconditions { resource_version: if_set(live.resource_version()), uid: if_set(live.uid()) }
            }
            (Self::AnyVersion, Some(live)) => Preconditions { resource_version: None, uid: if_set(live.uid()) },
        }
    }
}
