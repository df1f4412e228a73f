//! Functions of character encodings.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, mem};

use super::definition::{Arguments, CallResult, Function};
use super::encoding::{base64, from_base64};

pub(super) const ALL: &[Function] = &[("textdecodebase64", 2, 2, decode), ("textencodebase64", 2, 2, encode)];

/// Terraform goes by IANA's names, and encoding_rs by the web's, under which some stand for other encodings.
enum Charset {
    /// One byte for each character up to this one.
    UpTo(char),
    /// Big-endian, after a byte order mark.
    MarkedUtf16,
    Web(&'static Encoding),
}

fn charset(args: &Arguments) -> CallResult<Charset> {
    let name = args.text(1)?.trim().to_lowercase();
    Ok(match name.as_str() {
        "us-ascii" => Charset::UpTo('\u{7F}'),
        "iso-8859-1" | "iso_8859-1" | "latin1" | "l1" => Charset::UpTo('\u{FF}'),
        "utf-16" => Charset::MarkedUtf16,
        _ => {
            let encoding = Encoding::for_label_no_replacement(name.as_bytes());
            let encoding = encoding.filter(|it| it.name().eq_ignore_ascii_case(&name));
            Charset::Web(encoding.ok_or("this encoding, or this name for it, is not supported")?)
        }
    })
}

fn encode(args: &Arguments) -> CallResult {
    let text = args.text(0)?;
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| Some(text.encode_utf16().flat_map(bytes).collect());
    let bytes: Option<Vec<u8>> = match charset(args)? {
        Charset::UpTo(last) => text.chars().map(|it| u8::try_from(it).ok().filter(|_| it <= last)).collect(),
        Charset::MarkedUtf16 if text.is_empty() => Some(Vec::new()),
        Charset::MarkedUtf16 => utf16(&format!("\u{FEFF}{text}"), u16::to_be_bytes),
        // The web never writes UTF-16, so encoding_rs does not either.
        Charset::Web(encoding) if encoding == UTF_16BE => utf16(&text, u16::to_be_bytes),
        Charset::Web(encoding) if encoding == UTF_16LE => utf16(&text, u16::to_le_bytes),
        Charset::Web(encoding) => {
            let (bytes, _, has_lost) = encoding.encode(&text);
            (!has_lost).then(|| bytes.into())
        }
    };
    base64(&bytes.ok_or("the encoding lacks a character of the text")?)
}

fn decode(args: &Arguments) -> CallResult {
    let bytes = from_base64(&args.text(0)?)?;
    let text = match charset(args)? {
        Charset::UpTo(last) => Some(mem::decode_latin1(&bytes)).filter(|text| text.chars().all(|it| it <= last)),
        Charset::MarkedUtf16 => Some(UTF_16BE.decode(&bytes).0),
        // The web fills the gaps of a one-byte encoding with control characters.
        Charset::Web(encoding) => Some(encoding.decode_without_bom_handling(&bytes).0)
            .filter(|text| !encoding.is_single_byte() || !text.contains(|it| ('\u{80}'..='\u{9F}').contains(&it))),
    };
    let text = text.filter(|text| !text.contains(char::REPLACEMENT_CHARACTER));
    Ok((*text.ok_or("the data is not valid in that encoding")?).into())
}
