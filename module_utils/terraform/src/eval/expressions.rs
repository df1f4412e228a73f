//! Operators, conditionals, `for` and templates.

use std::collections::BTreeMap;

use hcl_edit::expr::{BinaryOperator as Binary, UnaryOperator as Unary};
use num_traits::Zero;

use super::evaluator::Evaluator;
use super::limits::{BYTES_PER_STEP, bounded};
use super::scope::Scope;
use crate::error::{Class, Place, Result};
use crate::number::Number;
use crate::syntax::{Comprehension, Expression, Loop, Node, Part};
use crate::types::Type;
use crate::value::{Entries, LONGEST_TEXT, Value};

/// The value, unless it is unknown: then so is the result of the function that asked.
macro_rules! known {
    ($value:expr) => {
        match $value {
            Value::Unknown(unknown) => return Ok(unknown.derived()),
            value => value,
        }
    };
}

impl Evaluator<'_> {
    pub(super) fn evaluate(&mut self, expression: &Expression, scope: &Scope) -> Result<Value> {
        bounded(self.deeper(&expression.at, |this| this.node(expression, scope))?, &expression.at)
    }

    /// Like [`Self::evaluate`], for a value whose outermost level cannot be done without.
    pub(super) fn evaluate_known(&mut self, expression: &Expression, scope: &Scope) -> Result<Value> {
        let value = self.evaluate(expression, scope)?;
        match self.enumerable(value, &expression.at) {
            Value::Unknown(unknown) => Err(unknown.error()),
            value => Ok(value),
        }
    }

    fn node(&mut self, expression: &Expression, scope: &Scope) -> Result<Value> {
        let at = &expression.at;
        match &*expression.node {
            Node::Literal(value) => Ok(value.clone()),
            Node::Tuple(items) => {
                Ok(Value::tuple(items.iter().map(|item| self.evaluate(item, scope)).collect::<Result<Vec<_>>>()?))
            }
            Node::Object(members) => {
                let mut entries = Entries::new();
                for (key, member) in members {
                    let key = known!(self.evaluate(key, scope)?);
                    entries.insert(self.key(&key, at)?, self.evaluate(member, scope)?);
                }
                Ok(Value::object(entries))
            }
            Node::Template(parts) => match parts.as_slice() {
                [Part::Value(only)] => self.evaluate(only, scope),
                _ => {
                    let mut text = String::new();
                    known!(self.render(parts, scope, at, &mut text)?);
                    Ok(text.into())
                }
            },
            Node::Name(name) => self.reference(name, &[], scope, at),
            Node::Traversal(root, steps) => match &*root.node {
                Node::Name(name) => self.reference(name, steps, scope, at),
                _ => self.evaluate(root, scope).and_then(|value| self.traverse(value, steps, scope, at)),
            },
            Node::Call { name, arguments, expands_last } => self.call(name, arguments, *expands_last, scope, at),
            Node::Unary(operator, operand) => {
                let operand = known!(self.evaluate(operand, scope)?);
                let result = match operator {
                    Unary::Not => operand.truth().map(|truth| Value::Bool(!truth)),
                    Unary::Neg => operate(&0.into(), Binary::Minus, &operand),
                };
                result.map_err(|cause| at.error(cause))
            }
            Node::Binary(left, operator @ (Binary::And | Binary::Or), right) => {
                self.logic([left, right], *operator == Binary::Or, scope)
            }
            Node::Binary(left, operator, right) => {
                let operands = [self.evaluate(left, scope)?, self.evaluate(right, scope)?];
                let [left, right] = &operands;
                if matches!(operator, Binary::Eq | Binary::NotEq) && (left.is_null() || right.is_null()) {
                    let (left, right) = (known!(left), known!(right));
                    return Ok(Value::Bool((left.is_null() && right.is_null()) == (*operator == Binary::Eq)));
                }
                if let Some(unknown) = operands.iter().find_map(Value::first_unknown) {
                    return Ok(unknown.derived());
                }
                operands.iter().try_for_each(|operand| self.spend_on(operand, at))?;
                operate(left, *operator, right).map_err(|cause| at.error(format!("operator {operator}: {cause}")))
            }
            Node::Conditional(condition, then, otherwise) => self.conditional(condition, then, otherwise, scope),
            Node::For(comprehension) => self.comprehension(comprehension, scope, at),
        }
    }

    fn key(&mut self, key: &Value, at: &Place) -> Result<String> {
        self.spend_on(key, at)?;
        Ok(key.text().map_err(|cause| at.error(format!("a key: {cause}")))?.to_string())
    }

    /// True, false or unknown.
    pub(super) fn condition(&mut self, expression: &Expression, scope: &Scope) -> Result<Value> {
        let truth = known!(self.evaluate(expression, scope)?).truth();
        truth.map(Value::Bool).map_err(|cause| expression.at.error(format!("a condition: {cause}")))
    }

    /// An operand that settles the result excuses the other from having a value.
    fn logic(&mut self, operands: [&Expression; 2], settling: bool, scope: &Scope) -> Result<Value> {
        let mut outcome = Ok(Value::Bool(!settling));
        for operand in operands {
            match self.condition(operand, scope) {
                Ok(Value::Bool(truth)) if truth == settling => return Ok(Value::Bool(settling)),
                Err(error) if error.class >= Class::Invalid => return Err(error),
                Ok(Value::Bool(_)) => {}
                other => outcome = outcome.and(other),
            }
        }
        outcome
    }

    fn conditional(
        &mut self,
        condition: &Expression,
        then: &Expression,
        otherwise: &Expression,
        scope: &Scope,
    ) -> Result<Value> {
        let holds = matches!(known!(self.condition(condition, scope)?), Value::Bool(true));
        let (taken, other) = if holds { (then, otherwise) } else { (otherwise, then) };
        let value = self.evaluate(taken, scope)?;
        // The other branch has a say in the result's type.
        let other = match self.apart(|this| this.evaluate(other, scope)) {
            Ok((Value::Null, _)) => return Ok(value),
            Ok((other, _)) => other,
            Err(error) if error.class >= Class::Invalid => return Err(error),
            Err(_) if matches!(&*other.node, Node::Template(parts) if parts.len() > 1) => "".into(),
            Err(_) => return Ok(value),
        };
        self.spend_on(&value, &taken.at)?;
        self.spend_on(&other, &taken.at)?;
        match Type::common([&value, &other]) {
            Some(common) => common.conform(&value).map_err(|cause| taken.at.error(cause)),
            // A null has no type here, so collections that Terraform reconciles may seem to differ.
            None if value.summary().depth > 0 && other.summary().depth > 0 => Ok(value),
            None => Err(taken.at.error("the two results of the conditional have different types")),
        }
    }

    fn collection(&mut self, over: &Loop, scope: &Scope) -> Result<Value> {
        let collection = self.evaluate(&over.collection, scope)?;
        Ok(self.enumerable(collection, &over.collection.at))
    }

    fn iterations(&mut self, over: &Loop, collection: &Value, scope: &Scope) -> Result<Vec<Scope>> {
        let at = &over.collection.at;
        let pairs = collection.pairs().map_err(|cause| at.error(format!("for: {cause}")))?;
        self.spend(pairs.iter().map(|(key, _)| key.summary().weight / BYTES_PER_STEP).sum(), at)?;
        let bind = |(key, value)| {
            let inner = scope.with(&over.value_name, value, false);
            over.key_name.as_ref().map_or_else(|| inner.clone(), |name| inner.with(name, key, false))
        };
        Ok(pairs.into_iter().map(bind).collect())
    }

    fn comprehension(&mut self, it: &Comprehension, scope: &Scope, at: &Place) -> Result<Value> {
        let collection = known!(self.collection(&it.over, scope)?);
        let (mut items, mut groups) = (Vec::new(), BTreeMap::<String, Vec<Value>>::new());
        for scope in self.iterations(&it.over, &collection, scope)? {
            if let Some(condition) = &it.condition
                && matches!(known!(self.condition(condition, &scope)?), Value::Bool(false))
            {
                continue;
            }
            let group = match &it.key {
                Some(key) => {
                    let key = known!(self.evaluate(key, &scope)?);
                    groups.entry(self.key(&key, at)?).or_default()
                }
                None => &mut items,
            };
            if it.key.is_some() && !it.groups && !group.is_empty() {
                return Err(at.error("for: two elements have the same key; put ... after the value to group them"));
            }
            group.push(self.evaluate(&it.value, &scope)?);
        }
        let member = |mut group: Vec<Value>| if it.groups { Value::tuple(group) } else { group.swap_remove(0) };
        Ok(match it.key {
            Some(_) => Value::object(groups.into_iter().map(|(key, group)| (key, member(group)))),
            None => Value::tuple(items),
        })
    }

    /// Appends to `text`. The result is null, or unknown if a part is.
    fn render(&mut self, parts: &[Part], scope: &Scope, at: &Place, text: &mut String) -> Result<Value> {
        for part in parts {
            let before = text.len();
            match part {
                Part::Text(literal) => text.push_str(literal),
                Part::Value(inner) => {
                    let value = known!(self.evaluate(inner, scope)?);
                    self.spend_on(&value, at)?;
                    text.push_str(&value.text().map_err(|cause| inner.at.error(format!("in a template: {cause}")))?);
                }
                Part::If(condition, then, otherwise) => {
                    let holds = matches!(known!(self.condition(condition, scope)?), Value::Bool(true));
                    known!(self.render(if holds { then } else { otherwise }, scope, at, text)?);
                }
                Part::For(over, body) => {
                    let collection = known!(self.collection(over, scope)?);
                    for scope in self.iterations(over, &collection, scope)? {
                        known!(self.render(body, &scope, at, text)?);
                    }
                }
            }
            self.spend((text.len() - before) / BYTES_PER_STEP, at)?;
            if text.len() > LONGEST_TEXT {
                return Err(at.fault(Class::Endless, "the template's result is too long"));
            }
        }
        Ok(Value::Null)
    }
}

fn operate(left: &Value, operator: Binary, right: &Value) -> Result<Value, String> {
    if matches!(operator, Binary::Eq | Binary::NotEq) {
        return Ok(Value::Bool(left.equals(right) == (operator == Binary::Eq)));
    }
    let (left, right) = (left.number()?, right.number()?);
    let (left, right) = (left.exact(), right.exact());
    let exact = match operator {
        Binary::Less => return Ok((left < right).into()),
        Binary::LessEq => return Ok((left <= right).into()),
        Binary::Greater => return Ok((left > right).into()),
        Binary::GreaterEq => return Ok((left >= right).into()),
        Binary::Plus => left + right,
        Binary::Minus => left - right,
        Binary::Mul => left * right,
        Binary::Div if right.is_zero() => return Err("division by zero".into()),
        Binary::Div => left / right,
        _ if right.is_zero() => left.clone(),
        _ => left % right,
    };
    Number::rounded(exact).map(Value::Number)
}
