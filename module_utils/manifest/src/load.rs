//! Reads a manifest whole, or refuses it whole.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::json;
use crate::loaded::{Loaded, MAX_BYTES};
use crate::yaml::{self, Dialect};

/// Parses YAML or a JSON stream. Errors begin with `origin`, and quote no value.
pub fn load(origin: &str, bytes: &[u8]) -> Result<Loaded> {
    let loaded = load_as(Dialect::Manifest, origin, bytes)?;
    loaded.refuse_loss()?;
    Ok(loaded)
}

/// Like [`load`], by helm's rules: `y`, `n`, `089` and `12e03` are no texts, and of a repeated key the last counts.
pub fn load_for_helm(origin: &str, bytes: &[u8]) -> Result<Loaded> {
    load_as(Dialect::Helm, origin, bytes)
}

fn load_as(dialect: Dialect, origin: &str, bytes: &[u8]) -> Result<Loaded> {
    let mut loaded = parse(bytes, dialect).with_context(|| origin.to_owned())?;
    loaded.loss = loaded.loss.map(|loss| format!("{origin}: {loss}"));
    Ok(loaded)
}

fn parse(bytes: &[u8], dialect: Dialect) -> Result<Loaded> {
    ensure!(bytes.len() <= MAX_BYTES, "it is larger than {} MB", MAX_BYTES >> 20);
    let text = decode(bytes)?;
    // A file that was saved twice may begin with two byte order marks, and files that were joined keep one each.
    let text = text.trim_start_matches('\u{FEFF}').replace("\n\u{FEFF}", "\n");
    json::parse(&text).unwrap_or_else(|| yaml::parse(text, dialect))
}

/// The text of UTF-8 bytes, or of UTF-16 bytes that begin with a byte order mark. No other encoding is guessed.
fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let (text, _encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let line_of = |character: char| text.split(character).next().unwrap_or_default().split('\n').count();
    ensure!(
        !text.contains('\0'),
        "line {}: it holds a NUL byte, so it is not text, or is UTF-16 without a byte order mark; save it as UTF-8",
        line_of('\0')
    );
    ensure!(
        !is_malformed,
        "line {}: the text is neither UTF-8 nor UTF-16; save it as UTF-8",
        line_of(char::REPLACEMENT_CHARACTER)
    );
    Ok(text)
}

/// `value` as YAML that reads back the same here, in kubectl and in Ansible.
pub fn to_yaml(value: &Value) -> String {
    let options = serde_saphyr::ser_options! { min_fold_chars: usize::MAX, folded_wrap_chars: usize::MAX };
    // JSON is YAML too.
    serde_saphyr::to_string_with_options(value, options).unwrap_or_else(|_| format!("{value:#}\n"))
}
