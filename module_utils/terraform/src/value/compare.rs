//! When two values are equal, and the order of a set's members.

use std::cmp::Ordering;

use super::{MappingKind, SequenceKind, Value};
use crate::types::ValueType;

impl Value {
    /// Terraform's `==`, under which values of two types differ, but any two nulls are equal.
    pub fn equals(&self, other: &Self) -> bool {
        self.has_contents_of(other) && (!self.is_collection() || ValueType::of(self).agrees_with(&ValueType::of(other)))
    }

    fn has_contents_of(&self, other: &Self) -> bool {
        let is_alike = match (self, other) {
            (Self::Number(one), Self::Number(two)) => return one.equals(two),
            (Self::Sequence(one), Self::Sequence(two)) => one.items.len() == two.items.len(),
            (Self::Mapping(one), Self::Mapping(two)) => {
                self.block().map(|block| &block.address) == other.block().map(|block| &block.address)
                    && one.entries.keys().eq(two.entries.keys())
            }
            _ if self.is_collection() || other.is_collection() => false,
            _ => self.order(other).is_eq(),
        };
        is_alike && self.members().zip(other.members()).all(|(one, two)| one.has_contents_of(two))
    }

    pub fn is_empty_string(&self) -> bool {
        matches!(self, Self::String(text) if text.is_empty())
    }

    /// The order of a set's members.
    pub fn order(&self, other: &Self) -> Ordering {
        let rank = |value: &Self| match value {
            Self::Bool(_) => 0,
            Self::Number(_) => 1,
            Self::String(_) => 2,
            Self::Sequence(_) => 3,
            Self::Mapping(_) => 4,
            Self::Unknown(_) => 5,
            Self::Null(_) => 6,
        };
        match (self, other) {
            (Self::Bool(one), Self::Bool(two)) => one.cmp(two),
            (Self::Number(one), Self::Number(two)) => one.cmp(two),
            (Self::String(one), Self::String(two)) => one.cmp(two),
            (Self::Sequence(_), Self::Sequence(_)) | (Self::Mapping(_), Self::Mapping(_)) => {
                self.fingerprint().cmp(&other.fingerprint())
            }
            _ => rank(self).cmp(&rank(other)),
        }
    }

    /// The text by which a set of collections is sorted. As in Terraform's, 10 comes before 9 in it.
    fn fingerprint(&self) -> String {
        let members = || self.members().map(|member| member.fingerprint() + ";").collect::<String>();
        match self {
            Self::Null(_) => "~".into(),
            Self::Unknown(_) => "?".into(),
            Self::Bool(truth) => if *truth { "T" } else { "F" }.into(),
            Self::Number(number) => number.to_string(),
            Self::String(text) => format!("{text:?}"),
            Self::Sequence(sequence) if sequence.kind == SequenceKind::Tuple => format!("<{}>", members()),
            Self::Sequence(_) => format!("[{}]", members()),
            Self::Mapping(mapping) => match &mapping.kind {
                MappingKind::Object => format!("<{}>", members()),
                // Two blocks may differ in what an apply adds.
                MappingKind::Block(block) => format!("<{}{}>", members(), block.address),
                MappingKind::Map(_) => {
                    let entries =
                        mapping.entries.iter().map(|(key, member)| format!("{key:?}:{};", member.fingerprint()));
                    format!("{{{}}}", entries.collect::<String>())
                }
            },
        }
    }
}
