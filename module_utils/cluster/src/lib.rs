//! The only crate that talks to a server. It has three layers, and each uses only those before it:
//!
//! - `config` finds out where to connect and as whom, and opens no connection.
//! - `http` signs in and sends one request, with its deadline and its retries.
//! - `api` knows Kubernetes: kinds, objects, lists, watches, logs, commands and forwarded ports.

mod api;
mod config;
mod http;

pub use kube::core::params::{DeleteParams, Preconditions, PropagationPolicy};
pub use kube::core::subresource::LogParams;

pub use self::api::address::{Address, Collection, Subresource};
pub use self::api::client::Cluster;
pub use self::api::early::FirstRead;
pub use self::api::exec::{Exec, Input, LARGEST_OUTPUT, RunningExec};
pub use self::api::foreseen::Foreseen;
pub use self::api::log::LogStream;
pub use self::api::port_forward::PodPort;
pub use self::api::query::{Detail, Query, Selectors};
pub use self::api::resource::Resource;
pub use self::api::server_version::ServerVersion;
pub use self::api::upgrade::wire::OutputChunk;
pub use self::api::warnings::ObjectWarnings;
pub use self::api::watch::{Followed, WaitLimits, WatchUpdate};
pub use self::api::write::{DryRun, FieldValidation, Write};
pub use self::config::choice::NotConfigured;
pub use self::config::endpoint::Endpoint;
pub use self::config::export::Exported;
pub use self::config::misplaced::{check_name, check_path};
pub use self::config::settings::{Kubeconfig, Order, ProxyHeaders, Settings};
pub use self::http::body::Reply;
pub use self::http::download::download;
pub use self::http::error::{Error, Result};
pub use self::http::redirect::resolve as resolve_redirect;
pub use self::http::resident::run_if_asked as run_resident_if_asked;
pub use self::http::retry::Policy;
pub use self::http::transport::{Body, Transport, TransportError};
pub use self::http::tunnelled::{PodResponse, PodTls, PodTrust};
