//! JSON byte for byte as kubernetes.core writes it into hashes and annotations.

use std::fmt::Write;

use serde_json::Value;

/// Compact, with sorted keys, and with all that is not printable ASCII escaped.
pub fn to_json(value: &Value) -> String {
    let mut escaped = String::new();
    for character in value.to_string().chars() {
        if character < '\u{7F}' {
            escaped.push(character);
            continue;
        }
        for unit in character.encode_utf16(&mut [0; 2]) {
            let _ = write!(escaped, "\\u{unit:04x}");
        }
    }
    escaped
}
