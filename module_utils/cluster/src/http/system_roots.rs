//! The CA certificates that this machine trusts, for a server whose own CA is not given.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{LazyLock, Once};

use rustls::pki_types::CertificateDer;

/// The variables that name a file of certificates and a list of folders, in the place of the system's own.
const VARIABLES: [&str; 2] = ["SSL_CERT_FILE", "SSL_CERT_DIR"];

static ROOTS: LazyLock<Vec<CertificateDer<'static>>> = LazyLock::new(|| rustls_native_certs::load_native_certs().certs);

/// Starts to read the certificates. They lie in some hundred files, so that is done while the connection is made.
pub fn begin_loading() {
    static BEGUN: Once = Once::new();
    BEGUN.call_once(|| {
        // Without a thread, `get` reads them itself.
        let _ = std::thread::Builder::new().spawn(get);
    });
}

/// The certificates, once they are read.
pub fn get() -> &'static [CertificateDer<'static>] {
    &ROOTS
}

/// The variables under which a process in any working folder reads the same certificates as this one.
pub fn variables() -> Vec<(&'static str, OsString)> {
    let mut variables = Vec::new();
    for name in VARIABLES {
        if std::env::var_os(name).is_some() {
            variables.push((name, std::env::join_paths(paths_in(name)).unwrap_or_default()));
        }
    }
    variables
}

/// The files and folders from which the certificates may be read.
pub fn sources() -> Vec<PathBuf> {
    let usual = openssl_probe::probe();
    VARIABLES.into_iter().flat_map(paths_in).chain(usual.cert_file).chain(usual.cert_dir).collect()
}

fn paths_in(variable: &str) -> Vec<PathBuf> {
    let paths = std::env::var_os(variable).unwrap_or_default();
    std::env::split_paths(&paths).filter_map(|path| std::path::absolute(path).ok()).collect()
}
