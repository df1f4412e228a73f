//! The engine: it finds the objects of a task, changes them, and waits for them.
//!
//! It is told what to do in types of its own, and answers with [`Outcome`]s. Options and result keys are the modules'.
//!
//! | Part | Job |
//! |---|---|
//! | [`select`] | Which objects a task is about |
//! | `write` | The guarded write, through which every change to an object goes |
//! | [`converge`], [`prune`] | Bring objects, and sets of them, to what an [`Intent`] asks |
//! | [`scale`], [`rollback`], [`json_patch`], [`node`], [`crds`], [`label`] | The narrower changes |
//! | `batch`, [`wait`] | The order of the writes, and the wait after them |

mod access;
mod batch;
pub mod converge;
pub mod crds;
mod engine;
mod intent;
pub mod json_patch;
pub mod label;
pub mod node;
mod outcome;
pub mod prune;
pub mod rollback;
pub mod scale;
mod schemas;
pub mod select;
mod unknown_fields;
pub mod validation;
pub mod wait;
mod write;

pub use access::Access;
pub use batch::BatchOptions;
pub use engine::{Engine, unreadable};
pub use intent::{DataLoss, IfMissing, Instructions, Intent, Method, OnImmutable, StatusUpdate};
pub use outcome::{Change, Outcome, Report, Reports, Skip, Waited};
