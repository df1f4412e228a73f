//! One tree for both of Terraform's syntaxes, with a file and a line on every node.

pub(crate) mod json;
mod line_breaks;
pub(crate) mod native;
mod template;

use std::rc::Rc;

use hcl_edit::expr::{BinaryOperator, UnaryOperator};

use crate::error::{Place, Result};
use crate::value::Value;

#[derive(Clone, Debug)]
pub(crate) struct Expression {
    pub at: Place,
    pub node: Rc<Node>,
}

#[derive(Debug)]
pub(crate) enum Node {
    Literal(Value),
    Tuple(Vec<Expression>),
    Object(Vec<(Expression, Expression)>),
    Template(Vec<Part>),
    Name(String),
    Traversal(Expression, Vec<Step>),
    Call { name: String, arguments: Vec<Expression>, expands_last: bool },
    Unary(UnaryOperator, Expression),
    Binary(Expression, BinaryOperator, Expression),
    Conditional(Expression, Expression, Expression),
    For(Comprehension),
}

#[derive(Debug)]
pub(crate) enum Step {
    Attribute(String),
    Index(Expression),
    /// `.0`
    LegacyIndex(usize),
    /// `[*]`, which applies all the later steps to each element.
    Splat,
    /// `.*`, which applies only the dotted steps that follow it.
    LegacySplat,
}

#[derive(Debug)]
pub(crate) struct Loop {
    pub key_name: Option<String>,
    pub value_name: String,
    pub collection: Expression,
}

#[derive(Debug)]
pub(crate) struct Comprehension {
    pub over: Loop,
    pub key: Option<Expression>,
    pub value: Expression,
    pub groups: bool,
    pub condition: Option<Expression>,
}

#[derive(Debug)]
pub(crate) enum Part {
    Text(String),
    Value(Expression),
    If(Expression, Vec<Part>, Vec<Part>),
    For(Loop, Vec<Part>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    pub attributes: Vec<(String, Expression)>,
    pub blocks: Vec<Block>,
    /// JSON writes a block as an attribute, so only the reader knows which is which.
    pub is_json: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub at: Place,
    pub name: String,
    pub labels: Vec<String>,
    pub body: Rc<Body>,
}

impl Expression {
    pub fn new(at: &Place, node: Node) -> Self {
        Self { at: at.clone(), node: node.into() }
    }

    pub fn literal_text(&self) -> Option<&str> {
        if let Node::Literal(Value::Text(text)) = &*self.node { Some(text) } else { None }
    }

    /// What a type or a bare reference says. JSON, like early Terraform, puts those in quotes.
    pub fn unquoted(&self) -> Result<Self> {
        self.literal_text().map_or_else(|| Ok(self.clone()), |text| native::expression(text, &self.at))
    }

    /// A reference made of constants, in the one spelling that addresses use.
    pub fn address(&self) -> Option<String> {
        match &*self.node {
            Node::Name(name) => Some(name.clone()),
            Node::Call { name, .. } => Some(format!("{name}()")),
            Node::Traversal(root, steps) => steps.iter().try_fold(root.address()?, |address, step| match step {
                Step::Attribute(name) => Some(format!("{address}.{name}")),
                Step::LegacyIndex(index) => Some(format!("{address}[{index}]")),
                Step::Index(key) => match &*key.node {
                    Node::Literal(key) => Some(address + &subscript(key)),
                    _ => None,
                },
                Step::Splat | Step::LegacySplat => None,
            }),
            _ => None,
        }
    }
}

/// `[0]` or `["key"]`.
pub(crate) fn subscript(key: &Value) -> String {
    match key {
        Value::Text(text) => format!("[{}]", serde_json::Value::from(&**text)),
        _ => format!("[{}]", key.text().unwrap_or_default()),
    }
}

impl Body {
    pub fn parse(file: &str, text: &str) -> Result<Self> {
        let (text, start) = (text.trim_start_matches('\u{FEFF}'), Place { file: file.into(), line: 1 });
        if file.ends_with(".json") { json::body(text, &start) } else { native::body(text, &start) }
    }

    pub fn attribute(&self, name: &str) -> Option<&Expression> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, expression)| expression)
    }

    /// The blocks called `name`, each of which must have this many labels.
    pub fn blocks_named(&self, name: &str, labels: usize) -> Result<Vec<Block>> {
        let mut blocks: Vec<_> = self.blocks.iter().filter(|block| block.name == name).cloned().collect();
        if let Some(wrong) = blocks.iter().find(|block| block.labels.len() != labels) {
            return Err(wrong.at.error(format!("a {name} block takes {labels} labels")));
        }
        if let Some(expression) = self.attribute(name).filter(|_| self.is_json) {
            json::collect_blocks(name, &[], labels, expression, &mut blocks)?;
        }
        Ok(blocks)
    }
}

/// Finds the line of an offset in a text that begins at a known place.
struct Lines<'a> {
    text: &'a str,
    start: &'a Place,
    breaks: Vec<usize>,
}

impl<'a> Lines<'a> {
    fn new(text: &'a str, start: &'a Place) -> Self {
        Self { text, start, breaks: text.match_indices('\n').map(|(offset, _)| offset).collect() }
    }

    fn place(&self, offset: usize) -> Place {
        Place { file: self.start.file.clone(), line: self.start.line + self.breaks.partition_point(|at| *at < offset) }
    }
}
