//! The nodes of the syntax tree.

use std::rc::Rc;

use hcl_edit::expr::{BinaryOperator, UnaryOperator};

use crate::error::{Location, Result};
use crate::number::Number;
use crate::value::Value;

#[derive(Clone, Debug)]
pub(crate) struct Expression {
    pub at: Location,
    pub node: Rc<Node>,
}

#[derive(Debug)]
pub(crate) enum Node {
    Literal(Value),
    Tuple(Vec<Expression>),
    Object(Vec<(Expression, Expression)>),
    Template(Vec<TemplatePart>),
    /// A string of the JSON syntax that looks like a template. Where nothing can be referred to, as in a variable's
    /// default, it is the text itself, and need not be a valid template.
    StringOrTemplate(Value, Result<Expression>),
    /// A bare name, with which every reference begins.
    Name(String),
    Traversal(Expression, Vec<Accessor>),
    Call {
        name: String,
        arguments: Vec<Expression>,
        /// Whether `...` follows the last argument.
        expands_last: bool,
    },
    Unary(UnaryOperator, Expression),
    Binary(Expression, BinaryOperator, Expression),
    /// The condition, the result if it is true, and the result if it is false.
    Conditional(Expression, Expression, Expression),
    For(ForExpression),
}

#[derive(Debug)]
pub(crate) enum Accessor {
    Attribute(String),
    Index(Expression),
    /// An index in the form `.0`.
    LegacyIndex(usize),
    /// `[*]`, which applies all the later accessors to each element.
    Splat,
    /// `.*`, which applies only the dotted accessors that follow it.
    LegacySplat,
}

/// `for KEY, VALUE in COLLECTION`, in an expression or a template.
#[derive(Debug)]
pub(crate) struct ForIntro {
    pub key_name: Option<String>,
    pub value_name: String,
    pub collection: Expression,
}

/// A `for` expression. With a key it gives an object, and without one a tuple.
#[derive(Debug)]
pub(crate) struct ForExpression {
    pub intro: ForIntro,
    pub key: Option<Expression>,
    pub value: Expression,
    /// Whether `...` follows the value, which gathers the values of each key.
    pub groups: bool,
    pub condition: Option<Expression>,
}

#[derive(Debug)]
pub(crate) enum TemplatePart {
    Text(String),
    /// An interpolation, `${...}`.
    Value(Expression),
    /// `%{ if }`, with the condition and the two branches.
    If(Expression, Vec<TemplatePart>, Vec<TemplatePart>),
    For(ForIntro, Vec<TemplatePart>),
}

/// The contents of a file or of a block, in written order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    pub attributes: Vec<(String, Expression)>,
    pub blocks: Vec<Block>,
    /// Whether the body is in the JSON syntax. That writes a block as an attribute, so only the reader knows which is
    /// which.
    pub is_json: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub at: Location,
    pub name: String,
    pub labels: Vec<String>,
    pub body: Rc<Body>,
}

impl Block {
    /// The type of this block, or of those that it generates if it is `dynamic`.
    pub fn type_name(&self) -> &str {
        match self.labels.first() {
            Some(label) if self.name == "dynamic" => label,
            _ => &self.name,
        }
    }
}

impl Node {
    pub(super) fn number(written: &str, at: &Location) -> Result<Self> {
        let number = Number::parse(written).ok_or_else(|| at.error("the number is out of range"))?;
        Ok(Self::Literal(Value::Number(number)))
    }
}

impl Expression {
    pub fn new(at: &Location, node: Node) -> Self {
        Self { at: at.clone(), node: node.into() }
    }

    pub fn literal_string(&self) -> Option<&str> {
        if let Node::Literal(Value::String(text)) = &*self.node { Some(text) } else { None }
    }
}
