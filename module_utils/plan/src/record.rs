//! The annotations in which a task records what it has set, so that a later one can remove just that.

use std::io::{Read, Write};

use base64::prelude::*;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use manifest::{LAST_APPLIED, LAST_APPLIED_KEYS, OWN_KEYS, Object, text};
use serde_json::Value;

/// Every annotation that holds a record.
pub(crate) const ALL: [&str; 3] = [LAST_APPLIED, LAST_APPLIED_KEYS, OWN_KEYS];

/// The server's limit on all of an object's annotations, less room for those that controllers add.
const ANNOTATIONS_LIMIT: usize = (256 << 10) - 1024;
/// The prefix of a record that is gzip in base64. Any other record is JSON.
const GZIP_PREFIX: &str = "gzip:";
/// The limit on a decompressed record, so that a crafted one cannot fill the memory. No object is this large.
const MAX_UNPACKED_BYTES: u64 = 16 << 20;

/// The bytes that are left for a record that is to replace those named in `replaced`.
pub(crate) fn room(desired: &Value, live: &Value, replaced: &[&str]) -> usize {
    let bytes_used = |object: &Value| -> usize {
        let entries = object["metadata"]["annotations"].as_object().into_iter().flatten();
        let staying = entries.filter(|(key, _)| !replaced.contains(&key.as_str()));
        staying.map(|(key, value)| key.len() + text(value).len()).sum()
    };
    ANNOTATIONS_LIMIT.saturating_sub(bytes_used(desired).max(bytes_used(live)))
}

/// The annotation for the record `json`, compressed if it must be; `None` if even that needs more than `room` bytes.
pub(crate) fn pack(json: String, room: usize) -> Option<String> {
    if json.len() <= room {
        return Some(json);
    }
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(json.as_bytes()).ok()?;
    let packed = format!("{GZIP_PREFIX}{}", BASE64_STANDARD.encode(encoder.finish().ok()?));
    if packed.len() <= room { Some(packed) } else { None }
}

/// The record in an `annotation` of `object`; `None` if there is none that can be read.
pub(crate) fn read(object: &Value, annotation: &str) -> Option<Value> {
    let stored = object["metadata"]["annotations"][annotation].as_str()?;
    let Some(encoded) = stored.strip_prefix(GZIP_PREFIX) else { return serde_json::from_str(stored).ok() };
    let compressed = BASE64_STANDARD.decode(encoded).ok()?;
    let json = std::io::read_to_string(GzDecoder::new(&*compressed).take(MAX_UNPACKED_BYTES)).ok()?;
    serde_json::from_str(&json).ok()
}

/// Takes these `annotations` off `object`, and with the last of them the mapping that held it.
pub(crate) fn remove(object: &mut Value, annotations: &[&str]) {
    for annotation in annotations {
        object.remove_at(&["metadata", "annotations", annotation]);
    }
    let left = &object["metadata"]["annotations"];
    if left.is_null() || left.as_object().is_some_and(|entries| entries.is_empty()) {
        object.remove_at(&["metadata", "annotations"]);
    }
}
