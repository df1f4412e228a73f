//! From connection options to an HTTP client. kube's own path is bypassed where it differs from kubectl.

pub(crate) mod credentials;
mod exec_plugin;
mod kubeconfig;
mod oidc;
pub(crate) mod proxy;
pub(crate) mod settings;
pub(crate) mod tls;
pub(crate) mod transport;
