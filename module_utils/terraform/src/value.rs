//! The values of Terraform's language.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use manifest::schema;
use serde_json::Value as Json;

use crate::error::{Class, Error, Place};
use crate::number::Number;

pub(crate) const LONGEST_TEXT: usize = 16 << 20;
pub(crate) const DEEPEST_VALUE: usize = 100;
pub(crate) const LARGEST_VALUE: usize = 128 << 20;
const NODE_SIZE: usize = 32;

pub(crate) type Entries = BTreeMap<String, Value>;

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Null,
    Bool(bool),
    Number(Number),
    Text(Rc<str>),
    Sequence(Rc<Sequence>),
    Mapping(Rc<Mapping>),
    Unknown(Rc<Unknown>),
}

#[derive(Debug)]
pub(crate) struct Sequence {
    pub kind: SequenceKind,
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

#[derive(Debug)]
pub(crate) enum MappingKind {
    Object,
    Map,
    /// A resource or one of its blocks, which after an apply has more attributes than its entries.
    Block(BlockInfo),
}

#[derive(Debug)]
pub(crate) struct BlockInfo {
    pub address: String,
    pub schema: Option<schema::Type<'static>>,
    /// The names of the attributes that are sensitive.
    pub sensitive: BTreeSet<String>,
}

/// A value that only an apply would give. It is an error once an object needs it.
#[derive(Clone, Debug)]
pub(crate) struct Unknown {
    pub reference: String,
    pub reason: &'static str,
    pub at: Place,
    /// Whether this is the reference's own value, and not one computed from it.
    pub is_direct: bool,
}

impl Unknown {
    /// The unknown result of computing with this value.
    pub fn derived(&self) -> Value {
        Value::Unknown(Self { is_direct: false, ..self.clone() }.into())
    }

    pub fn error(&self) -> Error {
        let Self { reference, reason, at, .. } = self;
        at.error_of_class(
            Class::Unavailable,
            format!("{reference} {reason}; supply it with values: {{'{reference}': ...}}"),
        )
    }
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
}

impl Summary {
    fn of<'a>(members: impl Iterator<Item = &'a Value>) -> Self {
        let mut all = Self { size: NODE_SIZE, depth: 1, ..Self::default() };
        for member in members.map(Value::summary) {
            all.size = all.size.saturating_add(member.size);
            all.depth = all.depth.max(member.depth + 1);
            all.has_unknown |= member.has_unknown;
            all.has_block |= member.has_block;
            all.has_sensitive |= member.has_sensitive;
        }
        all
    }
}

impl Value {
    pub fn sequence(kind: SequenceKind, items: impl IntoIterator<Item = Self>) -> Self {
        let mut items: Vec<_> = items.into_iter().collect();
        if kind == SequenceKind::Set {
            // Until its members are known, so is neither its size nor its order.
            if let Some(unknown) = items.iter().find_map(Self::first_unknown) {
                return unknown.derived();
            }
            items.sort_by(Self::order);
            items.dedup_by(|one, other| one.order(other).is_eq());
        }
        Self::Sequence(Sequence { kind, summary: Summary::of(items.iter()), items }.into())
    }

    pub fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self::sequence(SequenceKind::Tuple, items)
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::sequence(SequenceKind::List, items)
    }

    pub fn mapping(kind: MappingKind, entries: Entries) -> Self {
        let mut summary = Summary::of(entries.values());
        summary.size = summary.size.saturating_add(entries.keys().map(String::len).sum());
        if let MappingKind::Block(block) = &kind {
            summary.has_block = true;
            summary.has_sensitive |= !block.sensitive.is_empty();
        }
        Self::Mapping(Mapping { kind, entries, summary }.into())
    }

    pub fn object(entries: impl IntoIterator<Item = (String, Self)>) -> Self {
        Self::mapping(MappingKind::Object, entries.into_iter().collect())
    }

    pub fn from_json(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(truth) => Self::Bool(*truth),
            Json::Number(number) => Number::parse(&number.to_string()).map_or(Self::Null, Self::Number),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Self::tuple(items.iter().map(Self::from_json)),
            Json::Object(entries) => Self::object(entries.iter().map(|(key, it)| (key.clone(), Self::from_json(it)))),
        }
    }

    pub fn summary(&self) -> Summary {
        let scalar = Summary { size: NODE_SIZE, ..Summary::default() };
        match self {
            Self::Sequence(sequence) => sequence.summary,
            Self::Mapping(mapping) => mapping.summary,
            Self::Text(text) => Summary { size: NODE_SIZE + text.len(), ..scalar },
            // Arithmetic on a fraction, and printing one, cost far more than its size.
            Self::Number(number) if number.integer().is_none() => Summary { size: 256 * NODE_SIZE, ..scalar },
            Self::Unknown(unknown) => {
                Summary { size: NODE_SIZE + unknown.reference.len(), has_unknown: true, ..scalar }
            }
            _ => scalar,
        }
    }

    fn members(&self) -> Box<dyn Iterator<Item = &Self> + '_> {
        match self {
            Self::Sequence(sequence) => Box::new(sequence.items.iter()),
            Self::Mapping(mapping) => Box::new(mapping.entries.values()),
            _ => Box::new(std::iter::empty()),
        }
    }

    pub fn first_unknown(&self) -> Option<&Unknown> {
        if !self.summary().has_unknown {
            return None;
        }
        match self {
            Self::Unknown(unknown) => Some(unknown),
            _ => self.members().find_map(Self::first_unknown),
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
        matches!(self, Self::Null)
    }

    pub fn sequence_kind(&self) -> Option<SequenceKind> {
        if let Self::Sequence(sequence) = self { Some(sequence.kind) } else { None }
    }

    pub fn is_map(&self) -> bool {
        matches!(self, Self::Mapping(mapping) if matches!(mapping.kind, MappingKind::Map))
    }

    /// The cause for a value of the wrong type. It names the type alone, since the value may be a secret.
    pub fn expected(&self, wanted: &str) -> String {
        let found = match self {
            Self::Null => "null",
            Self::Bool(_) => "a bool",
            Self::Number(_) => "a number",
            Self::Text(_) => "a string",
            Self::Sequence(sequence) if sequence.kind == SequenceKind::Set => "a set",
            Self::Sequence(_) => "a list",
            Self::Mapping(_) => "a map",
            Self::Unknown(_) => "an unknown value",
        };
        format!("expected {wanted}, found {found}")
    }

    /// This and the readers below convert between strings, numbers and bools, and fail with a cause.
    pub fn text(&self) -> Result<Rc<str>, String> {
        match self {
            Self::Text(text) => Ok(text.clone()),
            Self::Number(number) => Ok(number.to_string().into()),
            Self::Bool(truth) => Ok(truth.to_string().into()),
            _ => Err(self.expected("a string")),
        }
    }

    pub fn number(&self) -> Result<Number, String> {
        let number = match self {
            Self::Number(number) => Some(number.clone()),
            Self::Text(text) => Number::parse(text),
            _ => None,
        };
        number.ok_or_else(|| self.expected("a number"))
    }

    pub fn integer(&self) -> Result<i64, String> {
        self.number()?.integer().ok_or_else(|| "expected a whole number of at most 64 bits".into())
    }

    pub fn boolean(&self) -> Result<bool, String> {
        match self {
            Self::Bool(truth) => Ok(*truth),
            Self::Text(text) if matches!(&**text, "true" | "1") => Ok(true),
            Self::Text(text) if matches!(&**text, "false" | "0") => Ok(false),
            _ => Err(self.expected("true or false")),
        }
    }

    pub fn items(&self) -> Result<&[Self], String> {
        if let Self::Sequence(sequence) = self { Ok(&sequence.items) } else { Err(self.expected("a list")) }
    }

    pub fn entries(&self) -> Result<&Entries, String> {
        if let Self::Mapping(mapping) = self { Ok(&mapping.entries) } else { Err(self.expected("a map")) }
    }

    /// The keys and values that a `for` walks.
    pub fn pairs(&self) -> Result<Vec<(Self, Self)>, String> {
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

    /// Terraform's `==`, under which a list never equals a tuple, nor a map an object.
    pub fn equals(&self, other: &Self) -> bool {
        if self.sequence_kind() != other.sequence_kind() || self.is_map() != other.is_map() {
            return false;
        }
        // Sizes are known already, while ordering two collections walks them.
        if self.summary().size != other.summary().size || self.order(other).is_ne() {
            return false;
        }
        self.members().zip(other.members()).all(|(one, two)| one.equals(two))
    }

    /// The order of a set's members.
    pub fn order(&self, other: &Self) -> Ordering {
        let rank = |value: &Self| match value {
            Self::Bool(_) => 0,
            Self::Number(_) => 1,
            Self::Text(_) => 2,
            Self::Sequence(_) => 3,
            Self::Mapping(_) => 4,
            Self::Unknown(_) => 5,
            Self::Null => 6,
        };
        match (self, other) {
            (Self::Bool(one), Self::Bool(two)) => one.cmp(two),
            (Self::Number(one), Self::Number(two)) => one.cmp(two),
            (Self::Text(one), Self::Text(two)) => one.cmp(two),
            (Self::Sequence(_), Self::Sequence(_)) | (Self::Mapping(_), Self::Mapping(_)) => {
                self.fingerprint().cmp(&other.fingerprint())
            }
            _ => rank(self).cmp(&rank(other)),
        }
    }

    /// Terraform sorts a set of collections by a text like this one, in which 10 comes before 9.
    fn fingerprint(&self) -> String {
        let members = || self.members().map(|member| member.fingerprint() + ";").collect::<String>();
        match self {
            Self::Null => "~".into(),
            Self::Unknown(_) => "?".into(),
            Self::Bool(truth) => if *truth { "T" } else { "F" }.into(),
            Self::Number(number) => number.to_string(),
            Self::Text(text) => format!("{text:?}"),
            Self::Sequence(_) => format!("[{}]", members()),
            Self::Mapping(mapping) => {
                let entries = mapping.entries.iter().map(|(key, it)| format!("{key:?}:{};", it.fingerprint()));
                format!("{{{}}}", entries.collect::<String>())
            }
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text.into())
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
