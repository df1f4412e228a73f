//! One entry of a kubeconfig, and the files that it names.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use base64::prelude::*;
use manifest::{Object, text};
use serde_json::Value;

use super::misplaced;

/// The fields of a user that end up in the header `Authorization`.
const HEADER_CREDENTIALS: [&str; 6] = ["token", "tokenFile", "exec", "auth-provider", "username", "password"];

/// A cluster, a user or a context.
#[derive(Clone, Default)]
pub struct Entry {
    pub name: String,
    pub fields: Value,
    /// The kubeconfig that the entry came from, unless that was given inline.
    pub file: Option<PathBuf>,
}

impl Entry {
    /// A text field; empty where it is not set.
    pub fn text(&self, field: &str) -> &str {
        text(&self.fields[field])
    }

    /// A text field that is set. As in kubectl, an empty one is not.
    pub fn get(&self, field: &str) -> Option<&str> {
        self.fields[field].as_str().filter(|value| !value.is_empty())
    }

    pub fn set(&mut self, field: &str, value: impl Into<Value>) {
        self.fields.mapping_at(&[]).insert(field.into(), value.into());
    }

    pub fn remove(&mut self, fields: &[&str]) {
        self.fields.mapping_at(&[]).retain(|field, _| !fields.contains(&field.as_str()));
    }

    /// Whether this user has a token or a password, or a way to get one.
    pub fn has_header_credential(&self) -> bool {
        HEADER_CREDENTIALS.iter().any(|field| self.get(field).is_some() || self.fields[field].is_object())
    }

    pub fn remove_header_credentials(&mut self) {
        self.remove(&HEADER_CREDENTIALS);
    }

    /// Whether `field` names a file, or `<field>-data` holds one.
    pub fn has_file(&self, field: &str) -> bool {
        self.get(field).is_some() || self.get(&format!("{field}-data")).is_some()
    }

    /// A path, taken from the folder of the entry's file.
    pub fn resolve(&self, path: &str) -> PathBuf {
        self.file.as_deref().and_then(Path::parent).unwrap_or(Path::new("")).join(path)
    }

    /// The path in `field`, if that is set.
    pub fn path(&self, field: &str) -> Option<PathBuf> {
        self.get(field).map(|path| self.resolve(path))
    }

    /// The contents of the file that `field` names.
    pub fn read_file(&self, field: &str) -> Result<Vec<u8>> {
        let path = self.resolve(self.text(field));
        misplaced::check_path(&format!("kubeconfig: {field} of {}", self.name), self.text(field), &path)?;
        host::file::read(&path).with_context(|| field.to_owned())
    }

    /// What `<field>-data` holds in base64, or else the file that `field` names.
    pub fn bytes(&self, field: &str) -> Result<Option<Vec<u8>>> {
        // kubectl accepts base64 with line breaks.
        let encoded: String = self.text(&format!("{field}-data")).split_whitespace().collect();
        if encoded.is_empty() {
            return self.get(field).map(|_| self.read_file(field)).transpose();
        }
        BASE64_STANDARD
            .decode(encoded)
            .map(Some)
            .map_err(|_| anyhow!("kubeconfig: {field}-data of {} is not base64", self.name))
    }
}
