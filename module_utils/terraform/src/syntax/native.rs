//! HCL's native syntax: builds our tree from hcl-edit's.

use hcl_edit::expr::{Expression as Hcl, ObjectKey, TraversalOperator};
use hcl_edit::structure::{self, Structure};
use hcl_edit::{Span, parser};

use super::lines::LineIndex;
use super::parse::parse;
use super::prepare::Syntax;
use super::template::{self, TemplateForm};
use super::tree::{Accessor, Block, Body, Expression, ForExpression, ForIntro, Node};
use crate::error::{Location, Result};
use crate::types::ValueType;
use crate::value::Value;

pub(super) fn body(text: &str, start: &Location) -> Result<Body> {
    let (parsed, text) = parse(text, start, Syntax::Code, parser::parse_body)?;
    LineIndex::new(&text, start).body(&parsed)
}

pub(crate) fn expression(text: &str, start: &Location) -> Result<Expression> {
    let (parsed, text) = parse(text.trim(), start, Syntax::Code, parser::parse_expr)?;
    LineIndex::new(&text, start).expression(&parsed, start)
}

/// A template that is not in quotes: a file, or a string of the JSON syntax.
pub(crate) fn bare_template(text: &str, start: &Location) -> Result<Expression> {
    let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
    Ok(Expression::new(start, unquoted_template(text, start, TemplateForm::Lines)?))
}

fn unquoted_template(text: &str, start: &Location, form: TemplateForm) -> Result<Node> {
    let (parsed, text) = parse(text, start, Syntax::Template, parser::parse_template)?;
    template::to_node(&LineIndex::new(&text, start), &parsed, start, form)
}

/// Parses a heredoc. `written` runs from the `<<` to the closing marker.
fn heredoc(written: &str, at: &Location) -> Result<Node> {
    let (opening, rest) = written.split_once('\n').unwrap_or_default();
    // The last line is the closing marker.
    let content = rest.trim_end_matches(|character| character != '\n');
    let form = if opening.starts_with("<<-") { TemplateForm::Indented } else { TemplateForm::Lines };
    unquoted_template(content, &Location { line: at.line + 1, ..at.clone() }, form)
}

impl LineIndex<'_> {
    fn location_of(&self, node: &impl Span, parent: &Location) -> Location {
        node.span().map_or_else(|| parent.clone(), |span| self.location(span.start))
    }

    fn body(&self, parsed: &structure::Body) -> Result<Body> {
        let mut body = Body::default();
        for structure in parsed {
            let at = self.location_of(structure, self.start);
            match structure {
                Structure::Attribute(attribute) => {
                    body.attributes.push((attribute.key.as_str().into(), self.expression(&attribute.value, &at)?));
                }
                Structure::Block(block) => body.blocks.push(Block {
                    at,
                    name: block.ident.as_str().into(),
                    labels: block.labels.iter().map(|label| label.as_str().into()).collect(),
                    body: self.body(&block.body)?.into(),
                }),
            }
        }
        Ok(body)
    }

    pub(super) fn expression(&self, parsed: &Hcl, parent: &Location) -> Result<Expression> {
        let at = self.location_of(parsed, parent);
        let convert = |inner: &Hcl| self.expression(inner, &at);
        let written = parsed.span().and_then(|span| self.text.get(span)).unwrap_or_default();
        let node = match parsed {
            Hcl::Null(_) => Node::Literal(Value::null(ValueType::Any)),
            Hcl::Bool(truth) => Node::Literal(Value::Bool(*truth.value())),
            // The parser was given a string in the place of each heredoc.
            Hcl::String(_) if written.starts_with("<<") => heredoc(written, &at)?,
            Hcl::HeredocTemplate(_) => heredoc(written, &at)?,
            Hcl::String(text) => Node::Literal(text.as_str().into()),
            Hcl::Number(number) => {
                // The parser's own value has been through a 64-bit float.
                let written = number.as_repr().map_or_else(|| number.value().to_string(), |text| text.replace(' ', ""));
                Node::number(&written, &at)?
            }
            Hcl::Array(items) => Node::Tuple(items.iter().map(convert).collect::<Result<_>>()?),
            Hcl::Object(entries) => {
                let key = |key: &ObjectKey| match key {
                    ObjectKey::Ident(name) => Ok(Expression::new(&at, Node::Literal(name.as_str().into()))),
                    // A bare `null` as a key is the string "null".
                    ObjectKey::Expression(Hcl::Null(_)) => Ok(Expression::new(&at, Node::Literal("null".into()))),
                    ObjectKey::Expression(computed) => convert(computed),
                };
                Node::Object(
                    entries
                        .iter()
                        .map(|(name, item)| Ok((key(name)?, convert(item.expr())?)))
                        .collect::<Result<_>>()?,
                )
            }
            Hcl::StringTemplate(quoted) => template::to_node(self, quoted, &at, TemplateForm::Quoted)?,
            Hcl::Parenthesis(inner) => return convert(inner.inner()),
            Hcl::Variable(name) => Node::Name(name.as_str().into()),
            Hcl::Conditional(conditional) => Node::Conditional(
                convert(&conditional.cond_expr)?,
                convert(&conditional.true_expr)?,
                convert(&conditional.false_expr)?,
            ),
            Hcl::FuncCall(call) => {
                let names: Vec<_> =
                    call.name.namespace.iter().chain([&call.name.name]).map(|name| name.as_str()).collect();
                let arguments = call.args.iter().map(convert).collect::<Result<_>>()?;
                Node::Call { name: names.join("::"), arguments, expands_last: call.args.expand_final() }
            }
            Hcl::Traversal(traversal) => {
                let accessors = traversal.operators.iter().map(|operator| {
                    Ok(match operator.value() {
                        TraversalOperator::AttrSplat(_) => Accessor::LegacySplat,
                        TraversalOperator::FullSplat(_) => Accessor::Splat,
                        TraversalOperator::GetAttr(name) => Accessor::Attribute(name.as_str().into()),
                        TraversalOperator::Index(key) => Accessor::Index(convert(key)?),
                        TraversalOperator::LegacyIndex(index) => Accessor::LegacyIndex(*index.value() as usize),
                    })
                });
                Node::Traversal(convert(&traversal.expr)?, accessors.collect::<Result<_>>()?)
            }
            Hcl::UnaryOp(unary) => Node::Unary(*unary.operator.value(), convert(&unary.expr)?),
            Hcl::BinaryOp(binary) => {
                Node::Binary(convert(&binary.lhs_expr)?, *binary.operator.value(), convert(&binary.rhs_expr)?)
            }
            Hcl::ForExpr(parsed) => Node::For(ForExpression {
                intro: ForIntro {
                    key_name: parsed.intro.key_var.as_ref().map(|name| name.as_str().into()),
                    value_name: parsed.intro.value_var.as_str().into(),
                    collection: convert(&parsed.intro.collection_expr)?,
                },
                key: parsed.key_expr.as_ref().map(convert).transpose()?,
                value: convert(&parsed.value_expr)?,
                groups: parsed.grouping,
                condition: parsed.cond.as_ref().map(|condition| convert(&condition.expr)).transpose()?,
            }),
        };
        Ok(Expression::new(&at, node))
    }
}
