//! Says what Ansible's display is to show in the place of the secrets in a result. The result itself stays true, for
//! `register`, and `plugins/plugin_utils/display.py` changes only the copy that callbacks get.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::mask::{self, Finder, MASK};

/// The keys of a result that are not searched for secrets: their texts are masked already, or name an object.
const READABLE_KEYS: [&str; 7] = ["msg", "warnings", "diff", "apiVersion", "kind", "name", "namespace"];
/// A longer secret is a file, which is found by its lines.
const LONGEST_SECRET: usize = 8 << 10;

/// The keys and indexes that lead to a place in a result.
type Path = Vec<String>;

/// What the action plugin knows of how the result will be used.
#[derive(Clone, Copy, Deserialize)]
pub struct Audience {
    /// Whether the result may be printed although the task succeeds.
    is_printed: bool,
    /// Whether the task is an item of a loop, which the plugin masks by the task's secrets.
    masks_item: bool,
}

/// What a module keeps out of Ansible's display.
#[derive(Default)]
pub struct Display {
    /// How the result will be used; `None` where no action plugin takes the instructions.
    audience: Option<Audience>,
    replacements: RefCell<BTreeMap<Path, String>>,
    item_secrets: RefCell<BTreeSet<String>>,
    knows_secrets: Cell<bool>,
    has_failure: Cell<bool>,
}

impl Display {
    pub(crate) fn new(audience: Option<Audience>) -> Self {
        Self { audience, ..Self::default() }
    }

    /// Shows a mask in the place of all that lies at `path` in the result.
    pub fn hide(&self, path: &[&str]) {
        self.replace(path, MASK.into());
    }

    /// Shows `shown` in the place of all that lies at `path` in the result.
    pub fn replace(&self, path: &[&str], shown: String) {
        self.replacements.borrow_mut().insert(path.iter().map(|step| (*step).into()).collect(), shown);
    }

    /// Masks each text and number of an input in the item of the task's loop. It is for inputs of which any part may
    /// be secret, and most are words that would garble a message.
    pub fn keep_out_of_item(&self, input: impl FnOnce() -> Value) {
        if self.audience.as_ref().is_some_and(|audience| audience.masks_item) {
            collect_scalars(input(), &mut self.item_secrets.borrow_mut());
        }
    }

    /// Notes that the task has looked at each input that may hold a secret. Of the item of a task that fails before
    /// this, only names are shown.
    pub fn note_secrets_known(&self) {
        self.knows_secrets.set(true);
    }

    /// Notes that the result is printed at any verbosity.
    pub fn note_failure(&self) {
        self.has_failure.set(true);
    }

    /// The instructions for the action plugin, given the `reply` as JSON. They hold a secret only if it masks an item.
    pub(crate) fn instructions(
        &self,
        reply: &str,
        secrets: &BTreeSet<String>,
        public_names: &BTreeSet<String>,
    ) -> Option<Value> {
        let audience = self.audience.as_ref()?;
        let mut replacements = self.replacements.take();
        if !secrets.is_empty() && (audience.is_printed || self.has_failure.get()) {
            let secrets = Finder::new(secrets, LONGEST_SECRET);
            // The reply may be large, so it is parsed again only if it holds a secret at all.
            if !secrets.places(reply).is_empty() {
                let public_names = Finder::new(public_names, LONGEST_SECRET);
                let mut search = Search { secrets, public_names, path: Path::new(), replacements: &mut replacements };
                search.visit(&serde_json::from_str(reply).unwrap_or_default());
            }
        }
        let mut instructions = json!({"replace": replacements.into_iter().collect::<Vec<_>>()});
        if audience.masks_item && self.knows_secrets.get() {
            instructions["secrets"] = secrets.union(&self.item_secrets.borrow()).cloned().collect();
            instructions["public_names"] = public_names.iter().cloned().collect();
        }
        Some(instructions)
    }
}

fn collect_scalars(input: Value, found: &mut BTreeSet<String>) {
    match input {
        Value::Array(members) => members.into_iter().for_each(|member| collect_scalars(member, found)),
        Value::Object(members) => members.into_values().for_each(|member| collect_scalars(member, found)),
        Value::String(text) => {
            found.insert(text);
        }
        Value::Number(number) => {
            found.insert(number.to_string());
        }
        Value::Bool(_) | Value::Null => {}
    }
}

/// Finds the texts of a result that repeat a secret, such as a command's output or a password in a Pod's `env`.
struct Search<'a> {
    secrets: Finder<'a>,
    public_names: Finder<'a>,
    path: Path,
    replacements: &'a mut BTreeMap<Path, String>,
}

impl Search<'_> {
    fn visit(&mut self, value: &Value) {
        if self.replacements.contains_key(&self.path) {
            return;
        }
        match value {
            Value::Array(members) => {
                for (index, member) in members.iter().enumerate() {
                    self.visit_member(index.to_string(), member);
                }
            }
            Value::Object(members) => {
                for (key, member) in members.iter().filter(|(key, _)| !READABLE_KEYS.contains(&key.as_str())) {
                    self.visit_member(key.clone(), member);
                }
            }
            Value::String(text) => {
                let secret = self.secrets.places(text);
                if !secret.is_empty() {
                    let shown = mask::cover(text, secret, &self.public_names.places(text));
                    self.replacements.insert(self.path.clone(), shown);
                }
            }
            _ => {}
        }
    }

    fn visit_member(&mut self, step: String, member: &Value) {
        self.path.push(step);
        self.visit(member);
        self.path.pop();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn instructions(display: &Display) -> Value {
        let reply = json!({"name": "walnut", "env": [{"value": "db://walnut@host"}], "values": {"a": "walnut"}});
        display.hide(&["values"]);
        display.keep_out_of_item(|| json!({"pin": [4711, true]}));
        display.instructions(&reply.to_string(), &["walnut".into()].into(), &BTreeSet::new()).unwrap()
    }

    #[test]
    fn a_result_that_is_printed_is_searched_for_secrets() {
        let display = |is_printed| Display::new(Some(Audience { is_printed, masks_item: false }));
        assert_eq!(instructions(&display(false)), json!({"replace": [[["values"], MASK]]}));
        let searched = json!({"replace": [[["env", "0", "value"], "db://********@host"], [["values"], MASK]]});
        assert_eq!(instructions(&display(true)), searched);
        let failed = display(false);
        failed.note_failure();
        assert_eq!(instructions(&failed), searched);
    }

    #[test]
    fn the_secrets_for_an_item_are_listed_only_once_all_are_known() {
        let display = Display::new(Some(Audience { is_printed: false, masks_item: true }));
        assert_eq!(instructions(&display).get("secrets"), None);
        display.note_secrets_known();
        assert_eq!(instructions(&display)["secrets"], json!(["4711", "walnut"]));
    }
}
