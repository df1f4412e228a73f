//! Runs helm, which renders and writes, and reads its releases from the cluster to tell whether it has to run at all.
//!
//! | Part | Job |
//! |---|---|
//! | [`Helm`] | Finds the program, runs it, and keeps secrets off its command line and out of its output |
//! | [`flags`] | The options of an install, an upgrade and an uninstall, as flags for Helm 3 and for Helm 4 |
//! | [`values`] | Merges all of a task's values as helm would |
//! | [`chart`] | Fetches a chart, and reads what it holds |
//! | [`release`] | Reads, compares, deploys and removes releases |
//! | [`template`], [`pull`], [`repository`], [`registry`], [`plugin`] | The subcommands that need no cluster |

pub mod chart;
mod command;
mod destination;
mod digest;
mod documents;
mod error;
pub mod flags;
mod foreseen;
mod login;
pub mod plugin;
mod program;
pub mod pull;
pub mod registry;
pub mod release;
pub mod repository;
mod secrets;
pub mod template;
pub mod values;
mod version;

pub use command::{CommandOutput, TaskResult};
pub use error::{HelmError, unreachable};
pub use login::Login;
pub use program::{Helm, RequestedConnection, WrapperKubeconfig};
