//! The CA certificates that this machine trusts, for a server whose own CA is not given.

use std::sync::LazyLock;

use rustls::pki_types::CertificateDer;

static ROOTS: LazyLock<Vec<CertificateDer<'static>>> = LazyLock::new(|| rustls_native_certs::load_native_certs().certs);

/// Starts to read the certificates. They lie in some hundred files, so that is done while the connection is made.
pub fn begin_loading() {
    // Without a thread, `get` reads them itself.
    let _ = std::thread::Builder::new().spawn(get);
}

/// The certificates, once they are read.
pub fn get() -> &'static [CertificateDer<'static>] {
    &ROOTS
}
