//! One run of a module: the mode that Ansible runs it in, and all that it tells the user beside its result.
//!
//! Every crate that warns, learns of a secret or sends a request is given the [`Task`]. This crate knows neither
//! Kubernetes nor the JSON in which Ansible and a module talk, which is `raw_module`'s.

mod context;
mod credentials;
mod display;
mod mask;
mod preview;
mod progress;
mod secrets;
mod task;
pub mod trace;

pub use self::context::{Context, PlaybookRun, PruneContext};
pub use self::credentials::conceal_credentials;
pub use self::display::{Audience, Display};
pub use self::mask::{MASK, cover, places_of};
pub use self::preview::{MissingFile, PreviewContext};
pub use self::secrets::Secrets;
pub use self::task::{Invocation, Task};
