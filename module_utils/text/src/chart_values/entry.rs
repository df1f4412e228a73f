//! The syntax of `--set` and its siblings: `a.b=1,list[0].name=x,zones={east,west}`. No error quotes an entry, since a
//! stray comma makes a key of half a password.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

/// The largest list index that helm takes.
const LARGEST_INDEX: usize = 65_536;
/// The most keys that helm takes in one name.
const MOST_KEYS: usize = 31;
/// An index can be repeated without a key, and each costs a level of recursion.
const MOST_STEPS: usize = 100;

/// One `--set`, or one of its siblings.
pub struct Entry {
    /// Which of those flags it is.
    pub kind: EntryKind,
    /// What follows the flag.
    pub text: String,
}

/// The flags, in the order in which helm applies them, whatever the order on its command line.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum EntryKind {
    /// `--set-json`: each value is JSON.
    Json,
    /// `--set`: booleans, nulls and whole numbers get their types.
    Raw,
    /// `--set-string`: each value is text.
    Text,
    /// `--set-file`: each value names a file, whose contents are the text.
    File,
}

/// One part of an entry's name.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// `.key`
    Key(String),
    /// `[0]`
    Index(usize),
}

/// A place among the values.
pub type Path = Vec<Step>;

impl Entry {
    /// What the entry sets, in order. The values of the kind `File` are still the names of the files.
    pub fn assignments(&self) -> Result<Vec<(Path, Value)>> {
        let mut reader = Reader { rest: &self.text };
        let mut found = Vec::new();
        while !reader.rest.is_empty() {
            let path = reader.path()?;
            let value = match self.kind {
                EntryKind::Json => reader.json()?,
                EntryKind::Raw => reader.value(typed)?,
                EntryKind::Text | EntryKind::File => reader.value(Value::String)?,
            };
            found.push((path, value));
        }
        Ok(found)
    }
}

struct Reader<'a> {
    rest: &'a str,
}

impl Reader<'_> {
    /// The text up to the first of `stops` that no backslash precedes, and that stop.
    fn until(&mut self, stops: &str) -> (String, Option<char>) {
        let mut characters = self.rest.chars();
        let mut text = String::new();
        let stop = loop {
            match characters.next() {
                Some('\\') => text.extend(characters.next()),
                Some(character) if !stops.contains(character) => text.push(character),
                stop => break stop,
            }
        };
        self.rest = characters.as_str();
        (text, stop)
    }

    /// Reads a name such as `a.b[0]`, and the `=` after it.
    fn path(&mut self) -> Result<Path> {
        let mut path = Vec::new();
        for _ in 0..MOST_KEYS {
            let (key, mut stop) = self.until("=[.,");
            ensure!(matches!(stop, Some('=' | '[' | '.')), r"a key has no value; write a comma within a value as \,");
            ensure!(!key.is_empty(), "a key is empty");
            path.push(Step::Key(key));
            while stop == Some('[') && path.len() < MOST_STEPS {
                path.push(Step::Index(self.index()?));
                let between;
                (between, stop) = self.until("=[.");
                ensure!(between.is_empty() && stop.is_some(), "an index is not followed by =, . or [");
            }
            match stop {
                Some('=') => return Ok(path),
                Some('.') => {}
                _ => break,
            }
        }
        bail!("a key is nested too deeply")
    }

    /// Reads a list index, and the `]` after it.
    fn index(&mut self) -> Result<usize> {
        let (digits, _stop) = self.until("]");
        match digits.parse() {
            Ok(index) if index <= LARGEST_INDEX => Ok(index),
            _ => bail!("an index is no number from 0 to {LARGEST_INDEX}"),
        }
    }

    /// Reads one value or a list such as `{a,b}`, and the comma after it.
    fn value(&mut self, convert: fn(String) -> Value) -> Result<Value> {
        let Some(list) = self.rest.strip_prefix('{') else {
            let (text, _stop) = self.until(",");
            return Ok(convert(text));
        };
        self.rest = list;
        let mut members = Vec::new();
        loop {
            let (member, stop) = self.until(",}");
            members.push(convert(member));
            if stop.context("a list has no closing }")? == '}' {
                self.rest = self.rest.strip_prefix(',').unwrap_or(self.rest);
                return Ok(members.into());
            }
        }
    }

    /// Reads one JSON value, and the comma after it. No value at all is a null.
    fn json(&mut self) -> Result<Value> {
        self.rest = self.rest.trim_start();
        let mut value = Value::Null;
        if !self.rest.is_empty() && !self.rest.starts_with(',') {
            let mut stream = serde_json::Deserializer::from_str(self.rest).into_iter();
            value = stream.next().and_then(Result::ok).context("a value is not JSON")?;
            self.rest = self.rest[stream.byte_offset()..].trim_start();
        }
        self.rest = self.rest.strip_prefix(',').unwrap_or(self.rest);
        Ok(value)
    }
}

/// The type that `--set` gives a value. As in helm, a number with a leading zero stays text.
fn typed(text: String) -> Value {
    match (text.to_lowercase().as_str(), text.parse::<i64>()) {
        ("true", _) => true.into(),
        ("false", _) => false.into(),
        ("null", _) => Value::Null,
        (_, Ok(number)) if text == "0" || !text.starts_with('0') => number.into(),
        _ => text.into(),
    }
}

/// Puts `value` in the place of what `path` names.
pub fn assign(values: &mut Value, path: &[Step], value: Value) -> Result<()> {
    let mut place = values;
    let mut is_item = false;
    for step in path {
        place = match step {
            Step::Key(key) => {
                // helm replaces a list's item that is no mapping, and refuses any other such value.
                if place.is_null() || (is_item && !place.is_object()) {
                    *place = Map::new().into();
                }
                let members = place.as_object_mut().context("a key lies beneath a value that is no mapping")?;
                members.entry(key).or_insert(Value::Null)
            }
            Step::Index(index) => {
                if place.is_null() {
                    *place = Value::Array(Vec::new());
                }
                let members = place.as_array_mut().context("an index is given for a value that is no list")?;
                members.resize(members.len().max(index + 1), Value::Null);
                &mut members[*index]
            }
        };
        is_item = matches!(step, Step::Index(_));
    }
    *place = value;
    Ok(())
}

/// The integers in `value`, which is to be put at `path`, each with its place.
pub fn whole_numbers(path: &Path, value: &Value) -> Vec<(Path, i64)> {
    if let Some(number) = value.as_i64() {
        return vec![(path.clone(), number)];
    }
    let mut found = Vec::new();
    for (index, member) in value.as_array().into_iter().flatten().enumerate() {
        if let Some(number) = member.as_i64() {
            let mut member_path = path.clone();
            member_path.push(Step::Index(index));
            found.push((member_path, number));
        }
    }
    found
}

/// The value at `path` among `values`.
pub fn value_at<'a>(values: &'a Value, path: &[Step]) -> Option<&'a Value> {
    path.iter().try_fold(values, |value, step| match step {
        Step::Key(key) => value.get(key),
        Step::Index(index) => value.get(index),
    })
}

/// `path` as `--set` reads it.
pub fn path_text(path: &[Step]) -> String {
    let mut text = String::new();
    for step in path {
        match step {
            Step::Index(index) => text += &format!("[{index}]"),
            Step::Key(key) => {
                if !text.is_empty() {
                    text.push('.');
                }
                for character in key.chars() {
                    if r"\=[.,".contains(character) {
                        text.push('\\');
                    }
                    text.push(character);
                }
            }
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn applied(kind: EntryKind, text: &str) -> Result<Value> {
        let mut values = json!({});
        for (path, value) in (Entry { kind, text: text.into() }).assignments()? {
            assign(&mut values, &path, value)?;
        }
        Ok(values)
    }

    #[test]
    fn each_kind_types_its_values_as_helm_does() {
        let text = r"a.b=TRUE,c[1].d=007,e={1,x\,y},f=,g=-3,h\.i=null";
        let shape = |b, one, g, i| json!({"a": {"b": b}, "c": [null, {"d": "007"}], "e": [one, "x,y"], "f": "", "g": g, "h.i": i});
        assert_eq!(applied(EntryKind::Raw, text).unwrap(), shape(json!(true), json!(1), json!(-3), json!(null)));
        assert_eq!(
            applied(EntryKind::Text, text).unwrap(),
            shape(json!("TRUE"), json!("1"), json!("-3"), json!("null"))
        );
        let from_json = applied(EntryKind::Json, r#"a= {"b": [1, "x,y"]} ,c=,d=2,e=true"#).unwrap();
        assert_eq!(from_json, json!({"a": {"b": [1, "x,y"]}, "c": null, "d": 2, "e": true}));
    }

    #[test]
    fn a_faulty_entry_is_refused_and_not_quoted() {
        let deep = format!("a{}=hunter", "[0]".repeat(500));
        for text in
            ["a=x,hunter", "a[hunter]=1", "a[65537]=1", "a={hunter", "a=1,a.hunter=2", "a[0]hunter=1", "=hunter", &deep]
        {
            assert!(!applied(EntryKind::Raw, text).unwrap_err().to_string().contains("hunter"), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_path_reads_back(keys in prop::collection::vec((r"[a=\[\].,\\{ é]{1,4}", prop::option::of(0..3usize)), 1..4)) {
            let steps = |(key, index): (String, Option<usize>)| [Step::Key(key)].into_iter().chain(index.map(Step::Index));
            let path: Path = keys.into_iter().flat_map(steps).collect();
            let entry = Entry { kind: EntryKind::Raw, text: format!("{}=7", path_text(&path)) };
            prop_assert_eq!(entry.assignments().unwrap(), [(path, json!(7))]);
        }

        #[test]
        fn no_text_panics(text in r#"[a1=\[\].,\\{}" é]{0,12}"#) {
            for kind in [EntryKind::Json, EntryKind::Raw] {
                prop_assert!(applied(kind, &text).map_or(true, |values| values.is_object()));
            }
        }
    }
}
