//! Splits text as Python does, since playbooks were written against that.

use anyhow::{Context, Result, ensure};

/// The words of a command, as `shlex.split` finds them. The shlex crate differs: it drops what follows a `#`, and
/// the backslash of `"\$"`.
pub fn split(command: &str) -> Result<Vec<String>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = command.chars();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None, ' ' | '\t' | '\r' | '\n') => words.extend(word.take()),
            (None, '\'' | '"') => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            (Some(open), _) if open == character => quote = None,
            (None | Some('"'), '\\') => {
                let escaped = characters.next().context("command ends with a backslash")?;
                let word = word.get_or_insert_default();
                if quote.is_some() && !matches!(escaped, '"' | '\\') {
                    word.push('\\');
                }
                word.push(escaped);
            }
            _ => word.get_or_insert_default().push(character),
        }
    }
    ensure!(quote.is_none(), "command has no closing quotation mark");
    words.extend(word);
    ensure!(!words.is_empty(), "command is empty");
    Ok(words)
}

/// The lines of an output, as `str.splitlines` finds them.
pub fn lines(text: &str) -> Vec<String> {
    const BREAKS: [char; 10] = ['\n', '\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}'];
    text.replace("\r\n", "\n").split_terminator(BREAKS).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_those_of_python() -> Result<()> {
        assert_eq!(split(r#" a #b '' c\ d"e"'\' "\$x\"\\" "#)?, ["a", "#b", "", r"c de\", r#"\$x"\"#]);
        assert!(["a 'b", "a\\", " "].into_iter().all(|command| split(command).is_err()));
        Ok(())
    }

    #[test]
    fn lines_are_those_of_python() {
        assert_eq!(lines("a\r\n\nb\rc\n"), ["a", "", "b", "c"]);
        assert!(lines("").is_empty());
    }
}
