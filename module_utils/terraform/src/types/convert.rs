//! Converts a value to a type.

use super::ValueType;
use crate::error::Cause;
use crate::value::{SequenceKind, Value};

const MIXED: &str = "the elements must all have one type";

impl ValueType {
    /// Converts `value` to this type, as Terraform does for a variable or an argument.
    pub fn convert(&self, value: &Value) -> Result<Value, Cause> {
        Ok(match (self, value) {
            (Self::Any | Self::Unknown, _) | (_, Value::Unknown(_)) => value.clone(),
            (_, Value::Null(null)) if null.of.converts_to(self) => Value::null(self.completed_from(&null.of)),
            (_, Value::Null(_)) => return Err("the null has another type".into()),
            (Self::String, _) => Value::String(value.string()?),
            (Self::Number, _) => Value::Number(value.number()?),
            (Self::Bool, _) => Value::Bool(value.boolean()?),
            (Self::List(member) | Self::Set(member), _) => {
                // `convert_members` would take the values of a map too.
                value.items()?;
                let (member, items) = member.convert_members(value)?;
                let kind = if matches!(self, Self::Set(_)) { SequenceKind::Set } else { SequenceKind::List };
                Value::sequence(kind, member, items)
            }
            // A block has more attributes than its entries, and converting it would lose them.
            (Self::Map(_) | Self::Object(_), _) if value.block().is_some() => value.clone(),
            (Self::Map(member), _) => {
                let keys = value.entries()?.keys().cloned();
                let (member, members) = member.convert_members(value)?;
                Value::map(member, keys.zip(members))
            }
            (Self::Tuple(types), _) => {
                let items = value.items()?;
                let is_tuple = value.member_type().is_none() || value.summary().is_loosely_typed;
                if !is_tuple || items.len() != types.len() {
                    return Err(format!("expected a tuple of {} elements", types.len()).into());
                }
                Value::tuple(types.iter().zip(items).map(|(of, item)| of.convert(item)).collect::<Result<Vec<_>, _>>()?)
            }
            (Self::Object(fields), _) => {
                let entries = value.entries()?;
                let mut attributes = Vec::new();
                for (name, attribute_type) in fields.iter() {
                    let converted = match entries.get(name) {
                        Some(member) => attribute_type.convert(member),
                        None => Err("it is required".into()),
                    };
                    attributes
                        .push((name.clone(), converted.map_err(|cause| cause.within(format!("attribute {name}")))?));
                }
                Value::object(attributes)
            }
        })
    }

    /// Converts the members of `collection` to this type. Returns them with the one type that they end up with.
    fn convert_members(&self, collection: &Value) -> Result<(Self, Vec<Value>), Cause> {
        let wanted = match collection.member_type() {
            Some(given) if given.converts_to(self) => Some(if self.is_open() { given } else { self }.clone()),
            Some(_) => None,
            None if self.is_open() => Self::of(collection).member_for(self),
            None => Some(self.clone()),
        };
        let is_loose = collection.summary().is_loosely_typed;
        let wanted = match wanted {
            Some(wanted) => wanted,
            // The members of a loosely typed collection may fit although their guessed types do not.
            None if is_loose => self.clone(),
            None => return Err(MIXED.into()),
        };
        let mut members = wanted.convert_each(collection.members())?;
        if members.is_empty() || !wanted.holds(Self::is_open) {
            return Ok((wanted, members));
        }
        // Where the type left a part open, the members must now agree on it.
        if let Some(common) = Self::common(&members) {
            members = common.convert_each(&members)?;
        }
        let mut types = members.iter().map(Self::of).filter(|of| !of.is_open());
        let Some(first) = types.next() else { return Ok((wanted, members)) };
        if types.all(|other| other.agrees_with(&first)) {
            return first.convert_each(&members).map(|members| (first, members));
        }
        if is_loose { Ok((Self::Unknown, members)) } else { Err(MIXED.into()) }
    }

    pub fn convert_each<'a>(&self, values: impl IntoIterator<Item = &'a Value>) -> Result<Vec<Value>, Cause> {
        values.into_iter().map(|value| self.convert(value)).collect()
    }

    /// This type, with what it leaves open taken from `given`.
    fn completed_from(&self, given: &Self) -> Self {
        let members = match (self, given) {
            _ if self.is_open() => return given.clone(),
            (Self::List(member) | Self::Set(member) | Self::Map(member), _) => {
                Self::unify(given.members()).map(|given| vec![member.completed_from(&given)])
            }
            _ if self.has_shape_of(given) => Some(
                self.members().into_iter().zip(given.members()).map(|(own, given)| own.completed_from(given)).collect(),
            ),
            _ => None,
        };
        members.map_or_else(|| self.clone(), |members| self.with_members(members))
    }
}
