//! Encodings and digests.

use std::io::{Read, Write};

use base64::alphabet::STANDARD;
use base64::engine::general_purpose::{GeneralPurpose, PAD};
use base64::prelude::*;
use data_encoding::HEXLOWER;
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use ring::digest::{self, Algorithm, SHA1_FOR_LEGACY_USE_ONLY as SHA1, SHA256, SHA512};
use uuid::Uuid;

use super::definition::{Arguments, CallResult, Function, check_size};
use super::json_writer::to_json;
use super::paths::read;
use super::yaml_style::Style;
use super::{yaml_reader, yaml_writer};
use crate::error::Cause;
use crate::types::ValueType;
use crate::value::{MAX_STRING_BYTES, Value};

pub(super) const ALL: &[Function] = &[
    ("base64decode", 1, 1, |args| utf8(from_base64(&args.string(0)?)?)),
    ("base64encode", 1, 1, |args| base64(args.string(0)?.as_bytes())),
    ("base64gunzip", 1, 1, gunzip),
    ("base64gzip", 1, 1, gzip),
    ("base64sha256", 1, 1, |args| base64(&hash(&SHA256, args.string(0)?.as_bytes()))),
    ("base64sha512", 1, 1, |args| base64(&hash(&SHA512, args.string(0)?.as_bytes()))),
    ("csvdecode", 1, 1, decode_csv),
    ("filebase64", 1, 1, |args| base64(&read(args)?)),
    ("filebase64sha256", 1, 1, |args| base64(&hash(&SHA256, &read(args)?))),
    ("filebase64sha512", 1, 1, |args| base64(&hash(&SHA512, &read(args)?))),
    ("filemd5", 1, 1, |args| hex(&md5::compute(read(args)?).0)),
    ("filesha1", 1, 1, |args| hex(&hash(&SHA1, &read(args)?))),
    ("filesha256", 1, 1, |args| hex(&hash(&SHA256, &read(args)?))),
    ("filesha512", 1, 1, |args| hex(&hash(&SHA512, &read(args)?))),
    ("jsonencode", 1, 1, |args| to_json(&args[0]).map(Value::from)),
    ("md5", 1, 1, |args| hex(&md5::compute(&*args.string(0)?).0)),
    ("sha1", 1, 1, |args| hex(&hash(&SHA1, args.string(0)?.as_bytes()))),
    ("sha256", 1, 1, |args| hex(&hash(&SHA256, args.string(0)?.as_bytes()))),
    ("sha512", 1, 1, |args| hex(&hash(&SHA512, args.string(0)?.as_bytes()))),
    ("urldecode", 1, 1, decode_url),
    ("urlencode", 1, 1, encode_url),
    ("uuidv5", 2, 2, named_uuid),
    ("yamldecode", 1, 1, |args| yaml_reader::one_document(&args.string(0)?)),
    ("yamlencode", 1, 1, |args| yaml_writer::document(&args[0], Style::Terraform).map(Value::from)),
];

fn hash(algorithm: &'static Algorithm, bytes: &[u8]) -> Vec<u8> {
    digest::digest(algorithm, bytes).as_ref().into()
}

fn hex(bytes: &[u8]) -> CallResult {
    Ok(HEXLOWER.encode(bytes).into())
}

pub(super) fn base64(bytes: &[u8]) -> CallResult {
    check_size(bytes.len())?;
    Ok(BASE64_STANDARD.encode(bytes).into())
}

pub(super) fn from_base64(text: &str) -> CallResult<Vec<u8>> {
    // Go does not mind stray bits in the last character.
    const LENIENT: GeneralPurpose = GeneralPurpose::new(&STANDARD, PAD.with_decode_allow_trailing_bits(true));
    Ok(LENIENT.decode(text.replace(['\r', '\n'], "")).map_err(|_| "the text is not base64")?)
}

fn utf8(bytes: Vec<u8>) -> CallResult {
    Ok(String::from_utf8(bytes).map_err(|_| "the result is not UTF-8 text")?.into())
}

fn gzip(args: &Arguments) -> CallResult {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(args.string(0)?.as_bytes()).map_err(|error| error.to_string())?;
    base64(&encoder.finish().map_err(|error| error.to_string())?)
}

fn gunzip(args: &Arguments) -> CallResult {
    let compressed = from_base64(&args.string(0)?)?;
    let mut bytes = Vec::new();
    // One byte more than the limit shows that it is exceeded, without unpacking all of a gzip bomb.
    let mut decoder = MultiGzDecoder::new(compressed.as_slice()).take(MAX_STRING_BYTES as u64 + 1);
    decoder.read_to_end(&mut bytes).map_err(|_| "the data is not gzip")?;
    check_size(bytes.len())?;
    utf8(bytes)
}

fn named_uuid(args: &Arguments) -> CallResult {
    let namespace = match &*args.string(0)? {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        other => other.parse().map_err(|_| "the namespace must be dns, url, oid, x500 or a UUID")?,
    };
    let digest = hash(&SHA1, &[namespace.as_bytes(), args.string(1)?.as_bytes()].concat());
    Ok(uuid::Builder::from_sha1_bytes(std::array::from_fn(|at| digest[at])).into_uuid().to_string().into())
}

fn decode_url(args: &Arguments) -> CallResult {
    let text = args.string(0)?.replace('+', " ");
    // Go refuses a malformed escape, which percent-encoding would leave as it is.
    let begins_with_hex = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !text.split('%').skip(1).all(begins_with_hex) {
        return Err("a % is not followed by two hexadecimal digits".into());
    }
    utf8(percent_decode_str(&text).collect())
        .map_err(|_| Cause::unsupported("a result that is not UTF-8 text is not supported"))
}

fn encode_url(args: &Arguments) -> CallResult {
    // As Go's `url.QueryEscape`, which writes a space as `+`.
    const ESCAPED: &percent_encoding::AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b' ');
    Ok(utf8_percent_encode(&args.string(0)?, ESCAPED).to_string().replace(' ', "+").into())
}

fn decode_csv(args: &Arguments) -> CallResult {
    let text = args.string(0)?;
    let invalid = "the text is not valid CSV";
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let names = reader.headers().map_err(|_| invalid)?.clone();
    if names.is_empty() {
        return Err("the header line is missing".into());
    }
    // Every row gets its own copy of the names.
    let line_count = text.matches(['\r', '\n']).count();
    check_size(names.as_slice().len().saturating_mul(line_count))?;
    let row_type = ValueType::object(names.iter().map(|name| (name.into(), ValueType::String)));
    if row_type.members().len() < names.len() {
        return Err("a column's name is repeated".into());
    }
    let mut rows = Vec::new();
    for record in reader.records() {
        let record = record.map_err(|_| invalid)?;
        rows.push(Value::object(names.iter().map(String::from).zip(record.iter().map(Value::from))));
    }
    Ok(Value::list(row_type, rows))
}
