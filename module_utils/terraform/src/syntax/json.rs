//! Terraform's JSON syntax. Raw values keep each member's line, and every digit of a number.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::lines::LineIndex;
use super::native;
use super::tree::{Block, Body, Expression, Node};
use crate::error::{Error, Location, Result};
use crate::types::ValueType;
use crate::value::Value;

/// A member with this name is a comment.
const COMMENT: &str = "//";

pub(super) fn body(text: &str, start: &Location) -> Result<Body> {
    // In a file of variables, a string is only a string.
    let has_templates = start.file.ends_with(".tf.json") || start.file.ends_with(".tofu.json");
    as_body(&parse(text, start, has_templates)?)
}

/// Parses any JSON value. With `has_templates`, its strings may be templates.
pub(crate) fn parse(text: &str, start: &Location, has_templates: bool) -> Result<Expression> {
    // Parsing into a raw value has no limit on the depth, so this pass comes first to keep `to_expression` on the
    // stack.
    serde_json::from_str::<serde_json::Value>(text).map_err(|error| syntax_error(start, &error))?;
    let raw = serde_json::from_str(text).map_err(|error| syntax_error(start, &error))?;
    to_expression(&LineIndex::new(text, start), raw, has_templates)
}

fn syntax_error(start: &Location, error: &serde_json::Error) -> Error {
    Location { line: start.line + error.line().saturating_sub(1), ..start.clone() }
        .error(format!("invalid JSON: {error}"))
}

fn to_expression(lines: &LineIndex, raw: &RawValue, has_templates: bool) -> Result<Expression> {
    // A raw value is a slice of the text, so its address gives its offset.
    let offset = raw.get().as_ptr().addr() - lines.text.as_ptr().addr();
    let at = lines.location(offset);
    let written = raw.get();
    let invalid = |error| syntax_error(&at, &error);
    let string = |text: &str| {
        let is_template = has_templates && (text.contains("${") || text.contains("%{"));
        let node = if is_template {
            Node::StringOrTemplate(text.into(), native::bare_template(text, &at))
        } else {
            Node::Literal(text.into())
        };
        Expression::new(&at, node)
    };
    let node = match written.as_bytes().first() {
        Some(b'"') => return Ok(string(&serde_json::from_str::<String>(written).map_err(invalid)?)),
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(written).map_err(invalid)?;
            Node::Tuple(items.into_iter().map(|item| to_expression(lines, item, has_templates)).collect::<Result<_>>()?)
        }
        Some(b'{') => {
            let entries = serde_json::Deserializer::from_str(written).deserialize_map(Members).map_err(invalid)?;
            let entry = |(key, member): (String, _)| Ok((string(&key), to_expression(lines, member, has_templates)?));
            Node::Object(entries.into_iter().map(entry).collect::<Result<_>>()?)
        }
        Some(b'n') => Node::Literal(Value::null(ValueType::Any)),
        Some(b't' | b'f') => Node::Literal(Value::Bool(written == "true")),
        _ => Node::number(written, &at)?,
    };
    Ok(Expression::new(&at, node))
}

/// Reads an object's members in written order, and keeps those that repeat a name: each may declare more blocks.
struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(String, &'a RawValue)>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

fn as_body(expression: &Expression) -> Result<Body> {
    let Node::Object(entries) = &*expression.node else { return Err(expression.at.error("expected a JSON object")) };
    let mut body = Body { is_json: true, ..Body::default() };
    for (key, member) in entries {
        match key.literal_string() {
            Some(COMMENT) => {}
            Some(name) => body.attributes.push((name.into(), member.clone())),
            None => return Err(member.at.error("a name cannot be a template")),
        }
    }
    Ok(body)
}

/// Reads `expression` as blocks: a level of objects for each label that is still `missing`, and then bodies.
pub(crate) fn collect_blocks(
    name: &str,
    labels: &[String],
    missing: usize,
    expression: &Expression,
    blocks: &mut Vec<Block>,
) -> Result<()> {
    if matches!(&*expression.node, Node::Literal(Value::Null(_))) {
        return Ok(());
    }
    if let Node::Tuple(items) = &*expression.node {
        return items.iter().try_for_each(|item| collect_blocks(name, labels, missing, item, blocks));
    }
    let body = as_body(expression)?;
    if missing == 0 {
        blocks.push(Block { at: expression.at.clone(), name: name.into(), labels: labels.into(), body: body.into() });
        return Ok(());
    }
    for (label, member) in body.attributes {
        collect_blocks(name, &[labels, &[label]].concat(), missing - 1, &member, blocks)?;
    }
    Ok(())
}
