//! A write that has been decided on, and the condition under which the server is to carry it out.

use cluster::{Preconditions, Subresource, Write};
use manifest::Object;
use serde_json::Value;

/// No live object has this version, and a new one may have any. So an apply that names it can only create.
const CREATE_ONLY: &str = "1";

/// What must still be true of the object when a write arrives.
#[derive(Clone)]
pub enum Guard {
    /// It is the version that was read. Then any change in the answer is the write's own, and none by another is lost.
    Version,
    /// It is the object that was read, in any version, where the verb has a way to say so.
    AnyVersion,
    /// These, which the task itself has set. A conflict with them is final.
    Given(Preconditions),
}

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

    /// The same write, to a subresource or to the object itself.
    pub fn to(self, subresource: Option<Subresource>) -> Self {
        Self { subresource, ..self }
    }

    /// The same write for an object that was chosen for what it holds, and so may have stopped being meant in any
    /// later version.
    pub fn only_as_read(self) -> Self {
        match self.guard {
            Guard::AnyVersion => Self { guard: Guard::Version, ..self },
            Guard::Version | Guard::Given(_) => self,
        }
    }

    /// This write, or else `next` if the server refuses this one in such a way.
    pub fn or_if(self, is_called_for: fn(&cluster::Error) -> bool, next: Self) -> Self {
        Self { fallback: Some(Fallback { is_called_for, planned: Box::new(next) }), ..self }
    }
}

impl Guard {
    /// What to ask of the server for a write that was planned for `live`.
    pub fn preconditions(&self, live: Option<&Value>) -> Preconditions {
        // Some extension servers keep no versions and no uids.
        let if_set = |text: &str| (!text.is_empty()).then(|| text.to_owned());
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
