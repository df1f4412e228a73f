//! The authorities that this machine trusts, for a server whose own authority is not given.

use std::sync::LazyLock;

use rustls::pki_types::CertificateDer;

static ROOTS: LazyLock<Vec<CertificateDer<'static>>> = LazyLock::new(|| rustls_native_certs::load_native_certs().certs);

/// They lie in some hundred files, so they are read while the connection is made.
pub fn begin_loading() {
    // Without a thread, `get` reads them itself.
    let _ = std::thread::Builder::new().spawn(get);
}

pub fn get() -> &'static [CertificateDer<'static>] {
    &ROOTS
}
