//! Reads the `type` of a variable.

use std::collections::BTreeMap;

use super::budget::within_limits;
use super::evaluator::Evaluator;
use super::scope::Scope;
use crate::error::{Location, Result};
use crate::syntax::{Expression, Node};
use crate::types::{Defaults, ValueType};
use crate::value::Value;

/// A type constraint, with the defaults of its optional attributes.
pub(super) struct Constraint {
    pub of: ValueType,
    defaults: Defaults,
}

impl Evaluator<'_> {
    pub(super) fn constraint(&mut self, expression: &Expression) -> Result<Constraint> {
        let invalid = || expression.at.error("this is not a type");
        let (name, inner) = match &*expression.node {
            Node::Name(name) => (name, None),
            Node::Call { name, arguments, .. } if arguments.len() == 1 => (name, arguments.first()),
            _ => return Err(invalid()),
        };
        let plain = |of| Constraint { of, defaults: Defaults::None };
        let mut collection = |of: fn(_) -> ValueType| {
            // A bare `list` or `map` is early Terraform's way to write `list(any)`.
            let member = match inner {
                Some(inner) => self.constraint(inner)?,
                None => plain(ValueType::Any),
            };
            Ok(Constraint { of: of(member.of.into()), defaults: Defaults::Members(member.defaults.into()) })
        };
        match (name.as_str(), inner.map(|inner| &*inner.node)) {
            ("any", None) => Ok(plain(ValueType::Any)),
            ("string", None) => Ok(plain(ValueType::String)),
            ("number", None) => Ok(plain(ValueType::Number)),
            ("bool", None) => Ok(plain(ValueType::Bool)),
            ("list", _) => collection(ValueType::List),
            ("set", _) => collection(ValueType::Set),
            ("map", _) => collection(ValueType::Map),
            ("tuple", Some(Node::Tuple(items))) => {
                let items = items.iter().map(|item| self.constraint(item).map(|inner| (inner.of, inner.defaults)));
                let (types, defaults): (Vec<_>, _) = items.collect::<Result<_>>()?;
                Ok(Constraint { of: ValueType::Tuple(types.into()), defaults: Defaults::Positions(defaults) })
            }
            ("object", Some(Node::Object(members))) => {
                let mut types = Vec::new();
                let mut defaults = BTreeMap::new();
                for (key, member) in members {
                    let name = key.literal_string().ok_or_else(invalid)?;
                    let (attribute, default) = self.attribute_type(member)?;
                    types.push((name.to_owned(), attribute.of));
                    defaults.insert(name.to_owned(), (default, attribute.defaults));
                }
                Ok(Constraint { of: ValueType::object(types), defaults: Defaults::Attributes(defaults) })
            }
            _ => Err(invalid()),
        }
    }

    /// The type of an object's attribute, and its default if it is `optional`.
    fn attribute_type(&mut self, expression: &Expression) -> Result<(Constraint, Option<Value>)> {
        match &*expression.node {
            Node::Call { name, arguments, .. } if name == "optional" && matches!(arguments.len(), 1 | 2) => {
                let constraint = self.constraint(&arguments[0])?;
                let default = arguments.get(1).map(|written| self.evaluate(written, &Scope::default())).transpose()?;
                let default = default.unwrap_or_else(|| Value::null(ValueType::Any));
                let default = self.constrained(&default, &constraint, "a default", &expression.at)?;
                Ok((constraint, Some(default)))
            }
            _ => Ok((self.constraint(expression)?, None)),
        }
    }

    /// `value` with the defaults and the type of `constraint`. A failure begins with `subject`.
    pub(super) fn constrained(
        &mut self,
        value: &Value,
        constraint: &Constraint,
        subject: &str,
        at: &Location,
    ) -> Result<Value> {
        self.budget.spend_on(value, at)?;
        // Defaults can make a value far larger than it was given.
        let filled = within_limits(constraint.defaults.apply(value), at)?;
        self.budget.spend_on(&filled, at)?;
        let converted = constraint.of.convert(&filled).map_err(|cause| at.error_in(subject, cause))?;
        within_limits(converted, at)
    }
}
