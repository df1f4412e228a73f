//! Whether a private key belongs to a certificate.
//!
//! rustls can tell only of keys that it can sign with, and of X.509 v3. A Secret may hold any that kubectl takes, so the
//! public key is read out of each.

use anyhow::{Context, Result, ensure};
use der::asn1::AnyRef;
use der::{Decode, Tag, Tagged};
use ring::signature::{Ed25519KeyPair, KeyPair};

/// Fails unless the PEM `key` is that of the first certificate in the PEM `chain`. Errors quote neither.
pub fn check(chain: &[u8], key: &[u8]) -> Result<()> {
    ensure!(
        has_its_lines(chain) && has_its_lines(key),
        "the PEM text is indented or has lost its line breaks; its BEGIN and END must stand alone on their lines"
    );
    let certificate = section(chain, "CERTIFICATE").context("the cert holds no PEM certificate")?;
    let certified = certified_key(certificate.contents()).context("the cert is not a valid certificate")?;
    let key = section(key, "PRIVATE KEY").context("the key holds no PEM private key")?;
    let is_encrypted = key.tag().starts_with("ENCRYPTED") || key.headers().get("DEK-Info").is_some();
    ensure!(!is_encrypted, "the key is encrypted, and nothing in the cluster could open it");
    let public = public_half(key.contents())
        .context("the key is not RSA, Ed25519, or EC with its public half, which `openssl ec` adds")?;
    ensure!(public == certified, "the key does not belong to the first certificate in the cert; they do not match");
    Ok(())
}

/// Whether each BEGIN and END stands alone on its line. The pem crate does not mind, but the programs that will read
/// the Secret do.
fn has_its_lines(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text);
    let mut marks =
        text.lines().map(str::trim_end).filter(|line| line.contains("-----BEGIN") || line.contains("-----END"));
    marks.all(|line| line.starts_with("-----") && line.ends_with("-----") && line.matches("-----").count() == 2)
}

fn section(text: &[u8], label: &str) -> Option<pem::Pem> {
    pem::parse_many(text).ok()?.into_iter().find(|section| section.tag().ends_with(label))
}

/// The members of the DER sequence in `bytes`.
fn members(bytes: &[u8]) -> Option<Vec<AnyRef<'_>>> {
    Vec::from_der(bytes).ok()
}

fn members_of(sequence: AnyRef<'_>) -> Option<Vec<AnyRef<'_>>> {
    sequence.decode_as().ok()
}

/// The contents of a DER bit string.
fn bits(string: AnyRef<'_>) -> Option<&[u8]> {
    if string.tag() != Tag::BitString {
        return None;
    }
    // The first byte is the number of unused bits.
    string.value().get(1..)
}

/// The modulus of an RSA key, or the point of another (RFC 5280, section 4.1).
fn certified_key(certificate: &[u8]) -> Option<Vec<u8>> {
    let signed = members_of(*members(certificate)?.first()?)?;
    // The key is the fifth sequence, after the signature's algorithm, the issuer, the validity and the subject.
    let key_info = signed.into_iter().filter(|field| field.tag() == Tag::Sequence).nth(4)?;
    let key = bits(*members_of(key_info)?.get(1)?)?;
    Some(match members(key).as_deref() {
        Some([modulus, _exponent]) => modulus.value().into(),
        _ => key.into(),
    })
}

/// What [`certified_key`] gives for the certificate of the private key `key`.
fn public_half(key: &[u8]) -> Option<Vec<u8>> {
    if let Ok(pair) = Ed25519KeyPair::from_pkcs8_maybe_unchecked(key) {
        return Some(pair.public_key().as_ref().into());
    }
    let fields = members(key)?;
    match fields.get(1)?.tag() {
        // RSA (RFC 8017, appendix A.1.2).
        Tag::Integer => Some(fields[1].value().into()),
        // EC (RFC 5915). The public key is its last field, inside a tag.
        Tag::OctetString => Some(bits(AnyRef::from_der(fields.last()?.value()).ok()?)?.into()),
        // PKCS #8 (RFC 5208) around one of those, and never around itself.
        Tag::Sequence => {
            let inner = fields.get(2)?.value();
            if members(inner)?.get(1)?.tag() == Tag::Sequence { None } else { public_half(inner) }
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// DER of any shape, from the tags that certificates and keys have.
    fn any_der() -> impl Strategy<Value = Vec<u8>> {
        let element = |tag: u8, content: Vec<u8>| {
            let content = &content[..content.len().min(127)];
            [&[tag, content.len() as u8], content].concat()
        };
        let plain =
            (2..5u8, prop::collection::vec(any::<u8>(), 0..3)).prop_map(move |(tag, bytes)| element(tag, bytes));
        plain.prop_recursive(4, 30, 7, move |inner| {
            (prop::sample::select(vec![0x30, 0x30, 0x04, 0xa1]), prop::collection::vec(inner, 0..7))
                .prop_map(move |(tag, members)| element(tag, members.concat()))
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn what_is_no_pair_is_refused_and_not_quoted(chain in any_der(), key in any_der()) {
            prop_assert!(public_half(&key).is_none_or(|public| public.len() < key.len()));
            let [chain, key] = [("CERTIFICATE", chain), ("PRIVATE KEY", key)].map(|(tag, der)| pem::Pem::new(tag, der).to_string());
            let refusal = check(chain.as_bytes(), key.as_bytes()).unwrap_err().to_string();
            prop_assert!(refusal.starts_with("the ") && !refusal.contains("-----"));
        }
    }
}
