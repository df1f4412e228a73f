//! Addresses: reads an expression as one without evaluating it, and writes and splits their parts.

use super::native;
use super::tree::{Accessor, Expression, Node, TemplatePart};
use crate::error::Result;
use crate::value::Value;

impl Expression {
    /// The expression within the quotes, if this is a string. JSON, like early Terraform, puts a type or a bare
    /// reference in quotes.
    pub fn unquoted(&self) -> Result<Self> {
        match self.literal_string() {
            Some(text) => native::expression(text, &self.at),
            None => Ok(self.clone()),
        }
    }

    /// A reference made of constants, in the one spelling that addresses use.
    pub fn address(&self) -> Option<String> {
        match &*self.node {
            Node::Name(name) => Some(name.clone()),
            Node::StringOrTemplate(_, template) => template.as_ref().ok()?.address(),
            Node::Template(parts) => match parts.as_slice() {
                [TemplatePart::Value(only)] => only.address(),
                _ => None,
            },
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
        Value::String(text) => format!("[{}]", serde_json::Value::from(&**text)),
        _ => format!("[{}]", key.string().unwrap_or_default()),
    }
}

/// `.name`, or `["name"]` where that is no identifier.
pub(crate) fn accessor(name: &str) -> String {
    if hcl_edit::Ident::try_new(name).is_ok() { format!(".{name}") } else { subscript(&name.into()) }
}

/// The names, keys and indexes of an address, in which `a["b"]` and `a.b` are alike.
pub(crate) fn steps(address: &str) -> Vec<String> {
    let mut steps = Vec::new();
    let mut rest = address;
    while !rest.is_empty() {
        // `subscript` writes a key as a JSON string, which may hold dots and brackets.
        let mut quoted = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        let length = if rest.starts_with('"')
            && let Some(Ok(key)) = quoted.next()
        {
            steps.push(key);
            quoted.byte_offset()
        } else {
            let length = rest.find(['.', '[', ']']).unwrap_or(rest.len());
            steps.push(rest[..length].into());
            length
        };
        rest = rest[length..].trim_start_matches(['.', '[', ']']);
    }
    steps
}
