//! What Ansible says about a task beside its options, and what a module says beside its result.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;
use std::time::Instant;

use serde_json::Value;

use crate::context::Context;
use crate::display::Display;
use crate::mask::{self, MASK};
use crate::progress::Progress;
use crate::secrets::Secrets;
use crate::trace::{Recording, Trace};

/// The number of `v` in `-vvv`, at which Ansible's own connections show their commands.
const TRACE_VERBOSITY: u64 = 3;

/// How Ansible and the action plugin have called a module.
#[derive(Default)]
pub struct Invocation {
    /// Whether Ansible runs with `--check`.
    pub check_mode: bool,
    /// Whether Ansible runs with `--diff`.
    pub diff: bool,
    /// The number of `v` in Ansible's `-v`.
    pub verbosity: u64,
    /// Whether the task has `no_log`, and so must print neither progress nor a trace.
    pub no_log: bool,
    /// Whether the action plugin reads standard error while the module runs.
    pub has_live_reader: bool,
    /// Vaulted files by path. The action plugin sends them decrypted, so that no clear copy is left on disk.
    pub carried_files: BTreeMap<String, Vec<u8>>,
    /// What the action plugin knows of the task.
    pub context: Context,
}

/// One run of a module. Its clones share their warnings, secrets and trace.
#[derive(Clone, Default)]
pub struct Task {
    /// Whether the module only predicts, and changes nothing.
    pub check_mode: bool,
    /// Whether the module reports differences.
    pub diff: bool,
    /// Whether Ansible runs with `-v` or more, and so prints each result.
    pub is_verbose: bool,
    /// What Ansible shows in the place of the result's secrets.
    pub display: Rc<Display>,
    /// Whether the warnings that are given to this clone are dropped.
    drops_warnings: bool,
    invocation: Rc<Invocation>,
    notes: Rc<Notes>,
}

/// What a task gathers while it runs.
#[derive(Default)]
struct Notes {
    secrets: RefCell<Secrets>,
    /// The values of the options that the schema marks as secret.
    secret_options: RefCell<Vec<String>>,
    /// The kinds and names of objects, which stay readable in messages.
    public_names: RefCell<BTreeSet<String>>,
    /// The environment variables that stand in for options, by the options' names.
    variables: RefCell<BTreeMap<String, String>>,
    /// Each warning, with its place in the order in which they came.
    warnings: RefCell<BTreeMap<String, usize>>,
    /// The facts for the later tasks in check mode, as JSON text by their keys.
    foreseen: RefCell<BTreeMap<String, String>>,
    has_unsure_write: Cell<bool>,
    progress: RefCell<Progress>,
    trace: Trace,
}

impl Task {
    /// A task that has not warned of anything yet, and knows no secret.
    pub fn new(invocation: Invocation) -> Self {
        let notes = Notes { variables: RefCell::new(invocation.context.variables.clone()), ..Notes::default() };
        Self {
            check_mode: invocation.check_mode,
            diff: invocation.diff,
            is_verbose: invocation.verbosity > 0,
            display: Rc::new(Display::new(invocation.context.display)),
            drops_warnings: false,
            invocation: Rc::new(invocation),
            notes: Rc::new(notes),
        }
    }

    /// The decrypted contents of the vaulted files that the task names, by path.
    pub fn carried_files(&self) -> &BTreeMap<String, Vec<u8>> {
        &self.invocation.carried_files
    }

    /// What the action plugin knows of the task.
    pub fn context(&self) -> &Context {
        &self.invocation.context
    }

    /// Whether lines that are printed while the task runs reach the user.
    pub fn has_live_reader(&self) -> bool {
        self.invocation.has_live_reader && !self.invocation.no_log
    }

    /// The environment variable that stands in for an option which the task omits. It may be set and empty.
    pub fn variable_for(&self, option: &str) -> Option<String> {
        self.notes.variables.borrow().get(option).cloned()
    }

    /// Notes that the environment variable `variable` stands in for `option`.
    pub fn note_variable(&self, option: &str, variable: &str) {
        self.notes.variables.borrow_mut().insert(option.into(), variable.into());
    }

    /// This task, for a step whose warnings do not concern the user. The secrets that it finds are still masked.
    pub fn without_warnings(&self) -> Self {
        Self { drops_warnings: true, ..self.clone() }
    }

    /// Adds a warning to the reply, once.
    pub fn warn(&self, warning: impl Into<String>) {
        if self.drops_warnings {
            return;
        }
        let mut warnings = self.notes.warnings.borrow_mut();
        let place = warnings.len();
        warnings.entry(warning.into()).or_insert(place);
    }

    /// The warnings in the order in which they came, with the secrets masked.
    pub fn warnings(&self) -> Vec<String> {
        let warnings = self.notes.warnings.borrow();
        let in_order: BTreeMap<_, _> = warnings.iter().map(|(warning, place)| (place, warning)).collect();
        in_order.into_values().map(|warning| self.redact(warning)).collect()
    }

    pub(crate) fn note_foreseen(&self, key: String, fact: String) {
        self.notes.foreseen.borrow_mut().insert(key, fact);
    }

    /// The facts that [`Self::foresee`] was given, for the action plugin.
    pub fn take_foreseen(&self) -> BTreeMap<String, String> {
        self.notes.foreseen.take()
    }

    /// Notes a write that may have been stored although it failed. The reply then has `changed: true`.
    pub fn note_unsure_write(&self) {
        self.notes.has_unsure_write.set(true);
    }

    /// Whether a failed write may have been stored.
    pub fn has_unsure_write(&self) -> bool {
        self.notes.has_unsure_write.get()
    }

    /// Notes how far the task has come. `state` is called only if someone may see it.
    pub fn progress(&self, state: impl FnOnce() -> String) {
        if self.has_live_reader() {
            self.notes.progress.borrow_mut().state = state();
        }
    }

    /// The latest state of progress as one masked line, if it is new and a line is due.
    pub fn take_progress(&self) -> Option<String> {
        let state = self.notes.progress.borrow_mut().due(Instant::now())?;
        Some(self.redact_line(&state))
    }

    /// Starts to gather the lines of [`trace!`](crate::trace!), if Ansible is to show them.
    pub fn record_trace(&self) -> Option<Recording> {
        if self.invocation.verbosity < TRACE_VERBOSITY || self.invocation.no_log {
            return None;
        }
        Some(self.notes.trace.record())
    }

    /// The masked lines of the trace since the last call.
    pub fn take_trace(&self) -> Vec<String> {
        self.notes.trace.take_lines().iter().map(|line| self.redact_line(line)).collect()
    }

    /// Keeps `secret`, and each of its lines, out of every message, warning and line of the trace.
    pub fn conceal(&self, secret: &str) {
        self.notes.secrets.borrow_mut().add(secret);
    }

    /// Conceals the value of a secret option, which ansible-core 2.22 and later also mask in all that they print.
    pub fn conceal_option(&self, secret: &str) {
        self.conceal(secret);
        self.notes.secret_options.borrow_mut().push(secret.into());
    }

    /// The values that [`Self::conceal_option`] was given.
    pub fn secret_options(&self) -> Vec<String> {
        self.notes.secret_options.borrow().clone()
    }

    /// Leaves the kind or the name of an object readable, even if a secret is the same word or a part of it.
    pub fn keep_readable(&self, name: &str) {
        self.notes.public_names.borrow_mut().insert(name.into());
    }

    /// Where the kinds and names of [`Self::keep_readable`] stand in `text`.
    pub fn readable_places(&self, text: &str) -> Vec<Range<usize>> {
        mask::places_of(&*self.notes.public_names.borrow(), text)
    }

    /// `text` with every concealed secret masked.
    pub fn redact(&self, text: &str) -> String {
        let secret_places = self.notes.secrets.borrow().places_in(text);
        if secret_places.is_empty() {
            return text.into();
        }
        mask::cover(text, secret_places, &self.readable_places(text))
    }

    /// [`Self::redact`] for a text that was cut out of a longer one, such as the end of a log, and so may begin with
    /// the end of a secret, or end with the beginning of one.
    pub fn redact_excerpt(&self, excerpt: &str) -> String {
        let excerpt = excerpt.trim_end();
        let kept = self.notes.secrets.borrow().between_cut_secrets(excerpt);
        let Some(middle) = excerpt.get(kept.clone()) else { return MASK.into() };
        let before = if kept.start > 0 { MASK } else { "" };
        let after = if kept.end < excerpt.len() { MASK } else { "" };
        format!("{before}{}{after}", self.redact(middle))
    }

    /// The action plugin reads line by line, and a control character from a server must not reach the terminal.
    fn redact_line(&self, text: &str) -> String {
        self.redact(text).replace(char::is_control, " ")
    }

    /// How the action plugin is to keep the secrets of `reply`, which is JSON, out of Ansible's display.
    pub fn display_instructions(&self, reply: &str) -> Option<Value> {
        self.display.instructions(reply, self.notes.secrets.borrow().forms(), &self.notes.public_names.borrow())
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

    #[test]
    fn a_step_without_warnings_shares_all_else_with_its_task() {
        let task = Task::default();
        task.note_variable("host", "K8S_AUTH_HOST");
        let step = task.without_warnings();
        step.warn("dropped");
        step.conceal("walnut");
        assert_eq!(step.variable_for("host").as_deref(), Some("K8S_AUTH_HOST"));
        assert!(task.warnings().is_empty());
        assert_eq!(task.redact("walnut"), MASK);
    }

    #[test]
    fn the_trace_has_our_own_events_on_one_line_each_and_masks_a_secret_that_is_learnt_later() {
        let task = Task::new(Invocation { verbosity: 3, ..Invocation::default() });
        let _recording = task.record_trace();
        crate::trace!("GET /{}\n\u{1b}[31m200", "walnut");
        tracing::info!("a dependency's event");
        task.conceal("walnut");
        assert_eq!(task.take_trace(), ["GET /********  [31m200"]);
        assert!(task.take_trace().is_empty());
    }

    #[test]
    fn nothing_is_traced_below_vvv_or_under_no_log() {
        for (verbosity, no_log) in [(2, false), (3, true)] {
            let task = Task::new(Invocation { verbosity, no_log, ..Invocation::default() });
            let _recording = task.record_trace();
            crate::trace!("GET /");
            assert!(task.take_trace().is_empty());
        }
    }
}
