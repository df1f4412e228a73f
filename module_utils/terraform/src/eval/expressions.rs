//! Evaluates an expression, and its operators.
//!
//! An unknown operand makes the result unknown, but the other operands are still evaluated, so that the result knows
//! every value that it waits for.

use hcl_edit::expr::{BinaryOperator as Binary, UnaryOperator as Unary};

use super::conditionals::as_condition;
use super::evaluator::Evaluator;
use super::limits::within_limits;
use super::scope::Scope;
use crate::error::{Class, Place, Result};
use crate::syntax::{Expression, Node};
use crate::value::{Entries, Value};

/// Whether it matters to the reader of a value that it is `1` or `true`, and not `"1"` or `"true"`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Typing {
    Exact,
    /// The reader converts the value to a type of its own, as an attribute of a typed resource does.
    Converted,
}

impl Evaluator<'_> {
    pub(super) fn evaluate(&mut self, expression: &Expression, scope: &Scope) -> Result<Value> {
        self.evaluate_as(Typing::Exact, expression, scope)
    }

    pub(super) fn evaluate_as(&mut self, typing: Typing, expression: &Expression, scope: &Scope) -> Result<Value> {
        within_limits(self.nested(&expression.at, |this| this.node(typing, expression, scope))?, &expression.at)
    }

    fn node(&mut self, typing: Typing, expression: &Expression, scope: &Scope) -> Result<Value> {
        let at = &expression.at;
        match &*expression.node {
            Node::Literal(value) => Ok(value.clone()),
            Node::Tuple(items) => Ok(Value::tuple(
                items.iter().map(|item| self.evaluate_as(typing, item, scope)).collect::<Result<Vec<_>>>()?,
            )),
            Node::Object(members) => self.object(typing, members, scope, at),
            Node::Template(parts) => self.template(parts, scope, at),
            Node::TextOrTemplate(text, _) if scope.module.is_none() => Ok(text.clone()),
            Node::TextOrTemplate(_, template) => self.evaluate(&template.clone()?, scope),
            Node::Name(name) => self.reference(name, &[], scope, at),
            Node::Traversal(root, accessors) => match &*root.node {
                Node::Name(name) => self.reference(name, accessors, scope, at),
                _ => self.evaluate(root, scope).and_then(|value| self.traverse(value, accessors, scope, at)),
            },
            Node::Call { name, arguments, expands_last } => self.call(name, arguments, *expands_last, scope, at),
            Node::Unary(operator, operand) => {
                let operand = self.evaluate(operand, scope)?;
                let result = match (operand.if_unknown(), operator) {
                    (Some(unknown), _) => Ok(unknown),
                    (None, Unary::Not) => operand.boolean().map(|truth| Value::Bool(!truth)),
                    (None, Unary::Neg) => operand.number().map(|number| Value::Number(number.negated())),
                };
                result.map_err(|cause| at.error(cause))
            }
            Node::Binary(left, operator @ (Binary::And | Binary::Or), right) => {
                self.and_or([left, right], *operator == Binary::Or, scope)
            }
            Node::Binary(left, operator, right) => {
                let operands = [self.evaluate(left, scope)?, self.evaluate(right, scope)?];
                self.binary(&operands, *operator, at)
            }
            Node::Conditional(condition, then, otherwise) => {
                self.conditional(typing, condition, [then, otherwise], scope)
            }
            Node::For(comprehension) => self.comprehension(comprehension, scope, at),
        }
    }

    fn object(
        &mut self,
        typing: Typing,
        members: &[(Expression, Expression)],
        scope: &Scope,
        at: &Place,
    ) -> Result<Value> {
        let (mut entries, mut unplaced) = (Entries::new(), Vec::new());
        for (key, member) in members {
            let key = self.evaluate(key, scope)?;
            let member = self.evaluate_as(typing, member, scope)?;
            if key.is_unknown() {
                unplaced.extend([key, member]);
            } else {
                entries.insert(self.key(&key, at)?, member);
            }
        }
        if unplaced.is_empty() {
            return Ok(Value::object(entries));
        }
        unplaced.extend(entries.into_values());
        self.unknown_from(&unplaced, at)
    }

    pub(super) fn key(&mut self, key: &Value, at: &Place) -> Result<String> {
        self.spend_steps_on(key, at)?;
        Ok(key.text().map_err(|cause| at.error(format!("a key: {cause}")))?.to_string())
    }

    fn binary(&mut self, operands: &[Value; 2], operator: Binary, at: &Place) -> Result<Value> {
        let [left, right] = operands;
        let compares = matches!(operator, Binary::Eq | Binary::NotEq);
        // Whether a collection is null is known even if its members are not.
        if compares && operands.iter().any(Value::is_null) && !operands.iter().any(Value::is_unknown) {
            return Ok(Value::Bool((left.is_null() && right.is_null()) == (operator == Binary::Eq)));
        }
        if operands.iter().any(|operand| operand.summary().has_unknown) {
            return self.unknown_from(operands, at);
        }
        operands.iter().try_for_each(|operand| self.spend_steps_on(operand, at))?;
        if compares {
            return Ok(Value::Bool(left.equals(right) == (operator == Binary::Eq)));
        }
        calculate(left, operator, right).map_err(|cause| at.error_in(format!("operator {operator}"), cause))
    }

    /// An operand that equals `deciding` is the result, and then the other need not have a value.
    fn and_or(&mut self, operands: [&Expression; 2], deciding: bool, scope: &Scope) -> Result<Value> {
        let (mut unknowns, mut failure) = (Vec::new(), None);
        for operand in operands {
            let truth = self.evaluate(operand, scope).and_then(|value| match value {
                // OpenTofu's `&&` takes null for false.
                Value::Null(_) if !deciding => Ok(false.into()),
                value => as_condition(&value, &operand.at),
            });
            match truth {
                Ok(Value::Bool(truth)) if truth == deciding => return Ok(Value::Bool(deciding)),
                Ok(Value::Bool(_)) => {}
                Ok(unknown) => unknowns.push(unknown),
                Err(error) if error.class >= Class::Invalid => return Err(error),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        // The unknown operand may turn out to decide.
        Value::unknown_among(&unknowns).map(Ok).or(failure.map(Err)).unwrap_or(Ok(Value::Bool(!deciding)))
    }
}

fn calculate(left: &Value, operator: Binary, right: &Value) -> Result<Value, String> {
    let (left, right) = (left.number()?, right.number()?);
    let number = match operator {
        Binary::Less => return Ok((left < right).into()),
        Binary::LessEq => return Ok((left <= right).into()),
        Binary::Greater => return Ok((left > right).into()),
        Binary::GreaterEq => return Ok((left >= right).into()),
        Binary::Plus => left.plus(&right),
        Binary::Minus => left.plus(&right.negated()),
        Binary::Mul => left.times(&right),
        Binary::Div => left.divided_by(&right),
        _ => left.remainder(&right),
    };
    number.map(Value::Number)
}
