//! From connection options to a server and an identity. Nothing here opens a connection.
//!
//! kube's own loader is not used, because it differs from kubectl's: one missing file in `KUBECONFIG` is fatal to it,
//! as are an empty `current-context` and base64 with line breaks, and its parse errors quote the lines with the token.

pub mod auth_method;
pub mod choice;
pub mod endpoint;
pub mod entry;
pub mod export;
pub mod kubeconfig;
pub mod misplaced;
mod overrides;
pub mod proxy;
pub mod settings;
mod trace;
pub mod url;
