//! Reads an expression as the name of something, without evaluating it.

use super::native;
use super::tree::{Accessor, Expression, Node};
use crate::error::Result;
use crate::value::Value;

impl Expression {
    /// What a type or a bare reference says. JSON, like early Terraform, puts those in quotes.
    pub fn unquoted(&self) -> Result<Self> {
        match self.literal_text() {
            Some(text) => native::expression(text, &self.at),
            None => Ok(self.clone()),
        }
    }

    /// A reference made of constants, in the one spelling that addresses use.
    pub fn address(&self) -> Option<String> {
        match &*self.node {
            Node::Name(name) => Some(name.clone()),
            Node::Call { name, .. } => Some(format!("{name}()")),
            Node::Traversal(root, accessors) => {
                let mut address = root.address()?;
                for accessor in accessors {
                    address += &match accessor {
                        Accessor::Attribute(name) => format!(".{name}"),
                        Accessor::LegacyIndex(index) => format!("[{index}]"),
                        Accessor::Index(key) => match &*key.node {
                            Node::Literal(key) => subscript(key),
                            _ => return None,
                        },
                        Accessor::Splat | Accessor::LegacySplat => return None,
                    };
                }
                Some(address)
            }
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
