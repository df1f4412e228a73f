//! The syntax of `--set` and its siblings: `a.b=1,list[0].name=x,zones={east,west}`. No error quotes an entry, since a
//! stray comma makes a key of half a password.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

/// helm's own limits.
const LARGEST_INDEX: usize = 65_536;
const MOST_KEYS: usize = 31;
/// An index can be repeated without a key, and each costs a level of recursion.
const MOST_STEPS: usize = 100;

/// One `--set`, or one of its siblings.
pub struct Entry {
    /// Which of them.
    pub kind: EntryKind,
    /// What follows the flag.
    pub text: String,
}

/// In the order in which helm applies them, whatever the order on its command line.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum EntryKind {
    /// Each value is JSON.
    Json,
    /// Booleans, nulls and whole numbers get their types.
    Raw,
    /// Each value is text.
    Text,
    /// Each value names a file, whose contents are the text.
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
    /// What it sets, in order. The values of the kind `File` are still the names of the files.
    pub fn assignments(&self) -> Result<Vec<(Path, Value)>> {
        let (mut reader, mut found) = (Reader { rest: &self.text }, Vec::new());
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
        let (mut characters, mut text) = (self.rest.chars(), String::new());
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

    /// Up to and with the `=`.
    fn path(&mut self) -> Result<Path> {
        let mut path = Vec::new();
        for _ in 0..MOST_KEYS {
            let (key, mut stop) = self.until("=[.,");
            ensure!(matches!(stop, Some('=' | '[' | '.')), r"a key has no value; write a comma within a value as \,");
            ensure!(!key.is_empty(), "a key is empty");
            path.push(Step::Key(key));
            while stop == Some('[') && path.len() < MOST_STEPS {
                let index = self.until("]").0.parse().ok().filter(|index| *index <= LARGEST_INDEX);
                path.push(Step::Index(
                    index.with_context(|| format!("an index is no number from 0 to {LARGEST_INDEX}"))?,
                ));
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

    fn value(&mut self, convert: fn(String) -> Value) -> Result<Value> {
        let Some(list) = self.rest.strip_prefix('{') else { return Ok(convert(self.until(",").0)) };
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

    fn json(&mut self) -> Result<Value> {
        let text = self.rest.trim_start();
        let (value, rest) = if text.is_empty() || text.starts_with(',') {
            (Value::Null, text)
        } else {
            let mut stream = serde_json::Deserializer::from_str(text).into_iter();
            let value = stream.next().and_then(Result::ok).context("a value is not JSON")?;
            (value, text[stream.byte_offset()..].trim_start())
        };
        self.rest = rest.strip_prefix(',').unwrap_or(rest);
        Ok(value)
    }
}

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
    let (mut place, mut is_item) = (values, false);
    for step in path {
        place = match step {
            Step::Key(key) => {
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
    let of_member =
        |(index, member): (usize, &Value)| Some(([&path[..], &[Step::Index(index)]].concat(), member.as_i64()?));
    let of_members = value.as_array().into_iter().flatten().enumerate().filter_map(of_member);
    value.as_i64().map(|number| (path.clone(), number)).into_iter().chain(of_members).collect()
}

/// What `path` names.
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
                text.extend((!text.is_empty()).then_some('.'));
                for character in key.chars() {
                    text.extend(r"\=[.,".contains(character).then_some('\\'));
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
