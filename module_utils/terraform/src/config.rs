//! What the files of one module declare.

use std::collections::HashMap;
use std::rc::Rc;

use text::suggest::did_you_mean;

use crate::error::{Class, Error, Location, Result};
use crate::files::Files;
use crate::syntax::{Block, Body, Node};

/// A type of top-level block that declares something with an address.
struct DeclaringBlock {
    name: &'static str,
    labels: usize,
    address_prefix: &'static str,
}

const DECLARING_BLOCKS: &[DeclaringBlock] = &[
    DeclaringBlock { name: "variable", labels: 1, address_prefix: "var." },
    DeclaringBlock { name: "output", labels: 1, address_prefix: "output." },
    DeclaringBlock { name: "resource", labels: 2, address_prefix: "" },
    DeclaringBlock { name: "data", labels: 2, address_prefix: "data." },
    DeclaringBlock { name: "ephemeral", labels: 2, address_prefix: "ephemeral." },
    DeclaringBlock { name: "module", labels: 1, address_prefix: "module." },
    DeclaringBlock { name: "provider", labels: 1, address_prefix: "provider." },
];
const OTHER_BLOCKS: &[&str] = &["locals", "terraform", "moved", "import", "removed", "check", "action"];

/// The declarations of one module, with its override files merged in.
#[derive(Default)]
pub(crate) struct Config {
    /// Each block with its address, in written order. A local value is a block called `local` with the attribute
    /// `value`.
    declarations: Vec<(String, Block)>,
    /// The index of each address in `declarations`.
    positions: HashMap<String, usize>,
}

impl Config {
    /// Reads every configuration file directly in `folder`.
    pub fn of_folder(files: &Files, folder: &str) -> Result<Self> {
        let at = Location::without_line(&files.shown(folder));
        let names = files.list(folder, 1).map_err(|cause| at.error(cause))?;
        let mut names: Vec<_> = names.iter().filter(|name| is_configuration(name, &names)).collect();
        if names.is_empty() {
            return Err(at.error("the folder holds no .tf or .tf.json file"));
        }
        // Terraform applies override files after all the others. The sort is stable, so each group stays in name order.
        names.sort_by_key(|name| is_override_file(name));
        let mut config = Self::default();
        for name in names {
            config.add(&read_body(files, &format!("{folder}/{name}"))?, is_override_file(name))?;
        }
        Ok(config)
    }

    pub fn of_file(files: &Files, path: &str) -> Result<Self> {
        let mut config = Self::default();
        config.add(&read_body(files, path)?, false)?;
        Ok(config)
    }

    fn add(&mut self, body: &Body, is_override: bool) -> Result<()> {
        check_top_level(body)?;
        for DeclaringBlock { name, labels, address_prefix } in DECLARING_BLOCKS {
            for block in body.blocks_named(name, *labels)? {
                let address = format!("{address_prefix}{}{}", block.labels.join("."), alias_suffix(&block));
                self.declare(address, block, is_override)?;
            }
        }
        for locals in body.blocks_named("locals", 0)? {
            for (name, value) in &locals.body.attributes {
                let body = Body { attributes: vec![("value".into(), value.clone())], ..Body::default() }.into();
                let block = Block { at: value.at.clone(), name: "local".into(), labels: vec![name.clone()], body };
                self.declare(format!("local.{name}"), block, is_override)?;
            }
        }
        Ok(())
    }

    fn declare(&mut self, address: String, block: Block, is_override: bool) -> Result<()> {
        if let Some(position) = self.positions.get(&address) {
            let first = &mut self.declarations[*position].1;
            if !is_override {
                return Err(block.at.error(format!("{address} is also declared at {}", first.at)));
            }
            let lifecycle = merged_lifecycle(&first.body, &block.body)?;
            let body = Rc::make_mut(&mut first.body);
            apply_override(body, &block.body);
            if let Some(lifecycle) = lifecycle {
                apply_override(body, &Body { blocks: vec![lifecycle], ..Body::default() });
            }
            return Ok(());
        }
        // A provider can be used without a block, so an override may be its first.
        if is_override && block.name != "provider" {
            return Err(block.at.error(format!("there is no {address} to override")));
        }
        self.positions.insert(address.clone(), self.declarations.len());
        self.declarations.push((address, block));
        Ok(())
    }

    pub fn get(&self, address: &str) -> Option<&Block> {
        self.positions.get(address).map(|position| &self.declarations[*position].1)
    }

    /// The error for a reference to `address`, which this module does not declare.
    pub fn undeclared(&self, address: &str, at: &Location) -> Error {
        let hint = did_you_mean(address, self.positions.keys().map(String::as_str));
        at.error_of_class(Class::Invalid, format!("{address} is not declared{hint}"))
    }

    /// The block at `address`, which the reference at `at` names.
    pub fn require(&self, address: &str, at: &Location) -> Result<&Block> {
        self.get(address).ok_or_else(|| self.undeclared(address, at))
    }

    /// The blocks called `name`, each with its address.
    pub fn all(&self, name: &str) -> impl Iterator<Item = (&str, &Block)> {
        self.declarations
            .iter()
            .filter(move |(_, block)| block.name == name)
            .map(|(address, block)| (address.as_str(), block))
    }

    pub fn len(&self) -> usize {
        self.declarations.len()
    }
}

fn check_top_level(body: &Body) -> Result<()> {
    let known = || DECLARING_BLOCKS.iter().map(|block| block.name).chain(OTHER_BLOCKS.iter().copied());
    let is_known = |name: &str| known().any(|known| known == name);
    let unexpected =
        |name: &str, at: &Location| at.error(format!("{name} is not expected here{}", did_you_mean(name, known())));
    for (name, expression) in &body.attributes {
        // Only blocks belong here, but JSON writes those as attributes.
        if !body.is_json || !is_known(name) {
            return Err(unexpected(name, &expression.at));
        }
    }
    for block in &body.blocks {
        if !is_known(&block.name) {
            return Err(unexpected(&block.name, &block.at));
        }
    }
    Ok(())
}

/// `.ALIAS` for a provider that has one, and otherwise nothing.
fn alias_suffix(block: &Block) -> String {
    match block.body.attribute("alias").and_then(|alias| alias.literal_string()) {
        Some(alias) if block.name == "provider" => format!(".{alias}"),
        _ => String::new(),
    }
}

/// An attribute replaces the one of its name, and a nested block all those of its type.
fn apply_override(body: &mut Body, new: &Body) {
    let replaced =
        |name: &str| new.attribute(name).is_some() || new.blocks.iter().any(|block| block.type_name() == name);
    body.attributes.retain(|(name, _)| !replaced(name));
    body.blocks.retain(|block| !replaced(block.type_name()));
    body.attributes.extend(new.attributes.iter().cloned());
    body.blocks.extend(new.blocks.iter().cloned());
    body.is_json |= new.is_json;
}

/// `lifecycle` is overridden argument by argument, so an override does not take `ignore_changes` away by its silence.
fn merged_lifecycle(body: &Body, new: &Body) -> Result<Option<Block>> {
    let Some(mut merged) = body.blocks_named("lifecycle", 0)?.pop() else { return Ok(None) };
    for lifecycle in new.blocks_named("lifecycle", 0)? {
        let mut changes = Body::clone(&lifecycle.body);
        // An empty `ignore_changes` in an override file leaves the original list in force too.
        changes.attributes.retain(|(_, value)| !matches!(&*value.node, Node::Tuple(items) if items.is_empty()));
        apply_override(Rc::make_mut(&mut merged.body), &changes);
    }
    Ok(Some(merged))
}

/// Whether the file `name` is read, given the sorted names of all the files in its folder.
fn is_configuration(name: &str, folder: &[String]) -> bool {
    if name.starts_with('.') {
        return false;
    }
    let stem = name.strip_suffix(".json").unwrap_or(name);
    let Some(base) = stem.strip_suffix(".tf") else { return stem.ends_with(".tofu") };
    // OpenTofu reads x.tofu in place of x.tf.
    folder.binary_search(&format!("{base}.tofu{}", &name[stem.len()..])).is_err()
}

fn is_override_file(name: &str) -> bool {
    let name = name.strip_suffix(".json").unwrap_or(name);
    let Some((stem, _extension)) = name.rsplit_once('.') else { return false };
    stem == "override" || stem.ends_with("_override")
}

/// Reads and parses a configuration file or a file of variables.
pub(crate) fn read_body(files: &Files, path: &str) -> Result<Body> {
    let shown = files.shown(path);
    let text = files.read_text(path).map_err(|cause| Location::without_line(&shown).error(cause))?;
    Body::parse(&shown, &text)
}
