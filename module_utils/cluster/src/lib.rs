//! The only crate that talks to a server. It has three rooms, and each uses only those before it:
//!
//! - `config` finds out where to connect and as whom, and opens no connection.
//! - `http` signs in and sends one request, with its deadline and its retries.
//! - `api` knows Kubernetes: kinds, objects, lists, watches, logs and commands.

mod api;
mod config;
mod http;
mod observer;

pub use self::api::client::Cluster;
pub use self::api::discovery::Resource;
pub use self::api::exec::{Exec, Exit};
pub use self::api::read::{PatchType, Query};
pub use self::api::watch::{Followed, Patience};
pub use self::config::endpoint::Endpoint;
pub use self::config::settings::{Kubeconfig, ProxyHeaders, Settings};
pub use self::config::url::redact_url;
pub use self::http::download::{download, is_url};
pub use self::http::error::{Error, Result};
pub use self::http::request::Request;
pub use self::http::response::Reply;
pub use self::http::retry::Policy;
pub use self::observer::Observer;
