//! Reads the places that values come from, in helm's order: `values_files`, `release_values`, and then `set_values`.

use std::path::Path as FilePath;

use anyhow::{Context, Result};
use cluster::Policy;
use serde_json::{Map, Value, json};
use text::chart_values::{Entry, EntryKind, assign, overlay, value_at, whole_numbers};
use text::url::redact_url;

use super::Values;
use super::file::{self, Reading, through_helm};
use crate::command::Command;
use crate::program::Helm;

/// Where a task's values are.
pub struct Sources {
    /// Paths and URLs of YAML files.
    pub files: Vec<String>,
    /// The values that are written in the task itself.
    pub inline: Map<String, Value>,
    /// The `--set` entries, each with the number by which messages name it.
    pub entries: Vec<(usize, Entry)>,
}

impl Sources {
    /// Reads and merges all the values, and conceals them. `policy` is for the download of a URL.
    pub async fn merge(mut self, helm: &Helm, policy: Policy) -> Result<Values> {
        let reader = Reader { helm, policy };
        let mut values = Values { merged: json!({}), for_helm_4: None, integers: Vec::new() };
        for file in &self.files {
            match reader.values_file(file).await.context("values_files")? {
                Reading::Certain(layer) => values.lay_over(&layer),
                Reading::ByVersion { helm_3, helm_4 } => {
                    let beneath = values.for_helm_4.take().unwrap_or_else(|| values.merged.clone());
                    values.lay_over(&helm_3);
                    values.for_helm_4 = Some(overlay(beneath, helm_4));
                }
            }
        }
        values.lay_over(&self.inline.into());
        // helm applies the entries by their kind, whatever their order on its command line.
        self.entries.sort_by_key(|(_, entry)| entry.kind);
        for (number, entry) in &self.entries {
            reader.apply(entry, &mut values).await.with_context(|| format!("set_values, entry {number}"))?;
        }
        let Values { merged, integers, .. } = &mut values;
        // A later entry may have replaced an integer.
        integers.retain(|(path, number)| value_at(merged, path) == Some(&json!(number)));
        integers.dedup();
        helm.conceal_values(merged);
        Ok(values)
    }
}

impl Values {
    fn lay_over(&mut self, layer: &Value) {
        for values in self.readings_mut() {
            *values = overlay(values.take(), layer.clone());
        }
    }

    /// The merged values, and those for Helm 4 if it has its own.
    fn readings_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        [&mut self.merged].into_iter().chain(&mut self.for_helm_4)
    }
}

/// Reads the files and the URLs that values name.
struct Reader<'a> {
    helm: &'a Helm,
    policy: Policy,
}

impl Reader<'_> {
    async fn values_file(&self, file: &str) -> Result<Reading> {
        if needs_plugin(file) {
            return through_helm(self.helm, Command::new("template").values_file(file)).await.map(Reading::Certain);
        }
        file::read(self.helm, &shown(file), &self.bytes(file).await?).await
    }

    /// Applies one `--set` entry to `values`.
    async fn apply(&self, entry: &Entry, values: &mut Values) -> Result<()> {
        // `--set-json` also takes a whole object in the place of `path=value`.
        if entry.kind == EntryKind::Json && entry.text.trim_start().starts_with('{') {
            let whole = serde_json::from_str(&entry.text).ok().context("it is not JSON")?;
            values.lay_over(&whole);
            return Ok(());
        }
        for (path, mut value) in entry.assignments()? {
            match (entry.kind, &mut value) {
                (EntryKind::Raw, value) => values.integers.extend(whole_numbers(&path, value)),
                (EntryKind::File, Value::Array(names)) => {
                    for name in names {
                        *name = self.text(manifest::text(name)).await?;
                    }
                }
                (EntryKind::File, name) => *name = self.text(manifest::text(name)).await?,
                (EntryKind::Json | EntryKind::Text, _) => {}
            }
            for reading in values.readings_mut() {
                assign(reading, &path, value.clone())?;
            }
        }
        Ok(())
    }

    /// The text of `file`, for `--set-file`.
    async fn text(&self, file: &str) -> Result<Value> {
        if needs_plugin(file) {
            // helm splits an entry at each comma that is not escaped.
            let name = file.replace('\\', r"\\").replace(',', r"\,");
            let command = Command::new("template").hidden_option("set-file", format!("text={name}"));
            return Ok(through_helm(self.helm, command).await?["text"].take());
        }
        let text = String::from_utf8(self.bytes(file).await?).ok();
        Ok(text.with_context(|| format!("{} is not UTF-8 text; encode it with base64", shown(file)))?.into())
    }

    async fn bytes(&self, file: &str) -> Result<Vec<u8>> {
        let bytes = match self.helm.task.carried_files().get(file) {
            Some(bytes) => bytes.clone(),
            None if text::url::is_url(file) => cluster::download(file, true, self.policy).await?.into(),
            None => {
                self.helm.task.expect_file(FilePath::new(file))?;
                host::file::read(FilePath::new(file))?
            }
        };
        host::vault::refuse(&shown(file), &bytes)?;
        Ok(bytes)
    }
}

fn shown(file: &str) -> String {
    if text::url::is_url(file) { redact_url(file) } else { file.into() }
}

/// Whether `file` is a URL that only one of helm's plugins can fetch, such as `secrets://` of helm-secrets.
fn needs_plugin(file: &str) -> bool {
    let is_scheme =
        |scheme: &str| scheme.chars().all(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter));
    file.split_once("://").is_some_and(|(scheme, _)| is_scheme(scheme) && !matches!(scheme, "http" | "https"))
}
