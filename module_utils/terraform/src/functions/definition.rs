//! What every function is made of: its signature, its arguments and the limit on its result.

use std::rc::Rc;

use crate::error::Cause;
use crate::files::Files;
use crate::types::ValueType;
use crate::value::{MAX_STRING_BYTES, Value};

/// The most arguments of a variadic function.
pub(super) const NO_LIMIT: usize = usize::MAX;

/// The result of a function. The caller adds the location and the function's name to an error.
pub(super) type CallResult<T = Value> = Result<T, Cause>;
/// A function's name, the least and the most arguments that it takes, and its body.
pub(crate) type Function = (&'static str, usize, usize, fn(&Arguments) -> CallResult);

/// The arguments of one call. Their number has been checked, so indexing up to the function's least cannot fail.
pub(crate) struct Arguments<'a> {
    pub values: &'a [Value],
    pub files: &'a Files<'a>,
    /// Whether no argument is sensitive, so that a message may name a file.
    pub may_quote: bool,
}

/// An argument that was converted to a list.
pub(super) struct List {
    /// The type that the items ended up with.
    pub member: ValueType,
    pub items: Vec<Value>,
}

impl Arguments<'_> {
    pub(super) fn string(&self, position: usize) -> CallResult<Rc<str>> {
        self[position].string()
    }

    /// The argument at `position`, converted to a list of `member`.
    pub(super) fn list(&self, position: usize, member: ValueType) -> CallResult<List> {
        let list = ValueType::List(member.into()).convert(&self[position])?;
        Ok(List { member: list.member_type().cloned().unwrap_or(ValueType::Any), items: list.items()?.to_vec() })
    }

    /// The argument at `position`, converted to a list of strings of which none is null.
    pub(super) fn strings(&self, position: usize) -> CallResult<Vec<Rc<str>>> {
        self.list(position, ValueType::String)?.items.iter().map(Value::string).collect()
    }
}

impl std::ops::Index<usize> for Arguments<'_> {
    type Output = Value;

    fn index(&self, position: usize) -> &Value {
        &self.values[position]
    }
}

/// Refuses a result of this many bytes, if that is too many, before it is built.
pub(super) fn check_size(bytes: usize) -> CallResult<()> {
    if bytes > MAX_STRING_BYTES { Err(Cause::too_large()) } else { Ok(()) }
}
