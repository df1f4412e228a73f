//! What Ansible says about a task beside its options, and what a module says beside its result.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::ops::Range;
use std::rc::Rc;
use std::time::Instant;

use base64::prelude::*;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::display::{Audience, Display};
use crate::mask::{self, MASK};
use crate::progress::Progress;

/// Masking a shorter secret would garble messages and give the secret away by its gaps.
const SHORTEST_SECRET: usize = 4;

/// One run of a module. Its clones share their warnings and secrets.
#[derive(Clone, Default)]
pub struct Task {
    /// Predict, and change nothing.
    pub check_mode: bool,
    /// Report differences.
    pub diff: bool,
    /// Ansible runs with `-v` or more, and prints each result.
    pub is_verbose: bool,
    /// What Ansible shows in the place of the result's secrets.
    pub display: Rc<Display>,
    carried_files: BTreeMap<String, Vec<u8>>,
    from_plugin: Rc<Value>,
    progress: Option<Rc<RefCell<Progress>>>,
    secrets: Rc<RefCell<BTreeSet<String>>>,
    secret_options: Rc<RefCell<Vec<String>>>,
    public_names: Rc<RefCell<BTreeSet<String>>>,
    /// The environment variables that stand in for options, by the options' names.
    variables: Rc<RefCell<BTreeMap<String, String>>>,
    /// Each with its place in the order in which they came.
    warnings: Rc<RefCell<BTreeMap<String, usize>>>,
    has_unsure_write: Rc<Cell<bool>>,
}

impl Task {
    /// Takes the keys that are not options out of `args`.
    pub(crate) fn take_from(args: &mut Map<String, Value>) -> Self {
        let flag = |name: &str| args.get(name) == Some(&Value::Bool(true));
        let files = args.get("_ferrokube_files").and_then(Value::as_object).into_iter().flatten();
        let mut task = Self {
            check_mode: flag("_ansible_check_mode"),
            diff: flag("_ansible_diff"),
            is_verbose: args.get("_ansible_verbosity").and_then(Value::as_u64).is_some_and(|level| level > 0),
            carried_files: files
                .filter_map(|(path, content)| Some((path.clone(), BASE64_STANDARD.decode(content.as_str()?).ok()?)))
                .collect(),
            progress: (flag("_ferrokube_progress") && !flag("_ansible_no_log")).then(Rc::default),
            ..Self::default()
        };
        task.from_plugin = Rc::new(args.remove("_ferrokube_context").unwrap_or_default());
        task.display = Rc::new(Display::new(Audience::deserialize(task.context("display")).ok()));
        // A connection plugin gets its options from Ansible, which has consulted the environment already.
        task.variables.replace(BTreeMap::deserialize(task.context("variables")).unwrap_or_default());
        args.retain(|key, _| !key.starts_with("_ansible_") && !key.starts_with("_ferrokube_"));
        task
    }

    /// Vaulted files by path. The action plugin sends them decrypted, so that no clear copy is left on disk.
    pub fn carried_files(&self) -> &BTreeMap<String, Vec<u8>> {
        &self.carried_files
    }

    /// What the action plugin knows of the task under this name, such as the loop that it is in; null if nothing.
    pub fn context(&self, name: &str) -> &Value {
        &self.from_plugin[name]
    }

    /// The environment variable that stands in for an option which the task omits. It may be set and empty.
    pub fn variable_for(&self, option: &str) -> Option<String> {
        self.variables.borrow().get(option).cloned()
    }

    pub(crate) fn note_variable(&self, option: &str, variable: &str) {
        self.variables.borrow_mut().insert(option.into(), variable.into());
    }

    /// Adds a warning to the reply, once.
    pub fn warn(&self, warning: impl Into<String>) {
        let mut warnings = self.warnings.borrow_mut();
        let place = warnings.len();
        warnings.entry(warning.into()).or_insert(place);
    }

    /// Notes a write that may have been stored although it failed. The reply then has `changed: true`.
    pub fn note_unsure_write(&self) {
        self.has_unsure_write.set(true);
    }

    pub(crate) fn has_unsure_write(&self) -> bool {
        self.has_unsure_write.get()
    }

    /// Notes how far the task has come, for [`Self::show_progress`].
    pub fn progress(&self, state: impl FnOnce() -> String) {
        if let Some(progress) = &self.progress {
            progress.borrow_mut().state = state();
        }
    }

    /// Prints the latest state for the action plugin, if a line is due. Call it a few times a second.
    pub fn show_progress(&self) {
        if let Some(line) = self.progress.as_ref().and_then(|progress| progress.borrow_mut().due(Instant::now())) {
            let _ = writeln!(std::io::stderr(), "progress: {}", self.redact(&line).replace('\n', " "));
        }
    }

    /// Keeps `secret`, and each of its lines, out of every message and warning.
    pub fn conceal(&self, secret: &str) {
        for part in secret.lines().chain([secret]).map(str::trim).filter(|part| part.len() >= SHORTEST_SECRET) {
            // Servers quote what they refuse, with escapes.
            let quoted = Value::from(part).to_string();
            self.secrets.borrow_mut().extend([part.to_owned(), quoted[1..quoted.len() - 1].to_owned()]);
        }
    }

    /// The same for the value of a secret option, which ansible-core 2.22 and later mask in all that they print.
    pub fn conceal_option(&self, secret: &str) {
        self.conceal(secret);
        self.secret_options.borrow_mut().push(secret.into());
    }

    /// Leaves the kind or the name of an object readable, even if a secret is the same word or a part of it.
    pub fn keep_readable(&self, name: &str) {
        self.public_names.borrow_mut().insert(name.into());
    }

    /// Where those kinds and names stand in `text`.
    pub fn readable_places(&self, text: &str) -> Vec<Range<usize>> {
        mask::places_of(&*self.public_names.borrow(), text)
    }

    /// [`Self::redact`] for a text that was cut out of a longer one, such as the end of a log. It may begin with the
    /// end of a secret, or end with the beginning of one.
    pub fn redact_excerpt(&self, text: &str) -> String {
        let text = text.trim_end();
        let (mut start, mut end) = (0, text.len());
        for secret in self.secrets.borrow().iter() {
            for (cut, _) in secret.char_indices() {
                let (head, tail) = secret.split_at(cut);
                // A whole line counts however short it is, since it is no accident that the text begins with it.
                let is_whole_line = head.ends_with('\n') && text.lines().next() == tail.lines().next();
                if text.starts_with(tail) && (tail.len() >= SHORTEST_SECRET || is_whole_line) {
                    start = start.max(tail.len());
                }
                if head.len() >= SHORTEST_SECRET && text.ends_with(head) {
                    end = end.min(text.len() - head.len());
                }
            }
        }
        let Some(middle) = text.get(start..end) else { return MASK.into() };
        let mask_if = |is_cut: bool| if is_cut { MASK } else { "" };
        format!("{}{}{}", mask_if(start > 0), self.redact(middle), mask_if(end < text.len()))
    }

    /// `text` with every concealed secret masked.
    pub fn redact(&self, text: &str) -> String {
        let secret = mask::places_of(&*self.secrets.borrow(), text);
        if secret.is_empty() { text.into() } else { mask::cover(text, secret, &self.readable_places(text)) }
    }

    /// The keys by which the action plugin and Ansible keep the secrets of `reply` out of the display.
    pub(crate) fn keys_for_display(&self, reply: &str) -> Map<String, Value> {
        let mut keys = Map::new();
        if let Some(found) = self.display.instructions(reply, &self.secrets.borrow(), &self.public_names.borrow()) {
            keys.insert("_ferrokube_display".into(), found);
        }
        // An older ansible-core would print this key in a warning.
        if self.context("registers_secrets") == true {
            keys.insert("_ansible_new_secrets".into(), self.secret_options.take().into());
        }
        keys
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        let warnings = self.warnings.borrow();
        let in_order: BTreeMap<_, _> = warnings.iter().map(|(warning, place)| (place, warning)).collect();
        in_order.into_values().map(|warning| self.redact(warning)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_line_and_no_cut_end_of_a_secret_is_shown() {
        let task = Task::default();
        task.conceal("first-line\r\n  second-line\nx=\n");
        assert_eq!(task.redact("bad: first-line second-line!"), "bad: ******** ********!");
        for (excerpt, expected) in [
            ("ond-line\nx=\nexiting", "********\nexiting"),
            ("x=\nexiting", "********\nexiting"),
            ("cannot parse first-li", "cannot parse ********"),
            ("line", "********"),
            ("x= is no secret\n", "x= is no secret"),
        ] {
            assert_eq!(task.redact_excerpt(excerpt), expected);
        }
    }

    #[test]
    fn secrets_that_overlap_are_hidden_whole_and_a_name_stays_readable() {
        let task = Task::default();
        for secret in ["abcdef", "defghi", "cdef", "shop", "shop-web!"] {
            task.conceal(secret);
        }
        task.keep_readable("shop-web");
        assert_eq!(task.redact("abcdefghi, shop, shop-web, shop-web!"), "********, ********, shop-web, ********");
    }

    #[test]
    fn warnings_keep_their_order_and_come_once() {
        let task = Task::default();
        for warning in ["b", "a", "b"] {
            task.warn(warning);
        }
        assert_eq!(task.warnings(), ["b", "a"]);
    }
}
