//! `issensitive` and `ephemeralasnull`, which ask for a mark on one value.
//!
//! The evaluator knows only whether a computation read something marked. So these follow the expression back to its
//! variables, and refuse where that leaves a doubt.

use super::calls::SHALLOW;
use super::evaluator::Evaluator;
use super::scope::Scope;
use crate::error::{Class, Error, Result};
use crate::syntax::{Accessor, Block, Expression, Node, TemplatePart};
use crate::types::ValueType;
use crate::value::Value;

/// Each is the name of the setting by which a variable has that mark.
const SENSITIVE: &str = "sensitive";
const EPHEMERAL: &str = "ephemeral";

impl Evaluator<'_> {
    pub(super) fn is_marked_sensitive(&mut self, expression: &Expression, scope: &Scope) -> Result<Value> {
        if let Some(unknown) = self.track_sensitivity(|this| this.evaluate(expression, scope))?.0.if_unknown() {
            return Ok(unknown);
        }
        // A marked member does not mark its collection.
        if matches!(&*self.definition(expression, scope).0.node, Node::Tuple(_) | Node::Object(_)) {
            return Ok(false.into());
        }
        Ok(self.has_mark(SENSITIVE, expression, scope)?.ok_or_else(|| doubt("issensitive", expression))?.into())
    }

    /// `value` is that of `expression`.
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
                let written = |name: &String| members.iter().rfind(|(key, _)| key.literal_text() == Some(name));
                mapping.entries.keys().map(|name| Some(&written(name)?.1)).collect()
            }
            _ => None,
        };
        let parts = parts.ok_or_else(|| doubt("ephemeralasnull", expression))?;
        let members = value.members().zip(parts).map(|(member, part)| self.without_ephemeral(member, part, &scope));
        Ok(value.with_members(members.collect::<Result<_>>()?))
    }

    /// True if the value as a whole has `mark`, false if no part of it has, and else none.
    fn has_mark(&mut self, mark: &str, expression: &Expression, scope: &Scope) -> Result<Option<bool>> {
        if !self.track_sensitivity(|this| this.evaluate(expression, scope))?.1 {
            return Ok(Some(false));
        }
        let (defined, scope) = self.definition(expression, scope);
        if let Some((module, variable)) = self.declaration("var", &defined, &scope) {
            let has_mark = self.flag(&variable, mark)? == Some(true);
            // That of a child module may have been given a marked value.
            return Ok((has_mark || module == 0).then_some(has_mark));
        }
        let (operands, passes_marks_on): (Vec<_>, _) = match &*defined.node {
            Node::Call { name, .. } if name == mark => return Ok(Some(true)),
            Node::Call { name, arguments, .. } => (
                arguments.iter().collect(),
                !SHALLOW.contains(&name.as_str()) && !matches!(name.as_str(), "try" | "can"),
            ),
            Node::Unary(_, operand) => (vec![operand], true),
            Node::Binary(left, _, right) => (vec![left, right], true),
            Node::Tuple(items) => (items.iter().collect(), false),
            Node::Template(parts)
                if !parts.iter().any(|it| matches!(it, TemplatePart::If(..) | TemplatePart::For(..))) =>
            {
                (
                    parts
                        .iter()
                        .filter_map(|it| if let TemplatePart::Value(it) = it { Some(it) } else { None })
                        .collect(),
                    true,
                )
            }
            _ => return Ok(None),
        };
        let marks = operands.into_iter().map(|it| self.nested(&it.at, |this| this.has_mark(mark, it, &scope)));
        let marks = marks.collect::<Result<Vec<_>>>()?;
        if passes_marks_on && marks.contains(&Some(true)) {
            return Ok(Some(true));
        }
        Ok(marks.iter().all(|it| *it == Some(false)).then_some(false))
    }

    /// Follows plain references to local values, and to the unmarked variables of child modules.
    fn definition(&self, expression: &Expression, scope: &Scope) -> (Expression, Scope) {
        let (mut expression, mut scope) = (expression.clone(), scope.clone());
        while matches!(&*expression.node, Node::Traversal(_, accessors) if accessors.len() == 1) {
            let local = self.declaration("local", &expression, &scope);
            let local =
                local.and_then(|(module, block)| Some((block.body.attribute("value")?.clone(), Scope::of(module))));
            let argument = self.declaration("var", &expression, &scope).and_then(|(module, block)| {
                let caller = self.modules[module].caller.as_ref()?;
                let is_marked = [SENSITIVE, EPHEMERAL].iter().any(|mark| block.body.attribute(mark).is_some());
                Some((
                    caller.block.body.attribute(&block.labels[0]).filter(|_| !is_marked)?.clone(),
                    caller.scope.clone(),
                ))
            });
            let Some(next) = local.or(argument) else { break };
            (expression, scope) = next;
        }
        (expression, scope)
    }

    /// The module and the block of the declaration under `root` that `expression` refers to, or to a part of.
    fn declaration(&self, root: &str, expression: &Expression, scope: &Scope) -> Option<(usize, Block)> {
        let Node::Traversal(first, accessors) = &*expression.node else { return None };
        let (Node::Name(written), Some(Accessor::Attribute(name))) = (&*first.node, accessors.first()) else {
            return None;
        };
        let module = scope.module.filter(|_| written == root && scope.find(root).is_none())?;
        expression.address()?;
        Some((module, self.config(module).get(&format!("{root}.{name}"))?.clone()))
    }
}

fn doubt(function: &str, expression: &Expression) -> Error {
    let cause =
        format!("{function} is not supported for this argument; give it a variable, or an object written from such");
    expression.at.error_of_class(Class::Unavailable, cause)
}
