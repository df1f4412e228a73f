//! Terraform's functions. Each gets arguments that are known, and fails with a cause that quotes none of them.

mod collections;
mod encoding;
mod format;
mod network;
mod numbers;
mod paths;
mod text;
mod time;
mod yaml_reader;
mod yaml_writer;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::LazyLock;

use crate::files::Files;
use crate::value::{LONGEST_TEXT, Value};

pub(crate) const TOO_LARGE: &str = "the result is too large";
const ANY: usize = usize::MAX;

type Outcome<T = Value> = Result<T, String>;
/// Its name, the least and the most arguments that it takes, and its body.
pub(crate) type Function = (&'static str, usize, usize, fn(&Arguments) -> Outcome);

pub(crate) struct Arguments<'a> {
    pub values: &'a [Value],
    pub files: &'a Files<'a>,
    /// Whether none of them is sensitive, so that a message may name a file.
    pub may_quote: bool,
}

impl Arguments<'_> {
    fn text(&self, position: usize) -> Outcome<Rc<str>> {
        self[position].text()
    }
}

impl std::ops::Index<usize> for Arguments<'_> {
    type Output = Value;

    fn index(&self, position: usize) -> &Value {
        &self.values[position]
    }
}

static ALL: LazyLock<HashMap<&str, &Function>> = LazyLock::new(|| {
    let tables =
        [collections::ALL, encoding::ALL, format::ALL, network::ALL, numbers::ALL, paths::ALL, text::ALL, time::ALL];
    tables.into_iter().flatten().map(|function| (function.0, function)).collect()
});

pub(crate) fn find(name: &str) -> Option<&'static Function> {
    ALL.get(name).copied()
}

pub(crate) fn names<'a>() -> impl Iterator<Item = &'a str> {
    ALL.keys().map(|name| -> &'a str { name })
}

/// The steps that a call costs whatever its arguments' size, for compiling a pattern or asking the file system.
pub(crate) fn overhead(name: &str) -> usize {
    if name.starts_with("regex") || name.starts_with("file") {
        200
    } else if name == "replace" {
        50
    } else {
        1
    }
}

pub(crate) fn run(&(_, least, most, body): &Function, arguments: &Arguments) -> Outcome {
    match arguments.values.len() {
        count if count < least => Err(format!("it takes at least {least} arguments")),
        count if count > most => Err(format!("it takes at most {most} arguments")),
        _ => body(arguments),
    }
}

/// Refuses a result before it is built.
fn fits(bytes: usize) -> Outcome<()> {
    if bytes > LONGEST_TEXT { Err(TOO_LARGE.into()) } else { Ok(()) }
}
