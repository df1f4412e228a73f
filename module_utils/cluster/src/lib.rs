//! The only crate that talks to a server: connection, retries, discovery, verbs and watches.

mod client;
mod connect;
mod discovery;
mod download;
mod error;
mod evict;
mod exec;
mod request;
mod retry;
mod verbs;
mod watch;

pub use client::{Cluster, Observer, Reply};
pub use connect::settings::{Endpoint, Kubeconfig, ProxyHeaders, Settings};
pub use discovery::Resource;
pub use download::{download, is_url, redact_url};
pub use error::{Cause, Error, Result};
pub use exec::{Exec, Exit};
pub use request::Request;
pub use retry::Policy;
pub use verbs::{PatchType, Query};
pub use watch::{Followed, Patience};
