//! Makes what a server says fit for a message: short, and without the objects that it quotes.

use http::header::{HeaderMap, WARNING};

/// The texts in headers of the form `299 - "text"`. A proxy may have joined several into one.
pub fn warnings(headers: &HeaderMap) -> Vec<String> {
    let mut texts = Vec::new();
    for header in headers.get_all(WARNING) {
        for rest in String::from_utf8_lossy(header.as_bytes()).split("299 - ").skip(1) {
            // The text is quoted and escaped as JSON is, and the next warning may follow it.
            if let Some(Ok(text)) = serde_json::Deserializer::from_str(rest).into_iter().next() {
                texts.push(text);
            }
        }
    }
    texts
}

/// The start of a text that may be long, on one line.
pub fn excerpt(text: &str) -> String {
    const MOST_CHARACTERS: usize = 600;
    let words: Vec<_> = text.split_whitespace().collect();
    words.join(" ").chars().take(MOST_CHARACTERS).collect()
}

/// `message` without the objects that the server quotes after `Invalid value:`, which may hold a Secret's data.
pub fn without_dumps(message: &str) -> String {
    const MARKER: &str = "Invalid value: ";
    let mut kept = String::new();
    let mut rest = message;
    while let Some((before, quoted)) = rest.split_once(MARKER) {
        let length = dump_length(quoted);
        kept += before;
        kept += if length == 0 { MARKER } else { "Invalid value" };
        rest = &quoted[length..];
    }
    kept += rest;
    // A Go value after a type error, and the long diff after a refused change to a Pod.
    let end = [", got &", "\n@@", "\n  core.PodSpec{"].iter().filter_map(|start| kept.find(start)).min();
    kept[..end.unwrap_or(kept.len())].trim().to_owned()
}

/// The length of the JSON or Go structure, quoted or not, at the start of `text`; 0 for a plain value.
fn dump_length(text: &str) -> usize {
    // The name of a Go type, or a quotation mark, may come before the first brace.
    let opening =
        text.find(|character: char| !character.is_alphanumeric() && !"&*.[]\"_".contains(character)).unwrap_or(0);
    if !text[opening..].starts_with('{') {
        return 0;
    }
    let mut depth = 0;
    let mut in_text = false;
    let mut escaped = false;
    for (at, character) in text.char_indices() {
        if escaped {
            escaped = false;
            continue;
        }
        match character {
            '\\' => escaped = true,
            '"' => in_text = !in_text,
            '{' | '[' if !in_text => depth += 1,
            '}' | ']' if !in_text => depth -= 1,
            _ => {}
        }
        if at > opening && depth == 0 && !in_text {
            return at + character.len_utf8();
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use http::HeaderValue;

    use super::*;

    #[test]
    fn warnings_are_unquoted_whether_apart_or_joined() {
        let mut headers = HeaderMap::new();
        headers.append(WARNING, HeaderValue::from_static(r#"299 - "unknown field \"a\"", 299 - "old, and going""#));
        headers.append(WARNING, HeaderValue::from_static(r#"110 cache "stale""#));
        headers.append(WARNING, HeaderValue::from_static(r#"299 - "third""#));
        assert_eq!(warnings(&headers), [r#"unknown field "a""#, "old, and going", "third"]);
    }

    #[test]
    fn quoted_objects_are_cut_and_plain_values_stay() {
        for (message, expected) in [
            (r#"patch: Invalid value: "{\"data\":{\"k\":\"c2VjcmV0\"}}": bad"#, "patch: Invalid value: bad"),
            (
                r#"a: Invalid value: {"x":"}"}: immutable, b: Invalid value: "z": no"#,
                r#"a: Invalid value: immutable, b: Invalid value: "z": no"#,
            ),
            (
                r#"a: Invalid value: v1.Selector{Labels:map[string]string{"a":"b"}}: immutable"#,
                "a: Invalid value: immutable",
            ),
            (r#"a: Invalid value: [{"x":1},{"x":2}]: no"#, "a: Invalid value: no"),
            (r#"a: Invalid value: {"cut"#, "a: Invalid value"),
            ("a: Invalid value: 7: too low", "a: Invalid value: 7: too low"),
        ] {
            assert_eq!(without_dumps(message), expected);
        }
    }
}
