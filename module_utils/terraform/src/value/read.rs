//! Reads a value as one of a wanted type, or says why it is not.

use std::rc::Rc;

use super::{Entries, SequenceKind, Value};
use crate::error::Cause;
use crate::number::Number;

impl Value {
    /// The cause for a value of the wrong type. It names the type alone, since the value may be a secret.
    pub fn expected(&self, wanted: &str) -> Cause {
        let found = match self {
            Self::Null(_) => "null",
            Self::Bool(_) => "a bool",
            Self::Number(_) => "a number",
            Self::String(_) => "a string",
            Self::Sequence(sequence) if sequence.kind == SequenceKind::Set => "a set",
            Self::Sequence(_) => "a list",
            Self::Mapping(_) => "a map",
            Self::Unknown(_) => "an unknown value",
        };
        format!("expected {wanted}, found {found}").into()
    }

    /// The value as a string, to which a number and a bool convert.
    pub fn string(&self) -> Result<Rc<str>, Cause> {
        match self {
            Self::String(text) => Ok(text.clone()),
            Self::Number(number) => Ok(number.to_string().into()),
            Self::Bool(truth) => Ok(truth.to_string().into()),
            _ => Err(self.expected("a string")),
        }
    }

    /// The value as a number, to which a string of digits converts.
    pub fn number(&self) -> Result<Number, Cause> {
        let number = match self {
            Self::Number(number) => Some(number.clone()),
            Self::String(text) => Number::parse(text),
            _ => None,
        };
        number.ok_or_else(|| self.expected("a number"))
    }

    pub fn integer(&self) -> Result<i64, Cause> {
        self.number()?.integer().ok_or_else(|| "expected a whole number of at most 64 bits".into())
    }

    /// The value as a bool, to which `"true"`, `"false"`, `"1"` and `"0"` convert.
    pub fn boolean(&self) -> Result<bool, Cause> {
        match self {
            Self::Bool(truth) => Ok(*truth),
            Self::String(text) if matches!(&**text, "true" | "1") => Ok(true),
            Self::String(text) if matches!(&**text, "false" | "0") => Ok(false),
            _ => Err(self.expected("true or false")),
        }
    }

    pub fn items(&self) -> Result<&[Self], Cause> {
        if let Self::Sequence(sequence) = self { Ok(&sequence.items) } else { Err(self.expected("a list")) }
    }

    pub fn entries(&self) -> Result<&Entries, Cause> {
        if let Self::Mapping(mapping) = self { Ok(&mapping.entries) } else { Err(self.expected("a map")) }
    }

    /// The member that one step of a reference names: a key, or an index in digits.
    pub fn get(&self, step: &str) -> Option<&Self> {
        match self {
            Self::Sequence(sequence) => sequence.items.get(step.parse::<usize>().ok()?),
            Self::Mapping(mapping) => mapping.entries.get(step),
            _ => None,
        }
    }

    /// The keys and values that a `for` walks.
    pub fn pairs(&self) -> Result<Vec<(Self, Self)>, Cause> {
        match self {
            Self::Sequence(sequence) => {
                let key = |index: usize, item: &Self| match sequence.kind {
                    SequenceKind::Set => item.clone(),
                    _ => index.into(),
                };
                Ok(sequence.items.iter().enumerate().map(|(index, item)| (key(index, item), item.clone())).collect())
            }
            Self::Mapping(mapping) => {
                Ok(mapping.entries.iter().map(|(key, member)| (key.as_str().into(), member.clone())).collect())
            }
            _ => Err(self.expected("a list, a set or a map")),
        }
    }
}
