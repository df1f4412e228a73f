//! Encodings and digests.

use std::rc::Rc;

use base64::prelude::*;
use data_encoding::HEXLOWER;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use ring::digest::{self, Algorithm, SHA1_FOR_LEGACY_USE_ONLY as SHA1, SHA256, SHA512};

use super::definition::{Arguments, CallResult, Function, check_size};
use super::json_writer::to_json;
use super::paths::read;
use super::{yaml_reader, yaml_writer};
use crate::value::Value;

pub(super) const ALL: &[Function] = &[
    ("base64decode", 1, 1, decode_base64),
    ("base64encode", 1, 1, |args| base64(args.text(0)?.as_bytes())),
    ("base64sha256", 1, 1, |args| base64(&hash(&SHA256, args.text(0)?.as_bytes()))),
    ("base64sha512", 1, 1, |args| base64(&hash(&SHA512, args.text(0)?.as_bytes()))),
    ("csvdecode", 1, 1, decode_csv),
    ("filebase64", 1, 1, |args| base64(&read(args)?)),
    ("filebase64sha256", 1, 1, |args| base64(&hash(&SHA256, &read(args)?))),
    ("filebase64sha512", 1, 1, |args| base64(&hash(&SHA512, &read(args)?))),
    ("filemd5", 1, 1, |args| hex(&md5::compute(read(args)?).0)),
    ("filesha1", 1, 1, |args| hex(&hash(&SHA1, &read(args)?))),
    ("filesha256", 1, 1, |args| hex(&hash(&SHA256, &read(args)?))),
    ("filesha512", 1, 1, |args| hex(&hash(&SHA512, &read(args)?))),
    ("jsonencode", 1, 1, |args| to_json(&args[0]).map(Value::from)),
    ("md5", 1, 1, |args| hex(&md5::compute(&*args.text(0)?).0)),
    ("provider::kubernetes::manifest_decode", 1, 1, |args| yaml_reader::one_document(&args.text(0)?)),
    ("provider::kubernetes::manifest_decode_multi", 1, 1, decode_manifests),
    ("sha1", 1, 1, |args| hex(&hash(&SHA1, args.text(0)?.as_bytes()))),
    ("sha256", 1, 1, |args| hex(&hash(&SHA256, args.text(0)?.as_bytes()))),
    ("sha512", 1, 1, |args| hex(&hash(&SHA512, args.text(0)?.as_bytes()))),
    ("urlencode", 1, 1, encode_url),
    ("yamldecode", 1, 1, |args| yaml_reader::one_document(&args.text(0)?)),
    ("yamlencode", 1, 1, |args| yaml_writer::document(&args[0]).map(Value::from)),
];

fn hash(algorithm: &'static Algorithm, bytes: &[u8]) -> Vec<u8> {
    digest::digest(algorithm, bytes).as_ref().into()
}

fn hex(bytes: &[u8]) -> CallResult {
    Ok(HEXLOWER.encode(bytes).into())
}

fn base64(bytes: &[u8]) -> CallResult {
    check_size(bytes.len()).map(|()| BASE64_STANDARD.encode(bytes).into())
}

fn decode_base64(args: &Arguments) -> CallResult {
    let bytes =
        BASE64_STANDARD.decode(args.text(0)?.replace(['\r', '\n'], "")).map_err(|_| "the text is not base64")?;
    Ok(String::from_utf8(bytes).map_err(|_| "the result is not UTF-8 text")?.into())
}

fn encode_url(args: &Arguments) -> CallResult {
    const ESCAPED: &percent_encoding::AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b' ');
    Ok(utf8_percent_encode(&args.text(0)?, ESCAPED).to_string().replace(' ', "+").into())
}

fn decode_manifests(args: &Arguments) -> CallResult {
    Ok(Value::tuple(yaml_reader::all_documents(&args.text(0)?)?.into_iter().filter(|document| !document.is_null())))
}

fn decode_csv(args: &Arguments) -> CallResult {
    let (text, invalid): (Rc<str>, _) = (args.text(0)?, |_| "the text is not valid CSV".to_owned());
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let names = reader.headers().map_err(invalid)?.clone();
    if names.is_empty() {
        return Err("the header line is missing".into());
    }
    check_size(names.as_slice().len().saturating_mul(text.matches(['\r', '\n']).count()))?;
    let row =
        |record: csv::StringRecord| Value::object(names.iter().map(String::from).zip(record.iter().map(Value::from)));
    reader.records().map(|record| record.map(row).map_err(invalid)).collect::<CallResult<Vec<_>>>().map(Value::list)
}
