//! Builds JSON values from a YAML parser's events.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use anyhow::{Context, Result, anyhow, bail, ensure};
use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, Tag};
use serde_json::{Map, Value};

use crate::loaded::{Budget, Loaded, MAX_BYTES, MAX_DEPTH, check_repeated_in_object};
use crate::respell::respell;
use crate::scalar;

/// What anchors and aliases may copy in one file, in bytes of memory.
const MAX_COPIED: usize = 128 << 20;
/// A short text counts as this many bytes, so that it too is parsed again only a bounded number of times.
const SHORTEST_PASS: usize = 4096;

/// Whose reading of YAML to follow.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Dialect {
    /// The reading of a playbook's manifests.
    #[default]
    Manifest,
    /// helm's reading, of values and of what a chart renders.
    Helm,
}

/// The error of a text that is not YAML. It names the line, and quotes nothing.
#[derive(Debug)]
pub struct SyntaxError(String);

impl fmt::Display for SyntaxError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for SyntaxError {}

pub(crate) fn parse(mut text: String, dialect: Dialect) -> Result<Loaded> {
    // Each new spelling costs another pass over the text.
    let mut passes_left = MAX_BYTES / text.len().max(SHORTEST_PASS);
    loop {
        let error = match parse_strictly(&text, dialect)? {
            Ok(loaded) => return Ok(loaded),
            Err(error) => error,
        };
        if passes_left == 0 || !respell(&mut text, &error) {
            return Err(syntax_error(&error, &text).into());
        }
        passes_left -= 1;
    }
}

/// Parses `text` as YAML 1.2. The inner error is the parser's, which a new spelling may mend.
fn parse_strictly(text: &str, dialect: Dialect) -> Result<Result<Loaded, ScanError>> {
    let options = granit_parser::options! { emit_comments: false, block_scalar_eof_without_line_feed: true };
    let mut builder = Builder { dialect, ..Builder::default() };
    for parsed in Parser::new_from_str_with_options(text, options) {
        let (event, span) = match parsed {
            Ok(parsed) => parsed,
            Err(error) => return Ok(Err(error)),
        };
        let line = span.tag_start.unwrap_or(span.start).line();
        builder.take(event, line, span.is_empty()).map_err(|error| anyhow!("line {line}: {error}"))?;
    }
    // These characters are line breaks in YAML 1.1, which helm's parser follows.
    builder.loaded.is_ambiguous |=
        dialect == Dialect::Helm && ["\u{85}", "\u{2028}", "\u{2029}"].iter().any(|mark| text.contains(mark));
    Ok(Ok(builder.loaded))
}

fn syntax_error(error: &ScanError, text: &str) -> SyntaxError {
    let line = error.marker().line();
    let is_about_tab = matches!(
        error.kind(),
        ErrorKind::TabNotAllowed
            | ErrorKind::TabInBlockIndentation
            | ErrorKind::TabAtBlockScalarStart
            | ErrorKind::TabInIndentation
            | ErrorKind::TabInPlainScalar
    );
    if is_about_tab {
        // The parser points at the scalar before a tab, not at the tab.
        let mut rest = text.lines().skip(line.saturating_sub(1));
        if let Some(further) = rest.position(|line| line.trim_start_matches(' ').starts_with('\t')) {
            return SyntaxError(format!("line {}: it is indented with a tab; YAML needs spaces", line + further));
        }
    }
    SyntaxError(format!("line {line}, column {}: {}", error.marker().col() + 1, error.info()))
}

#[derive(Default)]
struct Builder {
    dialect: Dialect,
    loaded: Loaded,
    budget: Budget,
    /// The lists and mappings that enclose the next event, the outermost first.
    open: Vec<OpenCollection>,
    anchors: HashMap<usize, Node>,
    /// The lines of the document's anchors that have no value, and to which no alias has referred yet.
    bare_anchors: BTreeMap<usize, usize>,
    /// The bytes that anchors and aliases have copied so far.
    copied: usize,
}

#[derive(Clone)]
struct Node {
    value: Value,
    /// The memory that a copy of the node takes, by the measure of [`Budget`].
    weight: usize,
    /// How many levels of lists and mappings the node has.
    height: usize,
}

/// A list or mapping whose end has not come yet.
struct OpenCollection {
    members: Members,
    anchor: usize,
    spent_before: usize,
    height: usize,
}

enum Members {
    List(Vec<Value>),
    Mapping {
        /// The entries that the mapping spells out.
        explicit: Map<String, Value>,
        /// The entries that `<<` brings, which the explicit ones beat.
        merged: Map<String, Value>,
        /// The key whose value comes next.
        key: Option<Key>,
    },
}

enum Key {
    Named { name: String, line: usize },
    Merge,
}

impl Builder {
    /// Takes the parser's next event. An event `is_implied` if it stands for no text, as the value of `key:` does.
    fn take(&mut self, event: Event, line: usize, is_implied: bool) -> Result<()> {
        match event {
            Event::DocumentStart(..) => self.anchors.clear(),
            Event::DocumentEnd => {
                // An anchor that nothing refers to was meant as text, such as a password.
                if let Some(line) = std::mem::take(&mut self.bare_anchors).into_values().next() {
                    self.loaded.note_loss(
                        Some(line),
                        "a value begins with &, so it would be read as null; put text in quotes",
                    );
                }
            }
            Event::SequenceStart(_, anchor, tag) => {
                self.tag_name(tag.as_deref(), line)?;
                self.begin(Members::List(Vec::new()), anchor)?;
            }
            Event::MappingStart(_, anchor, tag) => {
                self.tag_name(tag.as_deref(), line)?;
                self.begin(Members::Mapping { explicit: Map::new(), merged: Map::new(), key: None }, anchor)?;
            }
            Event::SequenceEnd | Event::MappingEnd => self.end(line)?,
            Event::Scalar(text, style, anchor, tag) => {
                if text == "<<"
                    && style == ScalarStyle::Plain
                    && let Some(OpenCollection { members: Members::Mapping { key: key @ None, .. }, .. }) =
                        self.open.last_mut()
                {
                    *key = Some(Key::Merge);
                    return Ok(());
                }
                // Within brackets, YAML 1.1 takes a `?` for the mark of a key.
                self.loaded.is_ambiguous |= style == ScalarStyle::Plain && text.starts_with('?');
                let value = typed(&text, style, self.tag_name(tag.as_deref(), line)?, self.dialect)?;
                let node = Node { value, weight: Budget::scalar(text.len()), height: 0 };
                if anchor != 0 && is_implied && node.value.is_null() {
                    self.bare_anchors.insert(anchor, self.line_of_key().unwrap_or(line));
                }
                self.budget.spend(node.weight)?;
                self.finish(node, anchor, line)?;
            }
            Event::Alias(anchor) => {
                self.bare_anchors.remove(&anchor);
                let weight = self.anchors.get(&anchor).map(|node| node.weight);
                let weight =
                    weight.ok_or_else(|| anyhow!("an alias refers to a node that holds it, or to another document"))?;
                self.count_copy(weight)?;
                self.budget.spend(weight)?;
                self.finish(self.anchors[&anchor].clone(), 0, line)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// The line of the key whose value is being read.
    fn line_of_key(&self) -> Option<usize> {
        match self.open.last()?.members {
            Members::Mapping { key: Some(Key::Named { line, .. }), .. } => Some(line),
            Members::Mapping { .. } | Members::List(_) => None,
        }
    }

    /// The name of the standard tag that a node is read by.
    fn tag_name(&mut self, tag: Option<&Tag>, line: usize) -> Result<Option<&'static str>> {
        let Some(tag) = tag else { return Ok(None) };
        let known = known_tag(tag);
        // helm would hand the chart the ciphertext.
        let is_vaulted = tag.suffix_in_namespace("!").as_deref() == Some("vault");
        if known.is_err() && self.dialect == Dialect::Helm && !is_vaulted {
            self.loaded.note_loss(
                Some(line),
                "a value begins with !, so its first word would be dropped as a tag; put text in quotes",
            );
            return Ok(Some("str"));
        }
        known.map(Some)
    }

    fn count_copy(&mut self, weight: usize) -> Result<()> {
        self.copied += weight;
        ensure!(self.copied <= MAX_COPIED, "its anchors and aliases expand to more than {} MB", MAX_COPIED >> 20);
        Ok(())
    }

    fn begin(&mut self, members: Members, anchor: usize) -> Result<()> {
        ensure!(self.open.len() < MAX_DEPTH, "it is nested more than {MAX_DEPTH} levels deep");
        self.open.push(OpenCollection { members, anchor, spent_before: self.budget.spent(), height: 1 });
        self.budget.spend(Budget::COLLECTION)
    }

    fn end(&mut self, line: usize) -> Result<()> {
        let Some(open) = self.open.pop() else { return Ok(()) };
        let value = match open.members {
            Members::List(items) => items.into(),
            Members::Mapping { explicit, merged, .. } if merged.is_empty() => explicit.into(),
            Members::Mapping { explicit, merged, .. } => Value::Object(merged.into_iter().chain(explicit).collect()),
        };
        let node = Node { value, weight: self.budget.spent() - open.spent_before, height: open.height };
        self.finish(node, open.anchor, line)
    }

    /// Puts a complete node in its place.
    fn finish(&mut self, node: Node, anchor: usize, line: usize) -> Result<()> {
        let depth = self.open.len();
        ensure!(depth + node.height <= MAX_DEPTH, "its aliases nest more than {MAX_DEPTH} levels deep");
        // The parser numbers anchors from 1.
        if anchor != 0 {
            self.count_copy(node.weight)?;
            self.anchors.insert(anchor, node.clone());
        }
        let in_top_list = depth == 2 && matches!(self.open[0].members, Members::List(_));
        let Some(parent) = self.open.last_mut() else { return self.loaded.add(node.value) };
        parent.height = parent.height.max(node.height + 1);
        match &mut parent.members {
            Members::List(items) => items.push(node.value),
            Members::Mapping { explicit, merged, key } => match key.take() {
                Some(Key::Named { name, line }) => {
                    if explicit.get(&name).is_some_and(|earlier| *earlier != node.value) {
                        self.loaded.note_repeated_key(&name, Some(line));
                    }
                    explicit.insert(name, node.value);
                }
                // For helm, what `<<` brings replaces the keys that were written before it.
                Some(Key::Merge) if self.dialect == Dialect::Helm => {
                    let mut brought = Map::new();
                    merge(&mut brought, node.value)?;
                    explicit.retain(|name, _| !brought.contains_key(name));
                    merged.extend(brought);
                }
                Some(Key::Merge) => merge(merged, node.value)?,
                None => {
                    let name = key_text(node.value)?;
                    let is_in_object = (depth == 1 || in_top_list) && self.dialect == Dialect::Manifest;
                    if is_in_object && explicit.contains_key(&name) {
                        check_repeated_in_object(&name)?;
                    }
                    *key = Some(Key::Named { name, line });
                }
            },
        }
        Ok(())
    }
}

fn typed(text: &str, style: ScalarStyle, tag: Option<&str>, dialect: Dialect) -> Result<Value> {
    match tag {
        Some("int" | "float" | "bool") if dialect == Dialect::Helm => scalar::tagged_for_helm(text),
        Some(tag) => scalar::tagged(tag, text),
        None if style != ScalarStyle::Plain => Ok(text.into()),
        None if dialect == Dialect::Helm => scalar::plain_for_helm(text),
        None => scalar::plain(text),
    }
}

/// The name of a tag that leaves no doubt about its value. Any other would be dropped, and with it what it stands for.
fn known_tag(tag: &Tag) -> Result<&'static str> {
    const STANDARD: [&str; 14] = [
        "str",
        "int",
        "float",
        "bool",
        "null",
        "binary",
        "timestamp",
        "map",
        "seq",
        "set",
        "omap",
        "pairs",
        "python/str",
        "python/unicode",
    ];
    // Ansible's mark for a text that is not to be templated.
    if tag.suffix_in_namespace("!").as_deref() == Some("unsafe") {
        return Ok("str");
    }
    let name = tag.suffix_in_namespace("tag:yaml.org,2002:");
    // The tag is not named, since it may be a password that begins with a `!`.
    STANDARD.into_iter().find(|known| name.as_deref() == Some(known)).context(
        "a value begins with !, which makes it a YAML tag, and tags such as !vault or !Ref are not resolved in a \
         manifest; put text in quotes, and fill in other values with a template",
    )
}

fn key_text(key: Value) -> Result<String> {
    match key {
        Value::String(text) => Ok(text),
        Value::Array(_) | Value::Object(_) => {
            bail!("a key is a list or a mapping; is a {{{{ template }}}} left unrendered?")
        }
        scalar => Ok(scalar.to_string()),
    }
}

/// Adds what a `<<` brings to `merged`. Within one `<<` the first mapping wins; of two `<<`, the second.
fn merge(merged: &mut Map<String, Value>, source: Value) -> Result<()> {
    match source {
        Value::Object(entries) => merged.extend(entries),
        Value::Array(sources) if sources.iter().all(Value::is_object) => {
            for source in sources.into_iter().rev() {
                merge(merged, source)?;
            }
        }
        _ => bail!("<< needs a mapping or a list of mappings"),
    }
    Ok(())
}
