//! The keys of a ConfigMap or a Secret, gathered from several places under the server's rules.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use base64::prelude::*;
use manifest::{Object, secret};
use serde_json::Value;

/// The most that the server lets the values of one object hold together.
pub const MAX_BYTES: usize = 1 << 20;
const LONGEST_KEY: usize = 253;

/// Keys with their values.
#[derive(Default)]
pub struct Keys {
    entries: BTreeMap<String, Entry>,
    size: usize,
}

struct Entry {
    /// The option or the file that the key comes from.
    origin: String,
    value: Vec<u8>,
}

impl Keys {
    /// Adds a key that comes from `origin`. An error names the key and never its value.
    pub fn add(&mut self, key: &str, value: impl Into<Vec<u8>>, origin: &str) -> Result<()> {
        ensure!(
            is_allowed(key),
            "{origin}: the key {key:?} is not allowed; a key has 1 to {LONGEST_KEY} letters, digits, '-', '_' and '.', \
             and does not begin with '..'"
        );
        let value = value.into();
        if let Some(earlier) = self.entries.get(key) {
            // Nothing is lost if both say the same, as a file does that is named beside its folder.
            ensure!(earlier.value == value, "the key {key} is given twice, by {} and by {origin}", earlier.origin);
            return Ok(());
        }
        self.size += value.len();
        ensure!(
            self.size <= MAX_BYTES,
            "{origin}: with the key {key}, the values are larger than the 1 MB ({MAX_BYTES} bytes) that one object holds"
        );
        self.entries.insert(key.into(), Entry { origin: origin.into(), value });
        Ok(())
    }

    /// Whether `key` has been added.
    pub fn has(&self, key: &str) -> bool {
        self.entries.contains_key(key)
    }

    /// Puts the keys into a ConfigMap or a Secret. As with kubectl, a ConfigMap has what is not UTF-8 in `binaryData`.
    pub fn store_in(self, object: &mut Value) {
        let is_secret = secret::is_secret(object);
        for (key, Entry { value, .. }) in self.entries {
            let (field, text) = match str::from_utf8(&value) {
                _ if is_secret => ("data", BASE64_STANDARD.encode(&value)),
                Ok(text) => ("data", text.into()),
                Err(_) => ("binaryData", BASE64_STANDARD.encode(&value)),
            };
            object.mapping_at(&[field]).insert(key, text.into());
        }
    }
}

/// Whether the server takes `key`, which becomes the name of a file in a volume.
pub fn is_allowed(key: &str) -> bool {
    let is_plain = key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    is_plain && (1..=LONGEST_KEY).contains(&key.len()) && key != "." && !key.starts_with("..")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_those_that_the_server_takes() {
        let longest = "k".repeat(253);
        let longer = "k".repeat(254);
        assert!(["a", "1", ".a", "a..b", "-_", &longest].into_iter().all(is_allowed));
        assert!(!["", ".", "..", "..a", "a b", "a/b", "é", &longer].into_iter().any(is_allowed));
    }

    #[test]
    fn the_limit_is_on_all_values_together() {
        let mut keys = Keys::default();
        keys.add("a", vec![0; MAX_BYTES - 1], "one").unwrap();
        keys.add("b", "x", "two").unwrap();
        assert!(keys.add("c", "x", "three").unwrap_err().to_string().starts_with("three: with the key c, "));
    }
}
