//! One tree for both of Terraform's syntaxes, with a file and a line on every node.

mod address;
mod body;
pub(crate) mod json;
mod lines;
pub(crate) mod native;
mod parse;
mod prepare;
mod template;
mod tree;

pub(crate) use self::address::{accessor, steps, subscript};
pub(crate) use self::tree::{Accessor, Block, Body, Expression, ForExpression, ForIntro, Node, TemplatePart};
