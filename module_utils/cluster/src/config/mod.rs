//! From connection options to a server and an identity. Nothing here opens a connection.
//!
//! kube's own loader is not used, because it differs from kubectl's: one missing file in `KUBECONFIG` is fatal to it,
//! as are an empty `current-context` and base64 with line breaks, and its parse errors quote the lines with the token.

pub mod choice;
pub mod endpoint;
pub mod export;
pub mod kubeconfig;
mod overrides;
pub mod pasted;
pub mod proxy;
pub mod settings;
pub mod url;
