//! Functions of files and paths.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::definition::{Arguments, CallResult, Function};
use crate::files::Files;
use crate::path_text::{clean, expand_home};
use crate::types::ValueType;
use crate::value::{SequenceKind, Value};

pub(super) const ALL: &[Function] = &[
    ("abspath", 1, 1, |args| Ok(args.files.absolute(&args.text(0)?).into())),
    ("basename", 1, 1, base_name),
    ("dirname", 1, 1, |args| args.text(0).map(|path| clean(&path[..path.rfind('/').map_or(0, |at| at + 1)]).into())),
    ("file", 1, 1, |args| {
        Ok(String::from_utf8(read(args)?).map_err(|_| "the file is not UTF-8 text; use filebase64")?.into())
    }),
    ("fileexists", 1, 1, |args| Ok(args.files.is_file(&args.text(0)?).into())),
    ("fileset", 2, 2, file_set),
    ("pathexpand", 1, 1, |args| Ok((*expand_home(&args.text(0)?).to_string_lossy()).into())),
];

const DEEPEST_FOLDER: usize = 32;
const LONGEST_PATTERN: usize = 1000;

pub(super) fn read(args: &Arguments) -> CallResult<Vec<u8>> {
    let path = args.text(0)?;
    args.files
        .read(&path)
        .map_err(|cause| if args.may_quote { format!("{}: {cause}", args.files.shown(&path)) } else { cause })
}

fn base_name(args: &Arguments) -> CallResult {
    let path = args.text(0)?;
    let name = path.rsplit('/').find(|segment| !segment.is_empty());
    Ok(name.unwrap_or(if path.is_empty() { "." } else { "/" }).into())
}

fn compile_glob(pattern: &str) -> Option<GlobSet> {
    if pattern.len() > LONGEST_PATTERN {
        return None;
    }
    let glob = GlobBuilder::new(pattern).literal_separator(true).build().ok()?;
    // Building a set returns an error where `compile_matcher` would panic.
    GlobSetBuilder::new().add(glob).build().ok()
}

fn file_set(args: &Arguments) -> CallResult {
    let found = glob(args.files, &args.text(0)?, args.text(1)?.trim_start_matches('/'))?;
    Ok(Value::sequence(SequenceKind::Set, ValueType::Text, found.into_iter().map(Value::from)))
}

/// The files below `folder` that match `pattern`, by their paths from there.
pub(crate) fn glob(files: &Files, folder: &str, pattern: &str) -> CallResult<Vec<String>> {
    let pattern = clean(pattern);
    // The walk starts as far down as the pattern is literal.
    let literal = &pattern[..pattern.find(['*', '?', '[', '{', '\\']).unwrap_or(pattern.len())];
    let (prefix, rest) = pattern.split_at(literal.rfind('/').map_or(0, |at| at + 1));
    let matcher = compile_glob(rest).ok_or("the pattern is invalid")?;
    let folder = clean(&format!("{}/{prefix}", clean(folder)));
    let depth = if rest.contains("**") { DEEPEST_FOLDER } else { rest.split('/').count() };
    let names = if files.is_folder(&folder) { files.list(&folder, depth)? } else { Vec::new() };
    Ok(names.iter().filter(|name| matcher.is_match(name)).map(|name| format!("{prefix}{name}")).collect())
}
