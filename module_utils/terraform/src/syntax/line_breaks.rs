//! Terraform allows a line break anywhere in a `for` expression, and hcl-edit only between some of its parts.

#[derive(Clone, Copy, PartialEq)]
enum Inside {
    Brackets,
    For,
    Quotes,
}

/// `text` with spaces for the line breaks and comments directly inside `for` expressions. No offset moves.
pub(super) fn join_for_expressions(text: &str) -> String {
    let (mut joined, mut open, mut rest) = (String::new(), Vec::new(), text);
    while let Some(next) = rest.chars().next() {
        let (inside, mut length, mut is_blank) = (open.last().copied(), next.len_utf8(), false);
        let starts = |marks: &[&str]| marks.iter().any(|mark| rest.starts_with(mark));
        if inside == Some(Inside::Quotes) {
            if next == '"' {
                open.pop();
            } else if starts(&["\\\\", "\\\"", "$$", "%%"]) {
                // An escape neither ends the string nor begins an interpolation.
                length = 2;
            } else if starts(&["${", "%{"]) {
                length = 2;
                open.push(Inside::Brackets);
            }
        } else if starts(&["#", "//"]) {
            (length, is_blank) = (rest.find('\n').unwrap_or(rest.len()), true);
        } else if starts(&["/*"]) {
            length = rest.find("*/").map_or(rest.len(), |end| end + 2);
        } else if starts(&["<<"]) {
            length = heredoc_length(rest);
        } else {
            match next {
                '"' => open.push(Inside::Quotes),
                '[' | '{' if begins_for(&rest[1..]) => open.push(Inside::For),
                '[' | '{' | '(' => open.push(Inside::Brackets),
                ']' | '}' | ')' => drop(open.pop()),
                '\r' | '\n' => is_blank = true,
                _ => {}
            }
        }
        if is_blank && inside == Some(Inside::For) {
            joined.extend(std::iter::repeat_n(' ', length));
        } else {
            joined.push_str(&rest[..length]);
        }
        rest = &rest[length..];
    }
    joined
}

fn begins_for(text: &str) -> bool {
    let mut text = text.trim_start();
    while text.starts_with('#') || text.starts_with("//") {
        text = text.split_once('\n').map_or("", |(_, later)| later.trim_start());
    }
    let after = text.strip_prefix("for").filter(|after| after.starts_with(char::is_whitespace));
    after.is_some_and(|after| after.trim_start().starts_with(|next: char| next.is_alphabetic() || next == '_'))
}

/// Up to and with the line break after its closing word.
fn heredoc_length(text: &str) -> usize {
    let mut lines = text.split_inclusive('\n');
    let opening = lines.next().unwrap_or(text);
    let (word, mut length) = (opening.trim_start_matches(['<', '-']).trim(), opening.len());
    for line in lines {
        length += line.len();
        if line.trim() == word {
            break;
        }
    }
    length
}
