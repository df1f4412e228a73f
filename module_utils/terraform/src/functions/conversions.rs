//! Functions that convert a value to another type.

use super::definition::Function;
use crate::types::Type;

pub(super) const ALL: &[Function] = &[
    ("tobool", 1, 1, |it| Type::Bool.convert(&it[0])),
    ("tolist", 1, 1, |it| Type::List(Type::Any.into()).convert(&it[0])),
    ("tomap", 1, 1, |it| Type::Map(Type::Any.into()).convert(&it[0])),
    ("tonumber", 1, 1, |it| Type::Number.convert(&it[0])),
    ("toset", 1, 1, |it| Type::Set(Type::Any.into()).convert(&it[0])),
    ("tostring", 1, 1, |it| Type::Text.convert(&it[0])),
];
