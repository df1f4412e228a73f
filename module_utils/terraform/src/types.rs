//! Type constraints, and the conversions that Terraform makes without being asked.

use std::collections::BTreeMap;

use crate::value::{Entries, LARGEST_VALUE, MappingKind, SequenceKind, Value};

#[derive(Clone, Debug)]
pub(crate) enum ValueType {
    Any,
    Text,
    Number,
    Bool,
    List(Box<ValueType>),
    Set(Box<ValueType>),
    Map(Box<ValueType>),
    Tuple(Vec<ValueType>),
    Object(BTreeMap<String, AttributeType>),
}

#[derive(Clone, Debug)]
pub(crate) struct AttributeType {
    pub of: ValueType,
    /// Present for an optional attribute, and null where that has no default.
    pub default: Option<Value>,
}

impl ValueType {
    fn of(value: &Value) -> Self {
        match value {
            Value::Null | Value::Unknown(_) => Self::Any,
            Value::Bool(_) => Self::Bool,
            Value::Number(_) => Self::Number,
            Value::Text(_) => Self::Text,
            Value::Sequence(sequence) => match sequence.kind {
                SequenceKind::Tuple => Self::Tuple(sequence.items.iter().map(Self::of).collect()),
                SequenceKind::List => Self::List(Self::common(&sequence.items).unwrap_or(Self::Any).into()),
                SequenceKind::Set => Self::Set(Self::common(&sequence.items).unwrap_or(Self::Any).into()),
            },
            Value::Mapping(mapping) => match mapping.kind {
                MappingKind::Block(_) => Self::Any,
                MappingKind::Map => Self::Map(Self::common(mapping.entries.values()).unwrap_or(Self::Any).into()),
                MappingKind::Object => {
                    let field = |member| AttributeType { of: Self::of(member), default: None };
                    Self::Object(mapping.entries.iter().map(|(key, member)| (key.clone(), field(member))).collect())
                }
            },
        }
    }

    /// The type that all of `values` convert to.
    pub fn common<'a>(values: impl IntoIterator<Item = &'a Value>) -> Option<Self> {
        let types: Vec<_> = values.into_iter().map(Self::of).collect();
        Self::unify(types.iter().collect())
    }

    fn members(&self) -> Vec<&Self> {
        match self {
            Self::List(item) | Self::Set(item) | Self::Map(item) => vec![item],
            Self::Tuple(items) => items.iter().collect(),
            Self::Object(fields) => fields.values().map(|field| &field.of).collect(),
            _ => Vec::new(),
        }
    }

    fn unify(mut types: Vec<&Self>) -> Option<Self> {
        types.retain(|it| !matches!(it, Self::Any));
        let Some(first) = types.first() else { return Some(Self::Any) };
        let all = |test: &dyn Fn(&Self) -> bool| types.iter().all(|it| test(it));
        let member = || Self::unify(types.iter().flat_map(|it| it.members()).collect()).map(Box::new);
        let columns = || {
            let rows: Vec<_> = types.iter().map(|it| it.members()).collect();
            let column = |index| Self::unify(rows.iter().map(|row| row[index]).collect());
            (0..rows[0].len()).map(column).collect::<Option<Vec<_>>>()
        };
        if all(&|it| matches!(it, Self::Number)) {
            return Some(Self::Number);
        }
        if all(&|it| matches!(it, Self::Bool)) {
            return Some(Self::Bool);
        }
        if all(&Self::is_primitive) {
            // A number and a bool each convert to a string, but not to each other.
            return types.iter().any(|it| matches!(it, Self::Text)).then_some(Self::Text);
        }
        if let Self::Tuple(items) = first
            && all(&|it| matches!(it, Self::Tuple(others) if others.len() == items.len()))
        {
            return columns().map(Self::Tuple);
        }
        if let Self::Object(fields) = first
            && all(&|it| matches!(it, Self::Object(others) if others.keys().eq(fields.keys())))
        {
            let unified = columns()?.into_iter().map(|of| AttributeType { of, default: None });
            return Some(Self::Object(fields.keys().cloned().zip(unified).collect()));
        }
        // The shapes differ, so all the members must share one type.
        if all(&|it| matches!(it, Self::Object(_) | Self::Map(_))) {
            member().map(Self::Map)
        } else if all(&|it| matches!(it, Self::Tuple(_))) {
            member().map(Self::List)
        } else if all(&|it| matches!(it, Self::Tuple(_) | Self::Set(_))) {
            member().map(Self::Set)
        } else if all(&|it| matches!(it, Self::Tuple(_) | Self::Set(_) | Self::List(_))) {
            member().map(Self::List)
        } else {
            None
        }
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::Text | Self::Number | Self::Bool)
    }

    fn holds_any(&self) -> bool {
        matches!(self, Self::Any) || self.members().into_iter().any(Self::holds_any)
    }

    pub fn convert(&self, value: &Value) -> Result<Value, String> {
        Ok(match (self, value) {
            (Self::Any, _) | (_, Value::Null | Value::Unknown(_)) => value.clone(),
            (Self::Text, _) => Value::Text(value.text()?),
            (Self::Number, _) => Value::Number(value.number()?),
            (Self::Bool, _) => Value::Bool(value.boolean()?),
            (Self::List(item), _) => Value::list(item.convert_all(value.items()?)?),
            (Self::Set(item), _) => Value::sequence(SequenceKind::Set, item.convert_all(value.items()?)?),
            // A block has more attributes than its entries, and converting it would lose them.
            (Self::Map(_) | Self::Object(_), _) if value.block().is_some() => value.clone(),
            (Self::Map(member), _) => {
                let entries = value.entries()?;
                let members = member.convert_all(entries.values())?;
                Value::mapping(MappingKind::Map, entries.keys().cloned().zip(members).collect())
            }
            (Self::Tuple(types), _) => {
                let items = value.items()?;
                if items.len() != types.len() {
                    return Err(format!("expected a tuple of {} elements", types.len()));
                }
                Value::tuple(types.iter().zip(items).map(|(of, it)| of.convert(it)).collect::<Result<Vec<_>, _>>()?)
            }
            (Self::Object(fields), _) => {
                let entries = value.entries()?;
                let convert = |(name, field): (&String, &AttributeType)| {
                    let member = match (entries.get(name), &field.default) {
                        (None | Some(Value::Null), Some(default)) => Ok(default.clone()),
                        (Some(member), _) => field.of.convert(member),
                        (None, None) => Err("it is required".into()),
                    };
                    Ok((name.clone(), member.map_err(|cause| format!("attribute {name}: {cause}"))?))
                };
                Value::object(fields.iter().map(convert).collect::<Result<Entries, String>>()?)
            }
        })
    }

    /// Converts the members of a collection, which must end up with one type.
    pub fn convert_all<'a>(&self, values: impl IntoIterator<Item = &'a Value>) -> Result<Vec<Value>, String> {
        let (mut converted, mut size) = (Vec::new(), 0usize);
        for value in values {
            let value = self.convert(value)?;
            // Defaults can make a value far larger than it was given.
            size = size.saturating_add(value.summary().size);
            if size > LARGEST_VALUE {
                return Err("the value is too large".into());
            }
            converted.push(value);
        }
        if !self.holds_any() {
            return Ok(converted);
        }
        let common = Self::common(&converted).ok_or("the elements must all have one type")?;
        converted.iter().map(|value| common.conform(value)).collect()
    }

    /// Converts to a type that [`Self::common`] has found, and so has nothing left to unify.
    pub fn conform(&self, value: &Value) -> Result<Value, String> {
        let members = self.members();
        let nth = |index: usize| members.get(index).or(members.first()).copied().unwrap_or(&Self::Any);
        match (self, value) {
            (Self::List(_) | Self::Set(_) | Self::Tuple(_), Value::Sequence(sequence)) => {
                let kind = match self {
                    Self::List(_) => SequenceKind::List,
                    Self::Set(_) => SequenceKind::Set,
                    _ => SequenceKind::Tuple,
                };
                let items = sequence.items.iter().enumerate().map(|(index, item)| nth(index).conform(item));
                Ok(Value::sequence(kind, items.collect::<Result<Vec<_>, _>>()?))
            }
            (Self::Map(_) | Self::Object(_), Value::Mapping(mapping)) if value.block().is_none() => {
                let kind = if matches!(self, Self::Map(_)) { MappingKind::Map } else { MappingKind::Object };
                let entries = mapping.entries.iter().enumerate();
                let entries = entries.map(|(index, (key, member))| Ok((key.clone(), nth(index).conform(member)?)));
                Ok(Value::mapping(kind, entries.collect::<Result<_, String>>()?))
            }
            _ => self.convert(value),
        }
    }
}
