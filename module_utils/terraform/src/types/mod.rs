//! The types of values. They show in an object through the conversions that Terraform makes without being asked.

mod convert;
mod defaults;
mod unify;

use std::collections::BTreeMap;
use std::rc::Rc;

pub(crate) use self::defaults::Defaults;
use crate::value::{MappingKind, SequenceKind, Value};

/// A type of Terraform's language.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ValueType {
    /// Terraform's `any`: that of a bare `null`, and of the members of `tolist([])`.
    Any,
    /// A type that only an apply would tell. It agrees with every other.
    Unknown,
    String,
    Number,
    Bool,
    List(Rc<ValueType>),
    Set(Rc<ValueType>),
    Map(Rc<ValueType>),
    Tuple(Rc<[ValueType]>),
    Object(Rc<BTreeMap<String, ValueType>>),
}

impl ValueType {
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null(null) => null.of.clone(),
            Value::Unknown(_) => Self::Unknown,
            Value::Bool(_) => Self::Bool,
            Value::Number(_) => Self::Number,
            Value::String(_) => Self::String,
            Value::Sequence(sequence) => match sequence.kind {
                SequenceKind::Tuple => Self::Tuple(sequence.items.iter().map(Self::of).collect()),
                SequenceKind::List => Self::List(sequence.member.clone().into()),
                SequenceKind::Set => Self::Set(sequence.member.clone().into()),
            },
            Value::Mapping(mapping) => match &mapping.kind {
                MappingKind::Block(_) => Self::Unknown,
                MappingKind::Map(member) => Self::Map(member.clone().into()),
                MappingKind::Object => {
                    Self::object(mapping.entries.iter().map(|(key, member)| (key.clone(), Self::of(member))))
                }
            },
        }
    }

    pub fn object(fields: impl IntoIterator<Item = (String, Self)>) -> Self {
        fn from_list(fields: Vec<(String, ValueType)>) -> ValueType {
            ValueType::Object(Rc::new(fields.into_iter().collect()))
        }
        // Collecting into a map compiles a sort for each type of iterator, so all go through one list.
        from_list(fields.into_iter().collect())
    }

    /// The type of a collection's elements, or those of a tuple's elements or an object's attributes.
    pub fn members(&self) -> Vec<&Self> {
        match self {
            Self::List(item) | Self::Set(item) | Self::Map(item) => vec![item],
            Self::Tuple(items) => items.iter().collect(),
            Self::Object(fields) => fields.values().collect(),
            _ => Vec::new(),
        }
    }

    /// A type of the same kind, and with the same names, whose members are `members`.
    fn with_members(&self, members: Vec<Self>) -> Self {
        let only = || Rc::new(members.first().cloned().unwrap_or(Self::Any));
        match self {
            Self::List(_) => Self::List(only()),
            Self::Set(_) => Self::Set(only()),
            Self::Map(_) => Self::Map(only()),
            Self::Tuple(_) => Self::Tuple(members.into()),
            Self::Object(fields) => Self::object(fields.keys().cloned().zip(members)),
            _ => self.clone(),
        }
    }

    /// Whether the two differ in the types of their members at most.
    fn has_shape_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Tuple(one), Self::Tuple(two)) => one.len() == two.len(),
            (Self::Object(one), Self::Object(two)) => one.keys().eq(two.keys()),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    /// Whether the two are equal, as far as they are known.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let members = || self.members().into_iter().zip(other.members());
        *self == Self::Unknown
            || *other == Self::Unknown
            || (self.has_shape_of(other) && members().all(|(one, two)| one.agrees_with(two)))
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::String | Self::Number | Self::Bool)
    }

    /// Whether this type, or one within it, passes `test`.
    pub fn holds(&self, test: fn(&Self) -> bool) -> bool {
        test(self) || self.members().into_iter().any(|member| member.holds(test))
    }

    /// Whether converting to this type leaves any value as it is.
    fn is_open(&self) -> bool {
        matches!(self, Self::Any | Self::Unknown)
    }
}
