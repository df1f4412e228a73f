//! `issensitive` and `ephemeralasnull`, which ask for a mark on one value.
//!
//! The evaluator knows only whether a computation read something marked. So these follow the expression back to its
//! variables, and refuse where that leaves a doubt.

use super::calls::SHALLOW;
use super::evaluator::Evaluator;
use super::scope::{ModuleId, Scope};
use crate::error::{Class, Error, Result};
use crate::syntax::{Accessor, Block, Expression, Node, TemplatePart};
use crate::types::ValueType;
use crate::value::Value;

// Each mark goes by the name of the setting that puts it on a variable.
const SENSITIVE: &str = "sensitive";
const EPHEMERAL: &str = "ephemeral";

impl Evaluator<'_> {
    pub(super) fn is_marked_sensitive(&mut self, expression: &Expression, scope: &Scope) -> Result<Value> {
        if let Some(unknown) = self.evaluate_unmarked(expression, scope)?.if_unknown() {
            return Ok(unknown);
        }
        // A marked member does not mark its collection.
        let (defined, _) = self.definition(expression, scope);
        if matches!(&*defined.node, Node::Tuple(_) | Node::Object(_)) {
            return Ok(false.into());
        }
        Ok(self.has_mark(SENSITIVE, expression, scope)?.ok_or_else(|| undecidable("issensitive", expression))?.into())
    }

    /// `value`, which is that of `expression`, with null in the place of each ephemeral part.
    pub(super) fn without_ephemeral(&mut self, value: &Value, expression: &Expression, scope: &Scope) -> Result<Value> {
        match self.has_mark(EPHEMERAL, expression, scope)? {
            Some(true) => return Ok(Value::null(ValueType::of(value))),
            Some(false) => return Ok(value.clone()),
            None => {}
        }
        let (defined, scope) = self.definition(expression, scope);
        let parts: Option<Vec<_>> = match (&*defined.node, value) {
            (Node::Tuple(items), Value::Sequence(_)) if value.member_type().is_none() => Some(items.iter().collect()),
            (Node::Object(members), Value::Mapping(mapping)) => {
                let written = |name: &String| members.iter().rfind(|(key, _)| key.literal_string() == Some(name));
                mapping.entries.keys().map(|name| Some(&written(name)?.1)).collect()
            }
            _ => None,
        };
        let parts = parts.ok_or_else(|| undecidable("ephemeralasnull", expression))?;
        let members = value.members().zip(parts).map(|(member, part)| self.without_ephemeral(member, part, &scope));
        Ok(value.with_members(members.collect::<Result<_>>()?))
    }

    /// True if the value as a whole has `mark`, false if no part of it has, and else none.
    fn has_mark(&mut self, mark: &str, expression: &Expression, scope: &Scope) -> Result<Option<bool>> {
        let (_, has_read_a_mark) = self.track_sensitivity(|this| this.evaluate(expression, scope))?;
        if !has_read_a_mark {
            return Ok(Some(false));
        }
        let (defined, scope) = self.definition(expression, scope);
        if let Some((module, variable)) = self.declaration("var", &defined, &scope) {
            let has_mark = self.flag(&variable, mark)? == Some(true);
            // A child module's variable may have been given a marked value.
            let is_certain = has_mark || module == ModuleId::ROOT;
            return Ok(if is_certain { Some(has_mark) } else { None });
        }
        // An operation either marks its result if any operand is marked, or may pick or keep single members.
        let (operands, passes_marks_on): (Vec<_>, _) = match &*defined.node {
            Node::Call { name, .. } if name == mark => return Ok(Some(true)),
            Node::Call { name, arguments, .. } => {
                let keeps_members_apart = SHALLOW.contains(&name.as_str()) || name == "try" || name == "can";
                (arguments.iter().collect(), !keeps_members_apart)
            }
            Node::Unary(_, operand) => (vec![operand], true),
            Node::Binary(left, _, right) => (vec![left, right], true),
            Node::Tuple(items) => (items.iter().collect(), false),
            Node::Template(parts) => {
                let mut interpolations = Vec::new();
                for part in parts {
                    match part {
                        TemplatePart::Text(_) => {}
                        TemplatePart::Value(interpolation) => interpolations.push(interpolation),
                        TemplatePart::If(..) | TemplatePart::For(..) => return Ok(None),
                    }
                }
                (interpolations, true)
            }
            _ => return Ok(None),
        };
        let marks =
            operands.into_iter().map(|operand| self.nested(&operand.at, |this| this.has_mark(mark, operand, &scope)));
        let marks = marks.collect::<Result<Vec<_>>>()?;
        if passes_marks_on && marks.contains(&Some(true)) {
            return Ok(Some(true));
        }
        let are_all_unmarked = marks.iter().all(|mark| *mark == Some(false));
        Ok(if are_all_unmarked { Some(false) } else { None })
    }

    /// Follows plain references to local values, and to the unmarked variables of child modules.
    fn definition(&self, expression: &Expression, scope: &Scope) -> (Expression, Scope) {
        let mut expression = expression.clone();
        let mut scope = scope.clone();
        while let Some(next) = self.referent(&expression, &scope) {
            (expression, scope) = next;
        }
        (expression, scope)
    }

    /// The expression behind a plain reference to a local value, or to an unmarked variable of a child module.
    fn referent(&self, expression: &Expression, scope: &Scope) -> Option<(Expression, Scope)> {
        if !matches!(&*expression.node, Node::Traversal(_, accessors) if accessors.len() == 1) {
            return None;
        }
        if let Some((module, local)) = self.declaration("local", expression, scope) {
            return Some((local.body.attribute("value")?.clone(), Scope::of(module)));
        }
        let (module, variable) = self.declaration("var", expression, scope)?;
        if [SENSITIVE, EPHEMERAL].iter().any(|mark| variable.body.attribute(mark).is_some()) {
            return None;
        }
        let caller = self.modules[module].caller.as_ref()?;
        Some((caller.block.body.attribute(&variable.labels[0])?.clone(), caller.scope.clone()))
    }

    /// The module and the block of the declaration under `root` that `expression` refers to, or to a part of.
    fn declaration(&self, root: &str, expression: &Expression, scope: &Scope) -> Option<(ModuleId, Block)> {
        let Node::Traversal(first, accessors) = &*expression.node else { return None };
        let (Node::Name(written), Some(Accessor::Attribute(name))) = (&*first.node, accessors.first()) else {
            return None;
        };
        // A loop's variable may hide `root`, and a computed index may bring a mark of its own.
        if written != root || scope.find(root).is_some() || expression.address().is_none() {
            return None;
        }
        let module = scope.module?;
        Some((module, self.modules.config(module).get(&format!("{root}.{name}"))?.clone()))
    }
}

fn undecidable(function: &str, expression: &Expression) -> Error {
    let cause =
        format!("{function} is not supported for this argument; give it a variable, or an object written from such");
    expression.at.error_of_class(Class::Unavailable, cause)
}
