//! Signs in, and sends one request with its deadline and its retries. Knows nothing of kinds and objects.

mod client;
mod credentials;
pub mod download;
pub mod error;
mod oidc;
mod plugin;
mod pool;
mod quoted;
pub mod request;
pub mod response;
pub mod retry;
pub mod session;
mod sign_in;
mod system_roots;
mod tls;
pub mod transport;

pub use quoted::{excerpt, warnings};
