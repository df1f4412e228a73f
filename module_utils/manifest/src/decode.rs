//! Bytes to text. An encoding that would have to be guessed is refused.

use std::borrow::Cow;

use anyhow::{Result, anyhow, bail};

/// The text of UTF-8 or UTF-16 bytes, without a leading byte-order mark.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, ..] => bail!("is neither UTF-8 nor UTF-16; save it as UTF-8"),
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [_, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, _, ..] => utf16(bytes, u16::from_be_bytes),
        _ => std::str::from_utf8(bytes).map(|text| text.trim_start_matches('\u{FEFF}').into()).map_err(|error| {
            let line = 1 + bytes[..error.valid_up_to()].iter().filter(|byte| **byte == b'\n').count();
            anyhow!("line {line}: the text is neither UTF-8 nor UTF-16; save it as UTF-8")
        }),
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, str>> {
    let (pairs, odd_byte) = bytes.as_chunks();
    match char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<String, _>>() {
        Ok(text) if odd_byte.is_empty() => Ok(text.into()),
        _ => bail!("begins as UTF-16 but is damaged or cut short; save it as UTF-8"),
    }
}
