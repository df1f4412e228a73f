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

pub(crate) use self::unknown::{MissingValue, Origin, Unknown};
use crate::number::Number;
use crate::types::ValueType;

/// The most bytes in a string that a function or a template makes.
pub(crate) const MAX_STRING_BYTES: usize = 16 << 20;
pub(crate) const MAX_VALUE_DEPTH: usize = 100;
/// The largest [`Summary::size`] of a value.
pub(crate) const MAX_VALUE_SIZE: usize = 128 << 20;
/// What each value counts for in [`Summary::size`], beside its text.
const NODE_SIZE: usize = 32;

pub(crate) type Entries = BTreeMap<String, Value>;

/// A value of Terraform's language. Cloning one is cheap, since collections and strings are shared.
#[derive(Clone, Debug)]
pub(crate) enum Value {
    Null(Rc<Null>),
    Bool(bool),
    Number(Number),
    /// A string in Unicode's composed form, NFC. `From` sees to that.
    String(Rc<str>),
    Sequence(Rc<Sequence>),
    Mapping(Rc<Mapping>),
    Unknown(Rc<Unknown>),
}

/// A null with its type, to which a fallback that stands in for it is converted.
#[derive(Debug)]
pub(crate) struct Null {
    pub of: ValueType,
    summary: Summary,
}

/// A tuple, a list or a set.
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

/// An object, a map or a block.
#[derive(Debug)]
pub(crate) struct Mapping {
    pub kind: MappingKind,
    pub entries: Entries,
    summary: Summary,
}

#[derive(Clone, Debug)]
pub(crate) enum MappingKind {
    Object,
    /// A map, with the type of its elements.
    Map(ValueType),
    /// A resource or one of its blocks, which after an apply has more attributes than its entries.
    Block(BlockInfo),
}

/// What a block has beside its attributes.
#[derive(Clone, Debug)]
pub(crate) struct BlockInfo {
    pub address: String,
    /// The API type that the block fills, if it is part of a typed resource.
    pub schema: Option<schema::Type<'static>>,
    /// The names of the attributes that are sensitive.
    pub sensitive: BTreeSet<String>,
}

/// What holds for a value as a whole. Collections keep theirs, since they share their members.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Summary {
    /// About the bytes that the value would take with nothing shared.
    pub size: usize,
    pub depth: usize,
    pub has_unknown: bool,
    pub has_block: bool,
    pub has_sensitive: bool,
    /// Whether the value's type in Terraform may be another: JSON does not tell a set from a list, nor a map from an
    /// object.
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

    /// The summary of a type. That can be as large as the value that it was taken from, so it counts where no member
    /// shows it.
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

    /// A tuple, a list or a set. The items of a list or a set must have the type `member`.
    pub fn sequence(kind: SequenceKind, member: ValueType, items: impl IntoIterator<Item = Self>) -> Self {
        // Dozens of iterator types come here, and this way only the collecting is compiled for each.
        Self::sequence_of(kind, member, items.into_iter().collect())
    }

    fn sequence_of(kind: SequenceKind, member: ValueType, mut items: Vec<Self>) -> Self {
        if kind == SequenceKind::Set {
            // Until a set's members are known, neither its size nor its order is.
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

    pub fn strings(items: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Self::list(ValueType::String, items.into_iter().map(Into::into))
    }

    pub fn mapping(kind: MappingKind, mut entries: Entries) -> Self {
        // ASCII is in NFC already, which spares nearly every mapping a copy.
        if !entries.keys().all(|key| key.is_ascii()) {
            entries = collect_entries(entries.into_iter().map(|(key, member)| (composed(&key).into_owned(), member)));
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
        Self::mapping(MappingKind::Object, collect_entries(entries))
    }

    pub fn map(member: ValueType, entries: impl IntoIterator<Item = (String, Self)>) -> Self {
        Self::mapping(MappingKind::Map(member), collect_entries(entries))
    }

    /// A block that no schema of the API describes.
    pub fn bare_block(address: String, entries: Entries, sensitive: BTreeSet<String>) -> Self {
        Self::mapping(MappingKind::Block(BlockInfo { address, schema: None, sensitive }), entries)
    }

    pub fn from_json(json: &Json) -> Self {
        Self::from_json_with(json, |value| value)
    }

    /// Converts `json`, and passes each value through `finish`, the inner ones first.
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
            Json::Object(entries) => Self::object(entries.iter().map(|(key, member)| (key.clone(), inner(member)))),
        })
    }

    /// Marks a value that was just made as one whose type is a guess.
    pub fn loosely_typed(mut self) -> Self {
        let summary = match &mut self {
            Self::Null(_) => return Self::null(ValueType::Unknown),
            Self::Sequence(sequence) => Rc::get_mut(sequence).map(|sequence| &mut sequence.summary),
            Self::Mapping(mapping) => Rc::get_mut(mapping).map(|mapping| &mut mapping.summary),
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
            Self::String(text) => Summary { size: NODE_SIZE + text.len(), ..scalar },
            // Arithmetic on a fraction, and printing one, cost far more than its size.
            Self::Number(number) if number.integer().is_none() => Summary { size: 256 * NODE_SIZE, ..scalar },
            Self::Unknown(unknown) => {
                Summary { size: NODE_SIZE + unknown.size, has_unknown: true, is_loosely_typed: true, ..scalar }
            }
            Self::Bool(_) | Self::Number(_) => scalar,
        }
    }

    /// The elements of a sequence, or the values of a mapping. Any other value has none.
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
                Self::mapping(mapping.kind.clone(), collect_entries(mapping.entries.keys().cloned().zip(members)))
            }
            _ => self.clone(),
        }
    }

    pub fn block(&self) -> Option<&BlockInfo> {
        let Self::Mapping(mapping) = self else { return None };
        if let MappingKind::Block(block) = &mapping.kind { Some(block) } else { None }
    }

    /// The first block within this value, at any depth.
    pub fn first_block(&self) -> Option<&BlockInfo> {
        if !self.summary().has_block {
            return None;
        }
        self.block().or_else(|| self.members().find_map(Self::first_block))
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null(_))
    }

    /// Whether the value is null, an empty string or an empty collection, as an attribute that is not set is in a
    /// state.
    pub fn is_blank(&self) -> bool {
        self.is_null() || self.is_empty_string() || (self.is_collection() && self.members().next().is_none())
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

/// The entries with these keys and values, of which a later one wins.
pub(crate) fn collect_entries(pairs: impl IntoIterator<Item = (String, Value)>) -> Entries {
    fn from_list(pairs: Vec<(String, Value)>) -> Entries {
        pairs.into_iter().collect()
    }
    // Collecting into a map compiles a sort for each type of iterator, so all go through one list.
    from_list(pairs.into_iter().collect())
}

/// `text` in NFC, in which Terraform puts every string and every key, so `e` with an accent after it is one character.
fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect::<String>().into() }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(composed(text).into())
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
