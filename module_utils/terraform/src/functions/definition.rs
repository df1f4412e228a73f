//! What every function is made of: its signature, its arguments and the limit on its result.

use std::rc::Rc;

use crate::error::TOO_LARGE;
use crate::files::Files;
use crate::types::ValueType;
use crate::value::{LONGEST_TEXT, Value};

pub(super) const NO_LIMIT: usize = usize::MAX;

/// The error is a cause alone; the caller adds the place and the name of the function.
pub(super) type CallResult<T = Value> = Result<T, String>;
/// Its name, the least and the most arguments that it takes, and its body.
pub(crate) type Function = (&'static str, usize, usize, fn(&Arguments) -> CallResult);

pub(crate) struct Arguments<'a> {
    pub values: &'a [Value],
    pub files: &'a Files<'a>,
    /// Whether none of them is sensitive, so that a message may name a file.
    pub may_quote: bool,
}

impl Arguments<'_> {
    pub(super) fn text(&self, position: usize) -> CallResult<Rc<str>> {
        self[position].text()
    }

    /// The argument as a list of `member`: the type that its items end up with, and those items.
    pub(super) fn list(&self, position: usize, member: ValueType) -> CallResult<(ValueType, Vec<Value>)> {
        let list = ValueType::List(member.into()).convert(&self[position])?;
        Ok((list.member_type().cloned().unwrap_or(ValueType::Any), list.items()?.to_vec()))
    }
}

impl std::ops::Index<usize> for Arguments<'_> {
    type Output = Value;

    fn index(&self, position: usize) -> &Value {
        &self.values[position]
    }
}

/// Refuses a result before it is built.
pub(super) fn check_size(bytes: usize) -> CallResult<()> {
    if bytes > LONGEST_TEXT { Err(TOO_LARGE.into()) } else { Ok(()) }
}
