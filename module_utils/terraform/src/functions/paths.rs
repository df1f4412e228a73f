//! Functions of files and paths.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::definition::{Arguments, CallResult, Function};
use crate::files::Files;
use crate::path_text::{clean, expand_home};
use crate::types::ValueType;
use crate::value::{SequenceKind, Value};

pub(super) const ALL: &[Function] = &[
    ("abspath", 1, 1, |args| Ok(args.files.absolute(&args.string(0)?).into())),
    ("basename", 1, 1, base_name),
    ("dirname", 1, 1, directory_name),
    ("file", 1, 1, file),
    ("fileexists", 1, 1, |args| Ok(args.files.is_file(&args.string(0)?).into())),
    ("fileset", 2, 2, file_set),
    ("pathexpand", 1, 1, |args| Ok(expand_home(&args.string(0)?).into())),
];

const MAX_FOLDER_DEPTH: usize = 32;
const MAX_PATTERN_BYTES: usize = 1000;

/// The contents of the file that the first argument names.
pub(super) fn read(args: &Arguments) -> CallResult<Vec<u8>> {
    let path = args.string(0)?;
    args.files.read(&path).map_err(|cause| if args.may_quote { cause.within(args.files.shown(&path)) } else { cause })
}

fn file(args: &Arguments) -> CallResult {
    let text = String::from_utf8(read(args)?).map_err(|_| "the file is not UTF-8 text; use filebase64")?;
    Ok(text.into())
}

fn directory_name(args: &Arguments) -> CallResult {
    let path = args.string(0)?;
    Ok(clean(through_last_slash(&path)).into())
}

/// `a/b/` for `a/b/c`, and nothing for `c`.
fn through_last_slash(path: &str) -> &str {
    path.trim_end_matches(|character| character != '/')
}

fn base_name(args: &Arguments) -> CallResult {
    let path = args.string(0)?;
    let name = path.rsplit('/').find(|segment| !segment.is_empty());
    Ok(name.unwrap_or(if path.is_empty() { "." } else { "/" }).into())
}

fn compile_glob(pattern: &str) -> Option<GlobSet> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return None;
    }
    let glob = GlobBuilder::new(pattern).literal_separator(true).build().ok()?;
    // Building a set returns an error where `compile_matcher` would panic.
    GlobSetBuilder::new().add(glob).build().ok()
}

fn file_set(args: &Arguments) -> CallResult {
    let found = glob(args.files, &args.string(0)?, args.string(1)?.trim_start_matches('/'))?;
    Ok(Value::sequence(SequenceKind::Set, ValueType::String, found.into_iter().map(Value::from)))
}

/// The files below `folder` that match `pattern`, by their paths from there.
pub(crate) fn glob(files: &Files, folder: &str, pattern: &str) -> CallResult<Vec<String>> {
    let pattern = clean(pattern);
    // The walk starts as far down as the pattern is literal.
    let literal = &pattern[..pattern.find(['*', '?', '[', '{', '\\']).unwrap_or(pattern.len())];
    let (prefix, rest) = pattern.split_at(through_last_slash(literal).len());
    let matcher = compile_glob(rest).ok_or("the pattern is invalid")?;
    let folder = clean(&format!("{}/{prefix}", clean(folder)));
    // Only `**` crosses folders, so without it the walk need go no deeper than the pattern has parts.
    let depth = if rest.contains("**") { MAX_FOLDER_DEPTH } else { rest.split('/').count() };
    let names = if files.is_folder(&folder) { files.list(&folder, depth)? } else { Vec::new() };
    Ok(names.iter().filter(|name| matcher.is_match(name)).map(|name| format!("{prefix}{name}")).collect())
}
