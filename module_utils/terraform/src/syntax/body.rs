//! Reads a file, and finds its attributes and blocks, whichever syntax it is in.

use super::tree::{Block, Body, Expression};
use super::{json, native};
use crate::error::{Location, Result};

impl Body {
    /// Parses `text`, in the JSON syntax if the name of its `file` ends in `.json`.
    pub fn parse(file: &str, text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{FEFF}');
        let start = Location { file: file.into(), line: 1 };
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
        if self.is_json {
            // JSON may repeat a name, for more blocks.
            for (_, expression) in self.attributes.iter().filter(|(key, _)| key == name) {
                json::collect_blocks(name, &[], labels, expression, &mut blocks)?;
            }
        }
        Ok(blocks)
    }
}
