//! `condition ? one : other`, where the result that is not taken has a say in the type of the one that is.

use hcl_edit::expr::{BinaryOperator as Binary, UnaryOperator as Unary};

use super::evaluator::Evaluator;
use super::expressions::{Typing, as_condition};
use super::scope::Scope;
use super::traversal::type_after;
use crate::error::{Class, Result};
use crate::syntax::{Expression, ForExpression, Node, TemplatePart};
use crate::types::ValueType;
use crate::value::Value;

impl Evaluator<'_> {
    /// Evaluates a condition to true, false or an unknown value.
    pub(super) fn condition(&mut self, expression: &Expression, scope: &Scope) -> Result<Value> {
        as_condition(&self.evaluate_as(Typing::Converted, expression, scope)?, &expression.at)
    }

    pub(super) fn conditional(
        &mut self,
        typing: Typing,
        condition: &Expression,
        results: [&Expression; 2],
        scope: &Scope,
    ) -> Result<Value> {
        let taken = match self.condition(condition, scope)? {
            Value::Bool(holds) => usize::from(!holds),
            unknown => {
                let mut values = vec![unknown];
                for result in results {
                    values.extend(self.evaluate_if_possible(result, scope)?);
                }
                return self.unknown_from(&values, &condition.at);
            }
        };
        let at = &results[taken].at;
        let value = self.evaluate_as(typing, results[taken], scope)?;
        let (other, other_type) = self.untaken(results[1 - taken], scope)?;
        // A bare `null`, or a result that fails, has no say in the type.
        if other_type == ValueType::Any {
            return Ok(value);
        }
        self.budget.spend_on(&value, at)?;
        let own_type = ValueType::of(&value);
        if own_type == ValueType::Any {
            return Ok(Value::null(other_type));
        }
        // A string in the other result would make a string of a number or a bool in this one.
        if typing == Typing::Exact && own_type.could_be_converted_by(&other_type) {
            match &other {
                Some(other) if other.summary().has_unknown => return self.unknown_from(&[value, other.clone()], at),
                Some(_) => {}
                None => {
                    let cause =
                        "a conditional is not supported where a result that cannot be computed decides its type";
                    return Err(at.error_of_class(Class::Unavailable, format!("{cause}; write this result alone")));
                }
            }
        }
        let mut types = [own_type, other_type];
        // Back into written order, which decides between two types that are preferred alike.
        types.rotate_left(taken);
        let converted = match ValueType::unify(types.iter().collect()) {
            Some(common) => common.convert(&value),
            None => Err("the two results of the conditional have different types".into()),
        };
        let is_loose = value.summary().is_loosely_typed || other.is_some_and(|other| other.summary().is_loosely_typed);
        match converted {
            Ok(converted) => Ok(converted),
            // The types that do not fit were only guessed.
            Err(_) if is_loose => Ok(value),
            Err(cause) => Err(at.error(cause)),
        }
    }

    /// The value of a result that is not taken, unless it fails, and its type, which it may have even so.
    fn untaken(&mut self, expression: &Expression, scope: &Scope) -> Result<(Option<Value>, ValueType)> {
        let (value, fallback) = match self.track_sensitivity(|this| this.evaluate(expression, scope)) {
            Ok((value, _)) if !value.is_unknown() => {
                self.budget.spend_on(&value, &expression.at)?;
                let of = ValueType::of(&value);
                return Ok((Some(value), of));
            }
            Ok((unknown, _)) => (Some(unknown), ValueType::Unknown),
            Err(error) if error.class == Class::Catchable => (None, ValueType::Any),
            Err(error) if error.class == Class::Unavailable => (None, ValueType::Unknown),
            Err(error) => return Err(error),
        };
        let by_form = self.nested(&expression.at, |this| this.type_by_form(expression, scope))?;
        Ok((value, by_form.unwrap_or(fallback)))
    }

    /// The type that the form of an expression gives it, whatever becomes of its parts.
    fn type_by_form(&mut self, expression: &Expression, scope: &Scope) -> Result<Option<ValueType>> {
        let mut types = |parts: Vec<&Expression>| {
            parts.into_iter().map(|part| Ok(self.untaken(part, scope)?.1)).collect::<Result<Vec<_>>>()
        };
        Ok(match &*expression.node {
            Node::Template(parts) => match parts.as_slice() {
                [TemplatePart::Value(only)] => types(vec![only])?.pop(),
                _ => Some(ValueType::String),
            },
            Node::StringOrTemplate(_, Ok(template)) => types(vec![template])?.pop(),
            Node::Unary(Unary::Neg, _)
            | Node::Binary(_, Binary::Plus | Binary::Minus | Binary::Mul | Binary::Div | Binary::Mod, _) => {
                Some(ValueType::Number)
            }
            Node::Unary(..) | Node::Binary(..) => Some(ValueType::Bool),
            Node::Tuple(items) => Some(ValueType::Tuple(types(items.iter().collect())?.into())),
            Node::Object(members) => {
                let types = types(members.iter().map(|(_, member)| member).collect())?;
                let mut name = |key| Ok(self.evaluate_if_possible(key, scope)?.and_then(|key| key.string().ok()));
                let names = members.iter().map(|(key, _)| name(key)).collect::<Result<Option<Vec<_>>>>()?;
                names.map(|names| ValueType::object(names.iter().map(|name| name.to_string()).zip(types)))
            }
            Node::For(ForExpression { intro, key: None, value, condition, .. }) => {
                let mut types = Vec::new();
                let mut add_element = |this: &mut Self, scope: &Scope| {
                    if let Some(condition) = condition {
                        let is_kept =
                            this.condition(condition, scope)?.boolean().map_err(|cause| condition.at.error(cause))?;
                        if !is_kept {
                            return Ok(());
                        }
                    }
                    let (_, element_type) = this.untaken(value, scope)?;
                    types.push(element_type);
                    Ok(())
                };
                let walked = self.speculate(|this| this.for_each_element(intro, scope, &mut add_element))?;
                let is_known = walked.is_some_and(|unknown_collection| unknown_collection.is_none());
                if is_known { Some(ValueType::Tuple(types.into())) } else { None }
            }
            Node::Traversal(root, accessors) if !matches!(&*root.node, Node::Name(_)) => {
                match self.untaken(root, scope)? {
                    (None, of) => type_after(&of, accessors).filter(|of| *of != ValueType::Unknown),
                    // The root has a value, so it is an accessor that failed.
                    (Some(_), _) => None,
                }
            }
            Node::Conditional(_, then, otherwise) => {
                let is_null = |result: &&Expression| matches!(&*result.node, Node::Literal(Value::Null(_)));
                let types = types([then, otherwise].into_iter().filter(|result| !is_null(result)).collect())?;
                if types.contains(&ValueType::Any) { None } else { ValueType::unify(types.iter().collect()) }
            }
            _ => None,
        })
    }
}
