//! Functions that convert a value to another type.

use super::definition::Function;
use crate::types::ValueType;

pub(super) const ALL: &[Function] = &[
    ("tobool", 1, 1, |args| ValueType::Bool.convert(&args[0])),
    ("tolist", 1, 1, |args| ValueType::List(ValueType::Any.into()).convert(&args[0])),
    ("tomap", 1, 1, |args| ValueType::Map(ValueType::Any.into()).convert(&args[0])),
    ("tonumber", 1, 1, |args| ValueType::Number.convert(&args[0])),
    ("toset", 1, 1, |args| ValueType::Set(ValueType::Any.into()).convert(&args[0])),
    ("tostring", 1, 1, |args| ValueType::String.convert(&args[0])),
];
