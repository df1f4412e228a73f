//! Functions of files and paths.

use globset::GlobBuilder;

use super::definition::{Arguments, Function, Outcome};
use crate::path_text::{clean, expand_home};
use crate::value::{SequenceKind, Value};

pub(super) const ALL: &[Function] = &[
    ("abspath", 1, 1, |it| Ok(it.files.absolute(&it.text(0)?).into())),
    ("basename", 1, 1, base_name),
    ("dirname", 1, 1, |it| it.text(0).map(|path| clean(&path[..path.rfind('/').map_or(0, |at| at + 1)]).into())),
    ("file", 1, 1, |it| {
        Ok(String::from_utf8(read(it)?).map_err(|_| "the file is not UTF-8 text; use filebase64")?.into())
    }),
    ("fileexists", 1, 1, |it| Ok(it.files.is_file(&it.text(0)?).into())),
    ("fileset", 2, 2, file_set),
    ("pathexpand", 1, 1, |it| Ok((*expand_home(&it.text(0)?).to_string_lossy()).into())),
];

const DEEPEST_FOLDER: usize = 32;
const LONGEST_PATTERN: usize = 1000;

pub(super) fn read(it: &Arguments) -> Outcome<Vec<u8>> {
    let path = it.text(0)?;
    it.files
        .read(&path)
        .map_err(|cause| if it.may_quote { format!("{}: {cause}", it.files.shown(&path)) } else { cause })
}

fn base_name(it: &Arguments) -> Outcome {
    let path = it.text(0)?;
    let name = path.rsplit('/').find(|segment| !segment.is_empty());
    Ok(name.unwrap_or(if path.is_empty() { "." } else { "/" }).into())
}

fn file_set(it: &Arguments) -> Outcome {
    let pattern = clean(it.text(1)?.trim_start_matches('/'));
    // The walk starts as far down as the pattern is literal.
    let literal = &pattern[..pattern.find(['*', '?', '[', '{', '\\']).unwrap_or(pattern.len())];
    let (prefix, rest) = pattern.split_at(literal.rfind('/').map_or(0, |at| at + 1));
    let glob = GlobBuilder::new(rest).literal_separator(true).build().ok().filter(|_| rest.len() <= LONGEST_PATTERN);
    let matcher = glob.and_then(|glob| globset::GlobSetBuilder::new().add(glob).build().ok());
    let matcher = matcher.ok_or("the pattern is invalid")?;
    let folder = clean(&format!("{}/{prefix}", clean(&it.text(0)?)));
    let depth = if rest.contains("**") { DEEPEST_FOLDER } else { rest.split('/').count() };
    let names = if it.files.is_folder(&folder) { it.files.list(&folder, depth)? } else { Vec::new() };
    let found = names.iter().filter(|name| matcher.is_match(name)).map(|name| format!("{prefix}{name}").into());
    Ok(Value::sequence(SequenceKind::Set, found))
}
