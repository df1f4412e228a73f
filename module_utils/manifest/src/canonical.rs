//! JSON byte for byte as other tools write it into hashes, annotations and Secrets.

use std::fmt::Write;

use serde_json::Value;

/// `value` as kubernetes.core writes it: compact, with sorted keys, and with all that is not printable ASCII escaped.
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

/// The text `json` with the further escapes that Go, and so kubectl and Terraform, make for the sake of HTML.
pub fn escaped_as_in_go(mut json: String) -> String {
    for special in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
        json = json.replace(special, &format!("\\u{:04x}", u32::from(special)));
    }
    json
}
