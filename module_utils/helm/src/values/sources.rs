//! Reads the places that values come from, in helm's order: files, the task's own, and then the entries.

use std::path::Path as FilePath;

use anyhow::{Context, Result, ensure};
use cluster::{Policy, redact_url};
use manifest::chart_values::{Entry, EntryKind, assign, overlay, value_at, whole_numbers};
use serde_json::{Map, Value, json};

use super::Values;
use crate::command::Command;
use crate::program::Helm;

/// Where a task's values are.
pub struct Sources {
    /// Paths and URLs of YAML files.
    pub files: Vec<String>,
    /// Those in the task itself.
    pub inline: Map<String, Value>,
    /// Each with the number by which messages name it.
    pub entries: Vec<(usize, Entry)>,
}

impl Sources {
    /// Reads and merges them all. `policy` is for URLs.
    pub async fn merge(mut self, helm: &Helm, policy: Policy) -> Result<Values> {
        let reader = Reader { helm, policy };
        let mut values = Values { merged: json!({}), whole_numbers: Vec::new() };
        for file in &self.files {
            for document in reader.documents(file).await.context("values_files")? {
                values.merged = overlay(values.merged, document);
            }
        }
        values.merged = overlay(values.merged, self.inline.into());
        self.entries.sort_by_key(|(_, entry)| entry.kind);
        for (number, entry) in &self.entries {
            reader.apply(entry, &mut values).await.with_context(|| format!("set_values, entry {number}"))?;
        }
        let Values { merged, whole_numbers } = &mut values;
        whole_numbers.retain(|(path, number)| value_at(merged, path) == Some(&json!(number)));
        whole_numbers.dedup();
        helm.conceal_values(merged);
        Ok(values)
    }
}

struct Reader<'a> {
    helm: &'a Helm,
    policy: Policy,
}

impl Reader<'_> {
    async fn documents(&self, file: &str) -> Result<Vec<Value>> {
        if is_for_helm_alone(file) {
            // helm reads this flag as a row of CSV.
            return Ok(vec![self.through_helm("values", format!("\"{}\"", file.replace('"', "\"\""))).await?]);
        }
        let name = if cluster::is_url(file) { redact_url(file) } else { file.into() };
        let loaded = manifest::load_for_helm(&name, &self.bytes(file).await?)?;
        loaded.warnings.into_iter().for_each(|warning| self.helm.task.warn(warning));
        let mut documents = loaded.documents;
        if documents.len() > 1 && !self.helm.version().await?.merges_documents() {
            self.helm.task.warn(format!("{name}: Helm 3 reads only the first of its {} documents.", documents.len()));
            documents.truncate(1);
        }
        ensure!(documents.iter().all(Value::is_object), "{name}: it is not a mapping of values");
        Ok(documents)
    }

    async fn apply(&self, entry: &Entry, values: &mut Values) -> Result<()> {
        if entry.kind == EntryKind::Json && entry.text.trim_start().starts_with('{') {
            let whole = serde_json::from_str(&entry.text).ok().context("it is not JSON")?;
            values.merged = overlay(values.merged.take(), whole);
            return Ok(());
        }
        for (path, mut value) in entry.assignments()? {
            match (entry.kind, &mut value) {
                (EntryKind::Raw, value) => values.whole_numbers.extend(whole_numbers(&path, value)),
                (EntryKind::File, Value::Array(names)) => {
                    for name in names {
                        *name = self.text(manifest::text(name)).await?;
                    }
                }
                (EntryKind::File, name) => *name = self.text(manifest::text(name)).await?,
                (EntryKind::Json | EntryKind::Text, _) => {}
            }
            assign(&mut values.merged, &path, value)?;
        }
        Ok(())
    }

    async fn text(&self, file: &str) -> Result<Value> {
        if is_for_helm_alone(file) {
            let name = file.replace('\\', r"\\").replace(',', r"\,");
            return Ok(self.through_helm("set-file", format!("text={name}")).await?["text"].take());
        }
        let text = String::from_utf8(self.bytes(file).await?).ok();
        Ok(text.with_context(|| format!("{} is not UTF-8 text; encode it with base64", redact_url(file)))?.into())
    }

    async fn bytes(&self, file: &str) -> Result<Vec<u8>> {
        match self.helm.task.carried_files().get(file) {
            Some(bytes) => Ok(bytes.clone()),
            None if cluster::is_url(file) => Ok(cluster::download(file, true, self.policy).await?.into()),
            None => manifest::read_file(FilePath::new(file)),
        }
    }

    /// The values that helm makes of one flag, as a chart that does nothing else prints them.
    async fn through_helm(&self, flag: &str, value: String) -> Result<Value> {
        self.helm.private_file("echo/Chart.yaml", "{apiVersion: v2, name: echo, version: 1.0.0}")?;
        self.helm.private_file("echo/templates/echo.yaml", "values: {{ toJson .Values | quote }}")?;
        let command = Command::new("template").operand(self.helm.scratch("echo")?.display()).option(flag, value);
        let printed = manifest::load("helm's output", self.helm.run(command).await?.stdout.as_bytes())?.documents;
        let values = printed.first().and_then(|document| serde_json::from_str(document["values"].as_str()?).ok());
        values.context("helm printed no values")
    }
}

/// Such as a URL of the plugin helm-secrets.
fn is_for_helm_alone(file: &str) -> bool {
    let is_scheme =
        |scheme: &str| scheme.chars().all(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter));
    file.split_once("://").is_some_and(|(scheme, _)| is_scheme(scheme) && !matches!(scheme, "http" | "https"))
}
