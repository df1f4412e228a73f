//! Signs in, and sends one request with its deadline and its retries. Knows nothing of kinds and objects.
//!
//! A request passes through `retry`, `session`, `client` and a `transport`, which in a task is the `pool`. The pool
//! borrows each `connection` from the run's `resident`, or else opens it along the `route`.

pub mod body;
mod client;
mod connection;
mod credentials;
pub mod download;
pub mod error;
mod oidc;
mod plugin;
mod pool;
pub mod redirect;
pub mod request;
pub mod resident;
pub mod retry;
mod route;
mod server_text;
pub mod session;
mod sign_in;
mod stream;
mod system_roots;
mod tls;
mod trace;
pub mod transport;
pub mod tunnelled;

pub use server_text::{excerpt, warnings};
