//! Terraform's JSON syntax. Raw values keep each member's line, and every digit of a number.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::lines::LineIndex;
use super::native;
use super::tree::{Block, Body, Expression, Node};
use crate::error::{Error, Place, Result};
use crate::value::Value;

/// A member with this name is a comment.
const COMMENT: &str = "//";

pub(super) fn body(text: &str, start: &Place) -> Result<Body> {
    // In a file of variables, a string is only a string.
    let has_templates = start.file.ends_with(".tf.json") || start.file.ends_with(".tofu.json");
    as_body(&parse(text, start, has_templates)?)
}

pub(crate) fn parse(text: &str, start: &Place, has_templates: bool) -> Result<Expression> {
    // Unlike raw values, this pass limits the depth.
    serde_json::from_str::<serde_json::Value>(text).map_err(|error| syntax_error(start, &error))?;
    let raw = serde_json::from_str(text).map_err(|error| syntax_error(start, &error))?;
    to_expression(&LineIndex::new(text, start), raw, has_templates)
}

fn syntax_error(start: &Place, error: &serde_json::Error) -> Error {
    Place { line: start.line + error.line().saturating_sub(1), ..start.clone() }.error(format!("invalid JSON: {error}"))
}

fn to_expression(lines: &LineIndex, raw: &RawValue, has_templates: bool) -> Result<Expression> {
    // A raw value is a slice of the text, so its address gives its offset.
    let offset = |raw: &RawValue| raw.get().as_ptr().addr() - lines.text.as_ptr().addr();
    let (written, at) = (raw.get(), lines.place(offset(raw)));
    let invalid = |error| syntax_error(&at, &error);
    let string = |text: &str, at: &Place| {
        if has_templates && (text.contains("${") || text.contains("%{")) {
            return native::bare_template(text, at);
        }
        Ok(Expression::new(at, Node::Literal(text.into())))
    };
    let node = match written.as_bytes().first() {
        Some(b'"') => return string(&serde_json::from_str::<String>(written).map_err(invalid)?, &at),
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(written).map_err(invalid)?;
            Node::Tuple(items.into_iter().map(|item| to_expression(lines, item, has_templates)).collect::<Result<_>>()?)
        }
        Some(b'{') => {
            let entries: BTreeMap<String, &RawValue> = serde_json::from_str(written).map_err(invalid)?;
            let mut entries = Vec::from_iter(entries);
            // Back into written order, which decides the order of the resources.
            entries.sort_by_key(|(_, member)| offset(member));
            let entry = |(key, member): (String, &RawValue)| {
                Ok((string(&key, &at)?, to_expression(lines, member, has_templates && key != COMMENT)?))
            };
            Node::Object(entries.into_iter().map(entry).collect::<Result<_>>()?)
        }
        Some(b'n') => Node::Literal(Value::Null),
        Some(b't' | b'f') => Node::Literal(Value::Bool(written == "true")),
        _ => Node::number(written, &at)?,
    };
    Ok(Expression::new(&at, node))
}

fn as_body(expression: &Expression) -> Result<Body> {
    let Node::Object(entries) = &*expression.node else { return Err(expression.at.error("expected a JSON object")) };
    let mut body = Body { is_json: true, ..Body::default() };
    for (key, member) in entries {
        match key.literal_text() {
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
    if matches!(&*expression.node, Node::Literal(Value::Null)) {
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
