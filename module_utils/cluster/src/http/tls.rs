//! A TLS configuration that accepts the certificates that kubectl accepts.
//!
//! kube's refuses an X.509 v1 client certificate and a server that is its own CA, and needs a CA bundle on the host
//! even when nothing is verified.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::ring::kx_group;
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::credentials::ClientCertificate;
use super::system_roots;
use crate::config::endpoint::Trust;

/// The configuration for a server that `trust` describes, to which the client shows `certificate`.
pub fn config(trust: &Trust, certificate: Option<&ClientCertificate>) -> Result<Arc<ClientConfig>> {
    config_for_names(trust, certificate, &[])
}

/// [`config`] for a server whose certificate may bear one of `other_names` in the place of the name that is asked for.
pub fn config_for_names(
    trust: &Trust,
    certificate: Option<&ClientCertificate>,
    other_names: &[String],
) -> Result<Arc<ClientConfig>> {
    let provider = Arc::new(provider());
    let authorities = match (trust.verify, &trust.authorities) {
        (false, _) => Some(Vec::new()),
        (true, Some(pem)) => Some(certificates(pem).context("The CA certificate")?),
        (true, None) => None,
    };
    let other_names = other_names.iter().filter_map(|name| name.clone().try_into().ok()).collect();
    let verifier =
        Verifier { verify: trust.verify, other_names, authorities, roots: OnceLock::new(), provider: provider.clone() };
    let builder = ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let Some(ClientCertificate { chain, key }) = certificate else {
        return Ok(Arc::new(builder.with_no_client_auth()));
    };
    let key = PrivateKeyDer::from_pem_slice(key)
        .map_err(|_| anyhow!("The client key is missing, or is not an unencrypted PEM key"))?;
    let key = provider.key_provider.load_private_key(key).map_err(|_| {
        anyhow!("The client key is of an unsupported type; use RSA of 2048 to 4096 bits, P-256, P-384 or Ed25519")
    })?;
    // rustls's usual constructor parses the certificate, and refuses the X.509 v1 that `openssl x509 -req` makes.
    let certified = CertifiedKey::new(certificates(chain).context("The client certificate")?, key);
    Ok(Arc::new(builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(certified)))))
}

fn provider() -> CryptoProvider {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with nothing beside a C compiler")]
    let provider = rustls::crypto::ring::default_provider();
    // A handshake begins with a key of the first group. rustls's own first, P-384, costs each end some milliseconds,
    // and X25519 would cost a round trip with a server in FIPS mode.
    CryptoProvider { kx_groups: vec![kx_group::SECP256R1, kx_group::X25519, kx_group::SECP384R1], ..provider }
}

fn certificates(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>> {
    let found: Vec<_> = CertificateDer::pem_slice_iter(pem).filter_map(Result::ok).collect();
    ensure!(!found.is_empty(), "it holds no PEM certificate");
    Ok(found)
}

/// rustls has no variant for this fault, and passes webpki's error on.
fn is_ca_used_as_leaf(error: &Error) -> bool {
    let Error::InvalidCertificate(CertificateError::Other(other)) = error else { return false };
    matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
}

/// Checks a server's certificate, unless the user has turned that off.
#[derive(Debug)]
struct Verifier {
    verify: bool,
    other_names: Vec<ServerName<'static>>,
    /// The trusted certificates; `None` for the system's.
    authorities: Option<Vec<CertificateDer<'static>>>,
    /// The trusted certificates, parsed at the first handshake.
    roots: OnceLock<RootCertStore>,
    provider: Arc<CryptoProvider>,
}

impl Verifier {
    fn trusted(&self) -> &[CertificateDer<'static>] {
        match &self.authorities {
            Some(given) => given,
            None => system_roots::get(),
        }
    }

    fn roots(&self) -> &RootCertStore {
        self.roots.get_or_init(|| {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(self.trusted().iter().cloned());
            roots
        })
    }

    fn check_if_verifying(
        &self,
        check: impl FnOnce() -> Result<HandshakeSignatureValid, Error>,
    ) -> Result<HandshakeSignatureValid, Error> {
        if self.verify { check() } else { Ok(HandshakeSignatureValid::assertion()) }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if !self.verify {
            return Ok(ServerCertVerified::assertion());
        }
        let parsed = ParsedCertificate::try_from(leaf)?;
        let algorithms = self.provider.signature_verification_algorithms.all;
        match verify_server_cert_signed_by_trust_anchor(&parsed, self.roots(), intermediates, now, algorithms) {
            // A self-signed server that is itself the trusted certificate. Its dates are checked before this fault.
            Err(error) if is_ca_used_as_leaf(&error) && self.trusted().iter().any(|authority| authority == leaf) => {}
            outcome => outcome?,
        }
        if self.other_names.iter().all(|other| verify_server_name(&parsed, other).is_err()) {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.check_if_verifying(|| {
            verify_tls12_signature(message, leaf, signed, &self.provider.signature_verification_algorithms)
        })
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.check_if_verifying(|| {
            verify_tls13_signature(message, leaf, signed, &self.provider.signature_verification_algorithms)
        })
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
