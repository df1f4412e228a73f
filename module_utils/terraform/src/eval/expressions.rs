//! Operators, conditionals, `for` and templates.

use std::collections::BTreeMap;

use hcl_edit::expr::{BinaryOperator as Binary, UnaryOperator as Unary};
use num_traits::Zero;

use super::evaluator::Evaluator;
use super::limits::{BYTES_PER_STEP, within_limits};
use super::scope::Scope;
use crate::error::{Class, Place, Result};
use crate::number::Number;
use crate::syntax::{Comprehension, Expression, Loop, Node, TemplatePart};
use crate::types::ValueType;
use crate::value::{Entries, LONGEST_TEXT, Value};

/// The value, unless it is unknown: then so is the result of the function that asked.
macro_rules! return_if_unknown {
    ($value:expr) => {
        match $value {
            Value::Unknown(unknown) => return Ok(unknown.derived()),
            value => value,
        }
    };
}

impl Evaluator<'_> {
    pub(super) fn evaluate(&mut self, expression: &Expression, scope: &Scope) -> Result<Value> {
        within_limits(self.nested(&expression.at, |this| this.node(expression, scope))?, &expression.at)
    }

    /// Like [`Self::evaluate`], for a value whose outermost level cannot be done without.
    pub(super) fn evaluate_known(&mut self, expression: &Expression, scope: &Scope) -> Result<Value> {
        let value = self.evaluate(expression, scope)?;
        match self.unknown_if_block(value, &expression.at) {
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
                    let key = return_if_unknown!(self.evaluate(key, scope)?);
                    entries.insert(self.key(&key, at)?, self.evaluate(member, scope)?);
                }
                Ok(Value::object(entries))
            }
            Node::Template(parts) => match parts.as_slice() {
                // A template of one interpolation gives its value as it is, and not as a string.
                [TemplatePart::Value(only)] => self.evaluate(only, scope),
                _ => {
                    let mut text = String::new();
                    return_if_unknown!(self.render(parts, scope, at, &mut text)?);
                    Ok(text.into())
                }
            },
            Node::Name(name) => self.reference(name, &[], scope, at),
            Node::Traversal(root, accessors) => match &*root.node {
                Node::Name(name) => self.reference(name, accessors, scope, at),
                _ => self.evaluate(root, scope).and_then(|value| self.traverse(value, accessors, scope, at)),
            },
            Node::Call { name, arguments, expands_last } => self.call(name, arguments, *expands_last, scope, at),
            Node::Unary(operator, operand) => {
                let operand = return_if_unknown!(self.evaluate(operand, scope)?);
                let result = match operator {
                    Unary::Not => operand.boolean().map(|truth| Value::Bool(!truth)),
                    Unary::Neg => operate(&0.into(), Binary::Minus, &operand),
                };
                result.map_err(|cause| at.error(cause))
            }
            Node::Binary(left, operator @ (Binary::And | Binary::Or), right) => {
                self.and_or([left, right], *operator == Binary::Or, scope)
            }
            Node::Binary(left, operator, right) => {
                let operands = [self.evaluate(left, scope)?, self.evaluate(right, scope)?];
                let [left, right] = &operands;
                // Whether a collection is null is known even if its members are not.
                if matches!(operator, Binary::Eq | Binary::NotEq) && (left.is_null() || right.is_null()) {
                    let (left, right) = (return_if_unknown!(left), return_if_unknown!(right));
                    return Ok(Value::Bool((left.is_null() && right.is_null()) == (*operator == Binary::Eq)));
                }
                if let Some(unknown) = operands.iter().find_map(Value::first_unknown) {
                    return Ok(unknown.derived());
                }
                operands.iter().try_for_each(|operand| self.spend_steps_on(operand, at))?;
                operate(left, *operator, right).map_err(|cause| at.error(format!("operator {operator}: {cause}")))
            }
            Node::Conditional(condition, then, otherwise) => self.conditional(condition, then, otherwise, scope),
            Node::For(comprehension) => self.comprehension(comprehension, scope, at),
        }
    }

    fn key(&mut self, key: &Value, at: &Place) -> Result<String> {
        self.spend_steps_on(key, at)?;
        Ok(key.text().map_err(|cause| at.error(format!("a key: {cause}")))?.to_string())
    }

    /// True, false or unknown.
    pub(super) fn condition(&mut self, expression: &Expression, scope: &Scope) -> Result<Value> {
        let truth = return_if_unknown!(self.evaluate(expression, scope)?).boolean();
        truth.map(Value::Bool).map_err(|cause| expression.at.error(format!("a condition: {cause}")))
    }

    /// An operand that equals `deciding` is the result, and then the other need not have a value.
    fn and_or(&mut self, operands: [&Expression; 2], deciding: bool, scope: &Scope) -> Result<Value> {
        let mut result = Ok(Value::Bool(!deciding));
        for operand in operands {
            match self.condition(operand, scope) {
                Ok(Value::Bool(truth)) if truth == deciding => return Ok(Value::Bool(deciding)),
                Err(error) if error.class >= Class::Invalid => return Err(error),
                Ok(Value::Bool(_)) => {}
                other => result = result.and(other),
            }
        }
        result
    }

    fn conditional(
        &mut self,
        condition: &Expression,
        then: &Expression,
        otherwise: &Expression,
        scope: &Scope,
    ) -> Result<Value> {
        let holds = matches!(return_if_unknown!(self.condition(condition, scope)?), Value::Bool(true));
        let (taken, other) = if holds { (then, otherwise) } else { (otherwise, then) };
        let value = self.evaluate(taken, scope)?;
        // The other branch has a say in the result's type.
        let other = match self.track_sensitivity(|this| this.evaluate(other, scope)) {
            Ok((Value::Null, _)) => return Ok(value),
            Ok((other, _)) => other,
            Err(error) if error.class >= Class::Invalid => return Err(error),
            // Such a template is a string, whatever it would have said.
            Err(_) if matches!(&*other.node, Node::Template(parts) if parts.len() > 1) => "".into(),
            Err(_) => return Ok(value),
        };
        self.spend_steps_on(&value, &taken.at)?;
        self.spend_steps_on(&other, &taken.at)?;
        match ValueType::common([&value, &other]) {
            Some(common) => common.conform(&value).map_err(|cause| taken.at.error(cause)),
            // A null has no type here, so collections that Terraform reconciles may seem to differ.
            None if value.summary().depth > 0 && other.summary().depth > 0 => Ok(value),
            None => Err(taken.at.error("the two results of the conditional have different types")),
        }
    }

    fn collection(&mut self, over: &Loop, scope: &Scope) -> Result<Value> {
        let collection = self.evaluate(&over.collection, scope)?;
        Ok(self.unknown_if_block(collection, &over.collection.at))
    }

    fn iterations(&mut self, over: &Loop, collection: &Value, scope: &Scope) -> Result<Vec<Scope>> {
        let at = &over.collection.at;
        let pairs = collection.pairs().map_err(|cause| at.error(format!("for: {cause}")))?;
        self.spend_steps(pairs.iter().map(|(key, _)| key.summary().size / BYTES_PER_STEP).sum(), at)?;
        let bind = |(key, value)| {
            let inner = scope.with(&over.value_name, value, false);
            match &over.key_name {
                Some(name) => inner.with(name, key, false),
                None => inner,
            }
        };
        Ok(pairs.into_iter().map(bind).collect())
    }

    fn comprehension(&mut self, written: &Comprehension, scope: &Scope, at: &Place) -> Result<Value> {
        let collection = return_if_unknown!(self.collection(&written.over, scope)?);
        let (mut items, mut groups) = (Vec::new(), BTreeMap::<String, Vec<Value>>::new());
        for scope in self.iterations(&written.over, &collection, scope)? {
            if let Some(condition) = &written.condition
                && matches!(return_if_unknown!(self.condition(condition, &scope)?), Value::Bool(false))
            {
                continue;
            }
            let group = match &written.key {
                Some(key) => {
                    let key = return_if_unknown!(self.evaluate(key, &scope)?);
                    groups.entry(self.key(&key, at)?).or_default()
                }
                None => &mut items,
            };
            if written.key.is_some() && !written.groups && !group.is_empty() {
                return Err(at.error("for: two elements have the same key; put ... after the value to group them"));
            }
            group.push(self.evaluate(&written.value, &scope)?);
        }
        let member = |mut group: Vec<Value>| if written.groups { Value::tuple(group) } else { group.swap_remove(0) };
        Ok(match written.key {
            Some(_) => Value::object(groups.into_iter().map(|(key, group)| (key, member(group)))),
            None => Value::tuple(items),
        })
    }

    /// Appends to `text`. The result is null, or unknown if a part is.
    fn render(&mut self, parts: &[TemplatePart], scope: &Scope, at: &Place, text: &mut String) -> Result<Value> {
        for part in parts {
            let before = text.len();
            match part {
                TemplatePart::Text(literal) => text.push_str(literal),
                TemplatePart::Value(inner) => {
                    let value = return_if_unknown!(self.evaluate(inner, scope)?);
                    self.spend_steps_on(&value, at)?;
                    text.push_str(&value.text().map_err(|cause| inner.at.error(format!("in a template: {cause}")))?);
                }
                TemplatePart::If(condition, then, otherwise) => {
                    let holds = matches!(return_if_unknown!(self.condition(condition, scope)?), Value::Bool(true));
                    return_if_unknown!(self.render(if holds { then } else { otherwise }, scope, at, text)?);
                }
                TemplatePart::For(over, body) => {
                    let collection = return_if_unknown!(self.collection(over, scope)?);
                    for scope in self.iterations(over, &collection, scope)? {
                        return_if_unknown!(self.render(body, &scope, at, text)?);
                    }
                }
            }
            self.spend_steps((text.len() - before) / BYTES_PER_STEP, at)?;
            if text.len() > LONGEST_TEXT {
                return Err(at.error_of_class(Class::Fatal, "the template's result is too long"));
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
        // As in OpenTofu, where `5 % 0` is 5.
        Binary::Mod if right.is_zero() => left.clone(),
        _ => left % right,
    };
    Number::rounded(exact).map(Value::Number)
}
