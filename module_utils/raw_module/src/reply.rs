//! The parts of a reply that Ansible itself reads.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};
use task::Task;

use crate::live;

/// Why a task failed. A result that has something to report beside the failure flattens one into itself.
#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    failed: bool,
    msg: String,
    #[serde(flatten)]
    details: Map<String, Value>,
}

impl Failure {
    /// A failure whose message is one line, free of the task's secrets.
    pub fn new(task: &Task, message: impl std::fmt::Display) -> Self {
        task.display.note_failure();
        let message = task.redact(&message.to_string());
        let lines: Vec<_> = message.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        Self { failed: true, msg: lines.join(" "), details: Map::new() }
    }

    /// The end of a task in check mode that cannot be checked, and so counts on a change. It is reported like a failure,
    /// since there is no result either, but the play goes on.
    pub fn unchecked(task: &Task, message: impl std::fmt::Display) -> Self {
        Self { failed: false, ..Self::new(task, message) }
    }

    /// Whether this is [`Self::unchecked`].
    pub fn is_unchecked(&self) -> bool {
        !self.failed
    }

    /// Adds lines to `msg` that keep their breaks, so that the user can copy them.
    pub fn followed_by(mut self, task: &Task, lines: &str) -> Self {
        self.msg = format!("{}\n{}", self.msg, task.redact(lines));
        self
    }

    /// Adds a key beside `msg`.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.details.insert(key.into(), value.into());
        self
    }

    /// Drops a key beside `msg`.
    pub fn without(mut self, key: &str) -> Self {
        self.details.remove(key);
        self
    }

    /// Whether the failure has this key beside `msg`.
    pub fn has(&self, key: &str) -> bool {
        self.details.contains_key(key)
    }

    /// The failure's `msg`.
    pub fn message(&self) -> &str {
        &self.msg
    }

    /// `msg` and the keys beside it, for a failure that is reported without failing the task.
    pub fn to_entry(&self) -> Map<String, Value> {
        let mut entry = self.details.clone();
        entry.insert("msg".into(), self.msg.clone().into());
        entry
    }
}

/// Two texts that `--diff` compares.
#[derive(Clone, Debug, JsonSchema, Serialize)]
pub struct Diff {
    /// The text before the task; empty for something new.
    pub before: String,
    /// The text after the task; empty for something removed.
    pub after: String,
    /// What `before` shows.
    pub before_header: String,
    /// What `after` shows.
    pub after_header: String,
}

impl Diff {
    /// The change of the thing named `subject`.
    pub fn new(subject: impl std::fmt::Display, before: String, after: String) -> Self {
        Self { before, after, before_header: subject.to_string(), after_header: subject.to_string() }
    }
}

/// The reply for a module's result, which `serialized` holds as a JSON object.
pub(crate) fn render(serialized: serde_json::Result<String>, task: &Task) -> String {
    let mut reply = match serialized {
        Ok(object) if object.starts_with('{') => object,
        Ok(_) => json!({"failed": true, "msg": "The result is not a JSON object."}).to_string(),
        Err(error) => json!({"failed": true, "msg": format!("The result is not JSON: {error}")}).to_string(),
    };
    let warnings = task.warnings();
    if !warnings.is_empty() {
        append_key(&mut reply, "warnings", &warnings.into());
    }
    // A write that failed and may still have been stored counts as a change, whatever the module reports.
    if task.has_unsure_write()
        && let Ok(mut keys) = serde_json::from_str::<Map<String, Value>>(&reply)
    {
        keys.insert("changed".into(), true.into());
        reply = Value::from(keys).to_string();
    }
    for (key, value) in keys_for_plugin(&reply, task) {
        append_key(&mut reply, &key, &value);
    }
    reply
}

/// Adds a key to the text of a JSON object, which may be too large to parse or to write twice.
fn append_key(object: &mut String, key: &str, value: &Value) {
    object.pop();
    if object != "{" {
        object.push(',');
    }
    object.push_str(&format!("\"{key}\":{value}}}"));
}

/// The keys of a reply that the action plugin takes out: the trace, what check mode has foreseen, and what keeps
/// secrets out of Ansible's display.
fn keys_for_plugin(reply: &str, task: &Task) -> Map<String, Value> {
    let mut keys = Map::new();
    if let Some(instructions) = task.display_instructions(reply) {
        keys.insert("_ferrokube_display".into(), instructions);
    }
    // An older ansible-core would print this key in a warning.
    if task.context().registers_secrets {
        keys.insert("_ansible_new_secrets".into(), task.secret_options().into());
    }
    let foreseen = task.take_foreseen();
    if !foreseen.is_empty() {
        keys.insert("_ferrokube_foreseen".into(), json!(foreseen));
    }
    live::print_trace(task);
    let unprinted_trace = task.take_trace();
    if !unprinted_trace.is_empty() {
        keys.insert("_ferrokube_trace".into(), unprinted_trace.into());
    }
    keys
}

/// The reply for a task that failed with no result to report.
pub(crate) fn render_failure(failure: Failure, task: &Task) -> String {
    let changed = failure.is_unchecked();
    render(serde_json::to_string(&failure.with("changed", changed)), task)
}
