//! The engine: it finds the objects of a task, changes them, and waits for them.
//!
//! It is told what to do in types of its own, and answers with [`Outcome`]s. Options and result keys are the modules'.
//!
//! | Part | Job |
//! |---|---|
//! | [`apply()`] | The one entry for a task that creates, updates or deletes objects |
//! | [`select`] | Which objects a task is about |
//! | `converge`, [`prune`] | Bring objects, and ApplySets of them, to what an [`Intent`] asks |
//! | [`scale`], [`rollback`], [`json_patch`], [`job`], [`node`], [`crds`] | The narrower changes |
//! | [`drift`], [`managed`] | Compare and write objects that another program manages, such as helm |
//! | [`preview`] | In check mode, what earlier tasks would have done |
//! | `write` | The guarded write, through which every change to an object goes |
//! | `batch`, [`wait`] | The order of the writes, and the wait after them |

mod access;
mod apply;
mod batch;
mod converge;
pub mod crds;
pub mod drift;
mod engine;
mod instructions;
mod intent;
pub mod job;
pub mod json_patch;
pub mod managed;
pub mod node;
mod outcome;
mod overrides;
pub mod preview;
pub mod prune;
mod rejection;
pub mod rollback;
pub mod scale;
mod schemas;
pub mod select;
mod unknown_fields;
pub mod validation;
pub mod wait;
mod write;

pub use access::Access;
pub use apply::{Applied, apply};
pub use batch::BatchOptions;
pub use engine::{Engine, unreadable};
pub use instructions::Instructions;
pub use intent::{DataLoss, IfMissing, Intent, Method, OnImmutable, StatusUpdate};
pub use outcome::{Change, Outcome, Report, Reports, Skip, Waited};
pub use overrides::{Overrides, SingleObject};
