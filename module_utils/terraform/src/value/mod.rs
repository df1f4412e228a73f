//! The values of Terraform's language.

mod compare;
mod read;
mod unknown;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use manifest::schema;
use serde_json::Value as Json;
use unicode_normalization::UnicodeNormalization;

pub(crate) use self::unknown::{Need, Origin, Unknown};
use crate::number::Number;
use crate::types::ValueType;

pub(crate) const LONGEST_TEXT: usize = 16 << 20;
pub(crate) const DEEPEST_VALUE: usize = 100;
pub(crate) const LARGEST_VALUE: usize = 128 << 20;
const NODE_SIZE: usize = 32;

pub(crate) type Entries = BTreeMap<String, Value>;

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Null(Rc<Null>),
    Bool(bool),
    Number(Number),
    /// In Unicode's composed form, NFC. `From` sees to that.
    Text(Rc<str>),
    Sequence(Rc<Sequence>),
    Mapping(Rc<Mapping>),
    Unknown(Rc<Unknown>),
}

/// A null has a type, to which a fallback that stands in for it is converted.
#[derive(Debug)]
pub(crate) struct Null {
    pub of: ValueType,
    summary: Summary,
}

#[derive(Debug)]
pub(crate) struct Sequence {
    pub kind: SequenceKind,
    /// The type of a list's or a set's items, even if there are none.
    pub member: ValueType,
    pub items: Vec<Value>,
    summary: Summary,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum SequenceKind {
    Tuple,
    List,
    Set,
}

#[derive(Debug)]
pub(crate) struct Mapping {
    pub kind: MappingKind,
    pub entries: Entries,
    summary: Summary,
}

#[derive(Clone, Debug)]
pub(crate) enum MappingKind {
    Object,
    /// With the type of its members.
    Map(ValueType),
    /// A resource or one of its blocks, which after an apply has more attributes than its entries.
    Block(BlockInfo),
}

#[derive(Clone, Debug)]
pub(crate) struct BlockInfo {
    pub address: String,
    pub schema: Option<schema::Type<'static>>,
    /// The names of the attributes that are sensitive.
    pub sensitive: BTreeSet<String>,
}

/// What holds for a value as a whole. Collections keep theirs, since they share their members.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Summary {
    /// About the bytes that it would take with nothing shared.
    pub size: usize,
    pub depth: usize,
    pub has_unknown: bool,
    pub has_block: bool,
    pub has_sensitive: bool,
    /// Whether its type in Terraform may be another: JSON does not tell a set from a list, nor a map from an object.
    pub is_loosely_typed: bool,
}

impl Summary {
    fn of(members: impl Iterator<Item = Self>) -> Self {
        let mut all = Self { size: NODE_SIZE, depth: 1, ..Self::default() };
        for member in members {
            all.size = all.size.saturating_add(member.size);
            all.depth = all.depth.max(member.depth + 1);
            all.has_unknown |= member.has_unknown;
            all.has_block |= member.has_block;
            all.has_sensitive |= member.has_sensitive;
            all.is_loosely_typed |= member.is_loosely_typed;
        }
        all
    }

    /// A type can be as large as the value that it was taken from, so it counts where no member shows it.
    fn of_type(of: &ValueType) -> Self {
        match of.members().as_slice() {
            [] => Self { size: NODE_SIZE, is_loosely_typed: *of == ValueType::Unknown, ..Self::default() },
            members => Self::of(members.iter().map(|member| Self::of_type(member))),
        }
    }

    fn of_members<'a>(members: impl ExactSizeIterator<Item = &'a Value>, of: &ValueType) -> Self {
        if members.len() == 0 {
            Self::of(std::iter::once(Self::of_type(of)))
        } else {
            Self::of(members.map(Value::summary))
        }
    }
}

impl Value {
    pub fn null(of: ValueType) -> Self {
        Self::Null(Null { summary: Summary::of_type(&of), of }.into())
    }

    /// The items of a list or a set must have the type `member`.
    pub fn sequence(kind: SequenceKind, member: ValueType, items: impl IntoIterator<Item = Self>) -> Self {
        let mut items: Vec<_> = items.into_iter().collect();
        if kind == SequenceKind::Set {
            // Until its members are known, so is neither its size nor its order.
            if let Some(unknown) = Self::unknown_among(&items) {
                return unknown;
            }
            items.sort_by(Self::order);
            items.dedup_by(|one, other| one.order(other).is_eq());
        }
        Self::Sequence(Sequence { kind, summary: Summary::of_members(items.iter(), &member), member, items }.into())
    }

    pub fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self::sequence(SequenceKind::Tuple, ValueType::Any, items)
    }

    pub fn list(member: ValueType, items: impl IntoIterator<Item = Self>) -> Self {
        Self::sequence(SequenceKind::List, member, items)
    }

    pub fn texts(items: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Self::list(ValueType::Text, items.into_iter().map(Into::into))
    }

    pub fn mapping(kind: MappingKind, mut entries: Entries) -> Self {
        if !entries.keys().all(|key| key.is_ascii()) {
            entries = entries.into_iter().map(|(key, member)| (composed(&key).into_owned(), member)).collect();
        }
        let member = if let MappingKind::Map(member) = &kind { member } else { &ValueType::Any };
        let mut summary = Summary::of_members(entries.values(), member);
        summary.size = summary.size.saturating_add(entries.keys().map(String::len).sum());
        if let MappingKind::Block(block) = &kind {
            summary.has_block = true;
            summary.is_loosely_typed = true;
            summary.has_sensitive |= !block.sensitive.is_empty();
        }
        Self::Mapping(Mapping { kind, entries, summary }.into())
    }

    pub fn object(entries: impl IntoIterator<Item = (String, Self)>) -> Self {
        Self::mapping(MappingKind::Object, entries.into_iter().collect())
    }

    pub fn map(member: ValueType, entries: impl IntoIterator<Item = (String, Self)>) -> Self {
        Self::mapping(MappingKind::Map(member), entries.into_iter().collect())
    }

    /// A block that no schema of the API describes.
    pub fn bare_block(address: String, entries: Entries, sensitive: BTreeSet<String>) -> Self {
        Self::mapping(MappingKind::Block(BlockInfo { address, schema: None, sensitive }), entries)
    }

    pub fn from_json(json: &Json) -> Self {
        Self::from_json_with(json, |value| value)
    }

    /// Passes each value through `finish`, the inner ones first.
    pub fn from_json_with(json: &Json, finish: fn(Self) -> Self) -> Self {
        let inner = |member| Self::from_json_with(member, finish);
        finish(match json {
            Json::Null => Self::null(ValueType::Any),
            Json::Bool(truth) => Self::Bool(*truth),
            Json::Number(number) => {
                Number::parse(&number.to_string()).map_or_else(|| Self::null(ValueType::Number), Self::Number)
            }
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Self::tuple(items.iter().map(inner)),
            Json::Object(entries) => Self::object(entries.iter().map(|(key, it)| (key.clone(), inner(it)))),
        })
    }

    /// Marks a value that was just made as one whose type is a guess.
    pub fn loosely_typed(mut self) -> Self {
        let summary = match &mut self {
            Self::Null(_) => return Self::null(ValueType::Unknown),
            Self::Sequence(sequence) => Rc::get_mut(sequence).map(|it| &mut it.summary),
            Self::Mapping(mapping) => Rc::get_mut(mapping).map(|it| &mut it.summary),
            _ => None,
        };
        if let Some(summary) = summary {
            summary.is_loosely_typed = true;
        }
        self
    }

    pub fn summary(&self) -> Summary {
        let scalar = Summary { size: NODE_SIZE, ..Summary::default() };
        match self {
            Self::Null(null) => null.summary,
            Self::Sequence(sequence) => sequence.summary,
            Self::Mapping(mapping) => mapping.summary,
            Self::Text(text) => Summary { size: NODE_SIZE + text.len(), ..scalar },
            // Arithmetic on a fraction, and printing one, cost far more than its size.
            Self::Number(number) if number.integer().is_none() => Summary { size: 256 * NODE_SIZE, ..scalar },
            Self::Unknown(unknown) => {
                Summary { size: NODE_SIZE + unknown.size, has_unknown: true, is_loosely_typed: true, ..scalar }
            }
            Self::Bool(_) | Self::Number(_) => scalar,
        }
    }

    pub fn members(&self) -> Box<dyn Iterator<Item = &Self> + '_> {
        match self {
            Self::Sequence(sequence) => Box::new(sequence.items.iter()),
            Self::Mapping(mapping) => Box::new(mapping.entries.values()),
            _ => Box::new(std::iter::empty()),
        }
    }

    /// A collection of the same kind and with the same keys, whose members are `members`.
    pub fn with_members(&self, members: Vec<Self>) -> Self {
        match self {
            Self::Sequence(sequence) => Self::sequence(sequence.kind, sequence.member.clone(), members),
            Self::Mapping(mapping) => {
                Self::mapping(mapping.kind.clone(), mapping.entries.keys().cloned().zip(members).collect())
            }
            _ => self.clone(),
        }
    }

    pub fn block(&self) -> Option<&BlockInfo> {
        let Self::Mapping(mapping) = self else { return None };
        if let MappingKind::Block(block) = &mapping.kind { Some(block) } else { None }
    }

    pub fn first_block(&self) -> Option<&BlockInfo> {
        if !self.summary().has_block {
            return None;
        }
        self.block().or_else(|| self.members().find_map(Self::first_block))
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null(_))
    }

    /// Whether it is null, an empty text or an empty collection, as an attribute that is not set is in a state.
    pub fn is_blank(&self) -> bool {
        self.is_null() || self.is_empty_text() || (self.is_collection() && self.members().next().is_none())
    }

    pub fn is_collection(&self) -> bool {
        matches!(self, Self::Sequence(_) | Self::Mapping(_))
    }

    pub fn sequence_kind(&self) -> Option<SequenceKind> {
        if let Self::Sequence(sequence) = self { Some(sequence.kind) } else { None }
    }

    /// The one type of the members of a list, a set or a map.
    pub fn member_type(&self) -> Option<&ValueType> {
        match self {
            Self::Sequence(sequence) if sequence.kind != SequenceKind::Tuple => Some(&sequence.member),
            Self::Mapping(mapping) => match &mapping.kind {
                MappingKind::Map(member) => Some(member),
                MappingKind::Object | MappingKind::Block(_) => None,
            },
            _ => None,
        }
    }
}

/// Terraform puts every string and every key in NFC, so `e` with an accent after it is one character.
fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect::<String>().into() }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(composed(text).into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Number((count as i64).into())
    }
}
