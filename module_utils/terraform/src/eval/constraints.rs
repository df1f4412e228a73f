//! Reads the `type` of a variable.

use std::collections::BTreeMap;

use super::evaluator::Evaluator;
use super::limits::within_limits;
use super::scope::Scope;
use crate::error::Result;
use crate::syntax::{Expression, Node};
use crate::types::{AttributeType, ValueType};
use crate::value::Value;

impl Evaluator<'_> {
    pub(super) fn constraint(&mut self, expression: &Expression) -> Result<ValueType> {
        let invalid = || expression.at.error("this is not a type");
        let (name, inner) = match &*expression.node {
            Node::Name(name) => (name, None),
            Node::Call { name, arguments, .. } if arguments.len() == 1 => (name, arguments.first()),
            _ => return Err(invalid()),
        };
        let mut member = || inner.map_or(Ok(ValueType::Any), |inner| self.constraint(inner)).map(Box::new);
        Ok(match (name.as_str(), inner.map(|inner| &*inner.node)) {
            ("any", None) => ValueType::Any,
            ("string", None) => ValueType::Text,
            ("number", None) => ValueType::Number,
            ("bool", None) => ValueType::Bool,
            ("list", _) => ValueType::List(member()?),
            ("set", _) => ValueType::Set(member()?),
            ("map", _) => ValueType::Map(member()?),
            ("tuple", Some(Node::Tuple(items))) => {
                ValueType::Tuple(items.iter().map(|item| self.constraint(item)).collect::<Result<_>>()?)
            }
            ("object", Some(Node::Object(members))) => {
                let mut fields = BTreeMap::new();
                for (key, member) in members {
                    fields.insert(key.literal_text().ok_or_else(invalid)?.to_owned(), self.field(member)?);
                }
                ValueType::Object(fields)
            }
            _ => return Err(invalid()),
        })
    }

    fn field(&mut self, expression: &Expression) -> Result<AttributeType> {
        match &*expression.node {
            Node::Call { name, arguments, .. } if name == "optional" && matches!(arguments.len(), 1 | 2) => {
                let of = self.constraint(&arguments[0])?;
                let default = arguments.get(1).map_or(Ok(Value::Null), |it| self.evaluate(it, &Scope::default()))?;
                let default =
                    of.convert(&default).map_err(|cause| expression.at.error(format!("a default: {cause}")))?;
                Ok(AttributeType { of, default: Some(within_limits(default, &expression.at)?) })
            }
            _ => Ok(AttributeType { of: self.constraint(expression)?, default: None }),
        }
    }
}
