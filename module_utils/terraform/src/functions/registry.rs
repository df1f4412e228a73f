//! Finds a function by its name, and runs it.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::definition::{Arguments, CallResult, Function};
use super::{
    charsets, collections, conversions, encoding, format, manifests, network, numbers, paths, patterns, sets, text,
    time,
};

static ALL: LazyLock<HashMap<&str, &Function>> = LazyLock::new(|| {
    let tables = [
        charsets::ALL,
        collections::ALL,
        conversions::ALL,
        encoding::ALL,
        format::ALL,
        manifests::ALL,
        network::ALL,
        numbers::ALL,
        paths::ALL,
        patterns::ALL,
        sets::ALL,
        text::ALL,
        time::ALL,
    ];
    tables.into_iter().flatten().map(|function @ (name, ..)| (*name, function)).collect()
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

pub(crate) fn run(&(_, least, most, body): &Function, arguments: &Arguments) -> CallResult {
    let count = arguments.values.len();
    if count < least {
        return Err(format!("it takes at least {least} arguments").into());
    }
    if count > most {
        return Err(format!("it takes at most {most} arguments").into());
    }
    body(arguments)
}
