//! Encodings and digests.

use std::rc::Rc;

use base64::prelude::*;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use ring::digest::{self, Algorithm, SHA1_FOR_LEGACY_USE_ONLY as SHA1, SHA256, SHA512};

use super::definition::{Arguments, Function, Outcome, fits};
use super::json_writer::to_json;
use super::paths::read;
use super::{yaml_reader, yaml_writer};
use crate::value::Value;

pub(super) const ALL: &[Function] = &[
    ("base64decode", 1, 1, decode_base64),
    ("base64encode", 1, 1, |it| base64(it.text(0)?.as_bytes())),
    ("base64sha256", 1, 1, |it| base64(&sum(&SHA256, it.text(0)?.as_bytes()))),
    ("base64sha512", 1, 1, |it| base64(&sum(&SHA512, it.text(0)?.as_bytes()))),
    ("csvdecode", 1, 1, decode_csv),
    ("filebase64", 1, 1, |it| base64(&read(it)?)),
    ("filebase64sha256", 1, 1, |it| base64(&sum(&SHA256, &read(it)?))),
    ("filebase64sha512", 1, 1, |it| base64(&sum(&SHA512, &read(it)?))),
    ("filemd5", 1, 1, |it| hex(&md5::compute(read(it)?).0)),
    ("filesha1", 1, 1, |it| hex(&sum(&SHA1, &read(it)?))),
    ("filesha256", 1, 1, |it| hex(&sum(&SHA256, &read(it)?))),
    ("filesha512", 1, 1, |it| hex(&sum(&SHA512, &read(it)?))),
    ("jsonencode", 1, 1, |it| to_json(&it[0]).map(Value::from)),
    ("md5", 1, 1, |it| hex(&md5::compute(&*it.text(0)?).0)),
    ("provider::kubernetes::manifest_decode", 1, 1, |it| yaml_reader::one(&it.text(0)?)),
    ("provider::kubernetes::manifest_decode_multi", 1, 1, decode_manifests),
    ("sha1", 1, 1, |it| hex(&sum(&SHA1, it.text(0)?.as_bytes()))),
    ("sha256", 1, 1, |it| hex(&sum(&SHA256, it.text(0)?.as_bytes()))),
    ("sha512", 1, 1, |it| hex(&sum(&SHA512, it.text(0)?.as_bytes()))),
    ("urlencode", 1, 1, encode_url),
    ("yamldecode", 1, 1, |it| yaml_reader::one(&it.text(0)?)),
    ("yamlencode", 1, 1, |it| yaml_writer::document(&it[0]).map(Value::from)),
];

fn sum(algorithm: &'static Algorithm, bytes: &[u8]) -> Vec<u8> {
    digest::digest(algorithm, bytes).as_ref().into()
}

fn hex(bytes: &[u8]) -> Outcome {
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into())
}

fn base64(bytes: &[u8]) -> Outcome {
    fits(bytes.len()).map(|()| BASE64_STANDARD.encode(bytes).into())
}

fn decode_base64(it: &Arguments) -> Outcome {
    let bytes = BASE64_STANDARD.decode(it.text(0)?.replace(['\r', '\n'], "")).map_err(|_| "the text is not base64")?;
    Ok(String::from_utf8(bytes).map_err(|_| "the result is not UTF-8 text")?.into())
}

fn encode_url(it: &Arguments) -> Outcome {
    const ESCAPED: &percent_encoding::AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b' ');
    Ok(utf8_percent_encode(&it.text(0)?, ESCAPED).to_string().replace(' ', "+").into())
}

fn decode_manifests(it: &Arguments) -> Outcome {
    Ok(Value::tuple(yaml_reader::all(&it.text(0)?)?.into_iter().filter(|document| !document.is_null())))
}

fn decode_csv(it: &Arguments) -> Outcome {
    let (text, invalid): (Rc<str>, _) = (it.text(0)?, |_| "the text is not valid CSV".to_owned());
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let names = reader.headers().map_err(invalid)?.clone();
    if names.is_empty() {
        return Err("the header line is missing".into());
    }
    fits(names.as_slice().len().saturating_mul(text.matches(['\r', '\n']).count()))?;
    let row =
        |record: csv::StringRecord| Value::object(names.iter().map(String::from).zip(record.iter().map(Value::from)));
    reader.records().map(|record| record.map(row).map_err(invalid)).collect::<Outcome<Vec<_>>>().map(Value::list)
}
