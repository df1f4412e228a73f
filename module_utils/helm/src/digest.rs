//! The digest by which charts and plugins are compared.

use ring::digest::{Context, SHA256};

/// The SHA-256 of named parts, in hexadecimal. It is stored with releases, so its form must stay.
pub fn digest<'a>(parts: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> String {
    let mut context = Context::new(&SHA256);
    for (name, bytes) in parts {
        for field in [name.as_bytes(), bytes] {
            // With its length before it, no field can run into the next.
            context.update(&(field.len() as u64).to_be_bytes());
            context.update(field);
        }
    }
    data_encoding::HEXLOWER.encode(context.finish().as_ref())
}
