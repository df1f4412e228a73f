//! Functions of character encodings.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, mem};

use super::definition::{Arguments, CallResult, Function};
use super::encoding::{base64, from_base64};
use crate::error::Cause;

pub(super) const ALL: &[Function] = &[("textdecodebase64", 2, 2, decode), ("textencodebase64", 2, 2, encode)];

/// A character encoding. Terraform goes by IANA's names, and encoding_rs by the WHATWG's, under which some stand for
/// other encodings.
enum Charset {
    /// One byte for each character up to this one.
    UpTo(char),
    /// Big-endian, after a byte order mark.
    MarkedUtf16,
    /// One that both standards name alike.
    Web(&'static Encoding),
}

fn charset(args: &Arguments) -> CallResult<Charset> {
    let name = args.string(1)?.trim().to_lowercase();
    Ok(match name.as_str() {
        "us-ascii" => Charset::UpTo('\u{7F}'),
        "iso-8859-1" | "iso_8859-1" | "latin1" | "l1" => Charset::UpTo('\u{FF}'),
        "utf-16" => Charset::MarkedUtf16,
        _ => {
            // Only the canonical name is taken, since the WHATWG's other labels may mean another encoding to IANA.
            match Encoding::for_label_no_replacement(name.as_bytes()) {
                Some(encoding) if encoding.name().eq_ignore_ascii_case(&name) => Charset::Web(encoding),
                _ => return Err(Cause::unsupported("this encoding, or this name for it, is not supported")),
            }
        }
    })
}

fn encode(args: &Arguments) -> CallResult {
    let text = args.string(0)?;
    let lacks_character = "the encoding lacks a character of the text";
    let utf16 = |text: &str, to_bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(to_bytes).collect();
    let bytes: Vec<u8> = match charset(args)? {
        Charset::UpTo(last) if text.chars().any(|character| character > last) => return Err(lacks_character.into()),
        Charset::UpTo(_) => text.chars().map(|character| character as u8).collect(),
        Charset::MarkedUtf16 if text.is_empty() => Vec::new(),
        Charset::MarkedUtf16 => utf16(&format!("\u{FEFF}{text}"), u16::to_be_bytes),
        // The web never writes UTF-16, so encoding_rs does not either.
        Charset::Web(encoding) if encoding == UTF_16BE => utf16(&text, u16::to_be_bytes),
        Charset::Web(encoding) if encoding == UTF_16LE => utf16(&text, u16::to_le_bytes),
        Charset::Web(encoding) => {
            let (bytes, _, has_unmappable) = encoding.encode(&text);
            if has_unmappable {
                return Err(lacks_character.into());
            }
            bytes.into()
        }
    };
    base64(&bytes)
}

fn decode(args: &Arguments) -> CallResult {
    let bytes = from_base64(&args.string(0)?)?;
    let charset = charset(args)?;
    let text = match charset {
        Charset::UpTo(_) => mem::decode_latin1(&bytes),
        Charset::MarkedUtf16 => UTF_16BE.decode(&bytes).0,
        Charset::Web(encoding) => encoding.decode_without_bom_handling(&bytes).0,
    };
    let is_invalid = |character: char| match charset {
        _ if character == char::REPLACEMENT_CHARACTER => true,
        Charset::UpTo(last) => character > last,
        // The WHATWG fills the gaps of a one-byte encoding with control characters.
        Charset::Web(encoding) => encoding.is_single_byte() && ('\u{80}'..='\u{9F}').contains(&character),
        Charset::MarkedUtf16 => false,
    };
    if text.contains(is_invalid) {
        return Err("the data is not valid in that encoding".into());
    }
    Ok((*text).into())
}
