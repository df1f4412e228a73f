//! The values that a chart is given.

use std::path::Path;

use anyhow::{Context, Result, bail};
use cluster::Policy;
use helm::Helm;
use helm::values::{Sources, Values};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use task::Task;
use text::chart_values::{Entry, EntryKind};

use crate::compat::python_text;

#[derive(Deserialize, JsonSchema)]
pub struct ValueOptions {
    /// Values for the chart. They beat `values_files`.
    #[serde(default)]
    #[schemars(extend("x-aliases" = ["values"]))]
    release_values: Map<String, Value>,
    /// YAML files of values, each beating those before it: paths on the host, URLs, or what a plugin of helm's fetches.
    #[serde(default)]
    #[schemars(extend("x-controller" = "unsearched"))]
    values_files: Vec<String>,
    /// Single values, as helm's `--set` and its siblings take them. They beat `release_values`.
    #[schemars(extend("x-controller" = "set-values"))]
    set_values: Option<Vec<SetValue>>,
}

#[derive(Deserialize, JsonSchema)]
struct SetValue {
    /// Such as `image.tag=1.2,hosts[0]=a`. One of the type `raw` is first unquoted as by a shell.
    ///
    /// A `$NAME` whose variable is set is refused, except in the path of a `file`.
    value: String,
    /// `raw` gives booleans, nulls and whole numbers their types, `string` keeps text, `json` reads JSON, and `file`
    /// takes the text of a file.
    #[schemars(extend("default" = "raw"))]
    value_type: ValueType,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ValueType {
    Raw,
    String,
    Json,
    File,
}

impl ValueOptions {
    /// Masks the values in the item of the task's loop. Merging does that too, but the task may fail before it gets
    /// there.
    pub fn keep_out_of_item(&self, task: &Task) {
        task.display.keep_out_of_item(|| self.release_values.clone().into());
        task.display.keep_out_of_item(|| self.set_values.iter().flatten().map(|entry| entry.value.clone()).collect());
    }

    /// Reads the files and the entries, and merges all the values. `policy` is for the download of a URL.
    pub async fn merge(self, helm: &Helm, policy: Policy) -> Result<Values> {
        let mut entries = Vec::new();
        for (number, given) in (1..).zip(self.set_values.unwrap_or_default()) {
            let found = given.entries().with_context(|| format!("set_values, entry {number}"))?;
            entries.extend(found.into_iter().map(|entry| (number, entry)));
        }
        let files =
            self.values_files.iter().map(|file| raw_module::expand_path(file)).flat_map(split_at_commas).collect();
        Sources { files, inline: self.release_values, entries }.merge(helm, policy).await
    }
}

impl SetValue {
    /// The entries for helm. kubernetes.core joins the text into a command line and splits that again, and playbooks
    /// are quoted for this, so it is unquoted in the same way.
    fn entries(self) -> Result<Vec<Entry>> {
        // kubernetes.core replaces `$NAME` from the environment. To replace it or to keep it could each give a wrong
        // password.
        if let Some(name) = raw_module::first_variable_in(&self.value)
            && !matches!(self.value_type, ValueType::File)
        {
            bail!(
                "it has ${name}, and that variable is set. For its value, write {{{{ lookup('env', '{name}') }}}} or \
                 an Ansible variable in its place; for the text itself, give the value in values"
            );
        }
        let kind = match self.value_type {
            ValueType::Raw => return raw_entries(&self.value),
            ValueType::String => EntryKind::Text,
            ValueType::Json => EntryKind::Json,
            ValueType::File => EntryKind::File,
        };
        // kubernetes.core puts the text in single quotes, and fails unless that is one word. Such a text is taken as it
        // is.
        let text = match python_text::split(&format!("'{}'", self.value)).as_deref() {
            Ok([word]) => word.clone(),
            Ok(_) | Err(_) => self.value,
        };
        let text = if kind == EntryKind::File { raw_module::expand_variables(&text) } else { text };
        Ok(vec![Entry { kind, text }])
    }
}

/// The raw entry in `text`, and those of the further `--set` flags that may follow it.
fn raw_entries(text: &str) -> Result<Vec<Entry>> {
    const ADVICE: &str = "put it in quotes, or use value_type: string";
    if text::is_blank(text) {
        return Ok(Vec::new());
    }
    let Ok(words) = python_text::split(text) else { bail!("it has an open quote, or ends with a backslash; {ADVICE}") };
    let mut words = words.into_iter();
    let mut entries: Vec<_> = words.next().map(|text| Entry { kind: EntryKind::Raw, text }).into_iter().collect();
    while let Some(word) = words.next() {
        let (flag, text) = match word.split_once('=') {
            Some((flag, text)) => (flag, Some(text.to_owned())),
            None => (word.as_str(), words.next()),
        };
        let kind = match flag {
            "--set" => EntryKind::Raw,
            "--set-string" => EntryKind::Text,
            "--set-json" => EntryKind::Json,
            "--set-file" => EntryKind::File,
            _ => bail!("it has a space in it; {ADVICE}"),
        };
        entries.push(Entry { kind, text: text.with_context(|| format!("{flag} has no value"))? });
    }
    Ok(entries)
}

/// The files that one entry of `values_files` names. helm splits `--values` at its commas, but a URL and a file that
/// exists stay whole here.
fn split_at_commas(file: String) -> Vec<String> {
    if file.contains("://") || Path::new(&file).exists() {
        vec![file]
    } else {
        file.split(',').map(Into::into).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(value: &str, value_type: ValueType) -> Result<Vec<String>> {
        Ok(SetValue { value: value.into(), value_type }.entries()?.into_iter().map(|entry| entry.text).collect())
    }

    #[test]
    fn an_entry_is_unquoted_as_in_kubernetes_core() {
        assert_eq!(
            texts(r#"a="x y",b\\.c=1 --set d=2 --set-string=e=3"#, ValueType::Raw).unwrap(),
            [r"a=x y,b\.c=1", "d=2", "e=3"]
        );
        assert_eq!(texts(r#"a="x y"\,'z'"#, ValueType::String).unwrap(), [r#"a="x y"\,z"#]);
        assert_eq!(texts("a=it's", ValueType::String).unwrap(), ["a=it's"]);
        for refused in ["a=x hunter2", "a=hunter2's", "a=1 --kube-token hunter2"] {
            assert!(!texts(refused, ValueType::Raw).unwrap_err().to_string().contains("hunter2"));
        }
    }
}
