//! Commands that take many paths, and a script that runs many commands.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The most bytes of names in one command. Arguments travel in the URL, which gateways limit to 8 KB, and escaping may
/// triple a name.
const NAME_BYTES_PER_COMMAND: usize = 2400;
/// What an argument adds to that count beside its name.
const BYTES_PER_ARGUMENT: usize = 6;

/// A program and its arguments.
pub type Command = Vec<OsString>;

/// `names`, in portions that one command can take.
fn batches(names: &[PathBuf]) -> impl Iterator<Item = &[PathBuf]> {
    let mut bytes = 0;
    names.chunk_by(move |_, next| {
        bytes += next.as_os_str().len() + BYTES_PER_ARGUMENT;
        let fits = bytes <= NAME_BYTES_PER_COMMAND;
        if !fits {
            bytes = 0;
        }
        fits
    })
}

/// As many commands as `paths` take, each of which begins with `words` and ends with `last`.
pub fn batched(words: &[&str], paths: Vec<PathBuf>, last: Option<&Path>) -> Vec<Command> {
    let command = |batch: &[PathBuf]| {
        let arguments = batch.iter().map(PathBuf::as_path).chain(last).map(OsString::from);
        words.iter().map(OsString::from).chain(arguments).collect()
    };
    batches(&paths).map(command).collect()
}

/// The words to send for `command`. They must be UTF-8, so for any other name a shell makes them from octal escapes.
pub fn as_text(command: Command) -> Vec<String> {
    let words: Option<Vec<_>> = command.iter().map(|word| word.to_str().map(String::from)).collect();
    if let Some(words) = words {
        return words;
    }
    let escape = |byte: &u8| match byte {
        b'%' | b'\\' | 0x80.. => format!("\\{byte:03o}"),
        plain => char::from(*plain).to_string(),
    };
    let escaped = script(&[command]).iter().map(escape).collect();
    vec!["/bin/sh".into(), "-c".into(), r#"eval "$(printf "$1")""#.into(), "sh".into(), escaped]
}

/// A script that runs `commands` until one fails. A shell reads all between the braces first, so a script that is cut
/// short runs nothing, and it ends by itself.
pub fn script(commands: &[Command]) -> Vec<u8> {
    let lines = commands.iter().flat_map(line);
    b"{ set -e\n".iter().copied().chain(lines).chain(*b"exit; }\n").collect()
}

/// `command` as a line of a shell script.
pub fn line(command: &Command) -> Vec<u8> {
    let mut line = Vec::new();
    for word in command {
        // Nothing is special between single quotes, so only the quote itself needs escaping.
        let parts: Vec<_> = word.as_encoded_bytes().split(|byte| *byte == b'\'').collect();
        line.push(b'\'');
        line.extend(parts.join(&br"'\''"[..]));
        line.extend(b"' ");
    }
    line.push(b'\n');
    line
}

/// `script` as an argument of another command, unless it is too long for that, or is not UTF-8.
pub fn as_argument(script: Vec<u8>) -> Option<String> {
    if script.len() <= NAME_BYTES_PER_COMMAND { String::from_utf8(script).ok() } else { None }
}
