//! Evaluates an expression, and its operators.
//!
//! An unknown operand makes the result unknown, but the other operands are still evaluated, so that the result knows
//! every value that it waits for.

use hcl_edit::expr::{BinaryOperator as Binary, UnaryOperator as Unary};

use super::budget::within_limits;
use super::evaluator::Evaluator;
use super::scope::Scope;
use crate::error::{Cause, Class, Location, Result};
use crate::syntax::{Expression, Node};
use crate::value::{Entries, MappingKind, Value};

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

    /// Evaluates `expression` without marking the caller as having read a sensitive value.
    pub(super) fn evaluate_unmarked(&mut self, expression: &Expression, scope: &Scope) -> Result<Value> {
        let (value, _) = self.track_sensitivity(|this| this.evaluate(expression, scope))?;
        Ok(value)
    }

    /// Evaluates `expression` for what it can tell. A failure gives none, unless it is fatal.
    pub(super) fn evaluate_if_possible(&mut self, expression: &Expression, scope: &Scope) -> Result<Option<Value>> {
        self.speculate(|this| this.evaluate(expression, scope))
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
            Node::StringOrTemplate(text, _) if scope.module.is_none() => Ok(text.clone()),
            Node::StringOrTemplate(_, template) => self.evaluate(&template.clone()?, scope),
            Node::Name(name) => self.reference(name, &[], scope, at),
            Node::Traversal(root, accessors) => match &*root.node {
                Node::Name(name) => self.reference(name, accessors, scope, at),
                _ => {
                    let value = self.evaluate(root, scope)?;
                    self.traverse(value, accessors, scope, at)
                }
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
            Node::For(for_expression) => self.for_expression(for_expression, scope, at),
        }
    }

    fn object(
        &mut self,
        typing: Typing,
        members: &[(Expression, Expression)],
        scope: &Scope,
        at: &Location,
    ) -> Result<Value> {
        let mut entries = Entries::new();
        let mut under_unknown_keys = Vec::new();
        for (key, member) in members {
            let key = self.evaluate(key, scope)?;
            let member = self.evaluate_as(typing, member, scope)?;
            if key.is_unknown() {
                under_unknown_keys.extend([key, member]);
            } else {
                entries.insert(self.key(&key, at)?, member);
            }
        }
        if under_unknown_keys.is_empty() {
            return Ok(Value::mapping(MappingKind::Object, entries));
        }
        under_unknown_keys.extend(entries.into_values());
        self.unknown_from(&under_unknown_keys, at)
    }

    pub(super) fn key(&mut self, key: &Value, at: &Location) -> Result<String> {
        self.budget.spend_on(key, at)?;
        Ok(key.string().map_err(|cause| at.error_in("a key", cause))?.to_string())
    }

    fn binary(&mut self, operands: &[Value; 2], operator: Binary, at: &Location) -> Result<Value> {
        let [left, right] = operands;
        let compares = matches!(operator, Binary::Eq | Binary::NotEq);
        // Whether a collection is null is known even if its members are not.
        if compares && operands.iter().any(Value::is_null) && !operands.iter().any(Value::is_unknown) {
            return Ok(Value::Bool((left.is_null() && right.is_null()) == (operator == Binary::Eq)));
        }
        if operands.iter().any(|operand| operand.summary().has_unknown) {
            return self.unknown_from(operands, at);
        }
        self.budget.spend_on(left, at)?;
        self.budget.spend_on(right, at)?;
        if compares {
            return Ok(Value::Bool(left.equals(right) == (operator == Binary::Eq)));
        }
        calculate(left, operator, right).map_err(|cause| at.error_in(format!("operator {operator}"), cause))
    }

    /// Evaluates `&&` or `||`. An operand that equals `deciding` is the result, and then the other need not have a
    /// value.
    fn and_or(&mut self, operands: [&Expression; 2], deciding: bool, scope: &Scope) -> Result<Value> {
        let mut unknowns = Vec::new();
        let mut failure = None;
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
        if let Some(unknown) = Value::unknown_among(&unknowns) {
            return Ok(unknown);
        }
        match failure {
            Some(error) => Err(error),
            None => Ok(Value::Bool(!deciding)),
        }
    }
}

fn calculate(left: &Value, operator: Binary, right: &Value) -> Result<Value, Cause> {
    let left = left.number()?;
    let right = right.number()?;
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

/// `value` as true, false or an unknown value.
pub(super) fn as_condition(value: &Value, at: &Location) -> Result<Value> {
    if let Some(unknown) = value.if_unknown() {
        return Ok(unknown);
    }
    value.boolean().map(Value::Bool).map_err(|cause| at.error_in("a condition", cause))
}
