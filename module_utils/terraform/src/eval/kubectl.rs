//! The kubectl provider: `kubectl_manifest`, and the data sources that split files for it.

use std::collections::BTreeSet;

use manifest::Object;
use manifest::schema::Type;

use super::arguments::Arguments;
use super::evaluator::Evaluator;
use super::scope::Scope;
use crate::error::{Place, Result};
use crate::functions::glob;
use crate::mapping::kubectl;
use crate::syntax::Block;
use crate::types::ValueType;
use crate::value::{Entries, Value};

/// What a reference to a `kubectl_manifest` finds in its object.
const READ_BACK: [&str; 5] = ["id", "api_version", "kind", "name", "namespace"];

impl Evaluator<'_> {
    /// Adds the object, and returns what a reference to the resource gives.
    pub(super) fn kubectl_manifest(&mut self, address: &str, block: &Block, scope: &Scope) -> Result<Value> {
        let (mut arguments, at) = (self.arguments(&block.body, scope)?, &block.at);
        self.keep_ignored_of_kubectl(address, &mut arguments, at)?;
        let needed = ["yaml_body", "override_namespace", "ignore_fields"];
        let read_back = match self.demand_arguments(&arguments, &needed, at)? {
            Some(unknown) => READ_BACK.map(|_| Some(unknown.clone())),
            None => self.add_kubectl_object(address, &arguments.values, at)?,
        };
        arguments.values.extend(READ_BACK.iter().zip(read_back).filter_map(|(name, it)| Some(((*name).into(), it?))));
        arguments.sensitive.insert("yaml_body".into());
        arguments.sensitive.extend(READ_BACK.iter().filter(|_| self.is_sensitive).map(|name| (*name).into()));
        Ok(Value::bare_block(address.into(), arguments.values, arguments.sensitive))
    }

    fn add_kubectl_object(&mut self, address: &str, arguments: &Entries, at: &Place) -> Result<[Option<Value>; 5]> {
        let failed = |cause| at.error(format!("{address}: yaml_body: {cause}"));
        let text = |name: &str| arguments.get(name).map_or(Ok("".into()), Value::text).map_err(failed);
        let (mut object, has_more) = kubectl::first_object(&text("yaml_body")?).map_err(failed)?;
        if has_more {
            self.warn(
                at,
                format!("the provider applies only the first document of {address}, so the rest is left out"),
            );
        }
        if let Some(fields) = arguments.get("ignore_fields") {
            self.replace_ignored_fields(&mut object, fields, address, at)?;
        }
        let namespace = text("override_namespace")?;
        if !namespace.is_empty() {
            object.set_meta("namespace", &*namespace);
        }
        let has_namespace = !object.namespace().is_empty();
        let written_namespace = if has_namespace { object.namespace().into() } else { Value::null(ValueType::Text) };
        kubectl::settle_namespace(&mut object);
        let [api_version, kind, name] = [object.api_version(), object.kind(), object.name()].map(Value::from);
        // It shows whether the kind has namespaces, which only the cluster knows of a custom one.
        let id = (has_namespace || Type::of(&object).is_some()).then(|| kubectl::self_link(&object).into());
        self.add_object(address, object, at)?;
        Ok([id, Some(api_version), Some(kind), Some(name), Some(written_namespace)])
    }

    /// The value of a data source, if it is one of this provider's that read only texts and files.
    pub(super) fn kubectl_data_source(&mut self, address: &str, block: &Block, scope: &Scope) -> Result<Option<Value>> {
        let results: &[&str] = match (block.name.as_str(), block.labels[0].as_str()) {
            ("data", "kubectl_file_documents" | "kubectl_path_documents") => &["documents", "manifests"],
            ("data", "kubectl_filename_list") => &["matches", "basenames"],
            _ => return Ok(None),
        };
        let Arguments { mut values, sensitive, .. } = self.arguments(&block.body, scope)?;
        let ((first, second), is_sensitive) = self.track_sensitivity(|this| {
            this.is_sensitive = !sensitive.is_empty() || values.contains_key("sensitive_vars");
            if let Some(unknown) = Value::unknown_among(values.values()) {
                return Ok((unknown.clone(), unknown));
            }
            this.read_documents(address, block, &values)
        })?;
        values.extend([(results[0].into(), first), (results[1].into(), second)]);
        let sensitive = if is_sensitive { values.keys().cloned().collect() } else { BTreeSet::new() };
        Ok(Some(Value::bare_block(address.into(), values, sensitive)))
    }

    fn read_documents(&mut self, address: &str, block: &Block, arguments: &Entries) -> Result<(Value, Value)> {
        let failed = |cause| block.at.error_in(address, cause);
        let text =
            |name: &str| arguments.get(name).ok_or(format!("{name} is required")).and_then(Value::text).map_err(failed);
        let texts = if block.labels[0] == "kubectl_file_documents" {
            vec![text("content")?.to_string()]
        } else {
            // The provider's patterns know neither `**` nor braces.
            let pattern = text("pattern")?.replace("**", "*").replace('{', "[{]").replace('}', "[}]");
            let root = if pattern.starts_with('/') { "/" } else { "" };
            self.spend_steps(200, &block.at)?;
            let paths = glob(self.files, root, pattern.trim_start_matches('/')).map_err(failed)?;
            let paths: Vec<_> = paths.iter().map(|path| format!("{root}{path}")).collect();
            if paths.is_empty() {
                self.warn(&block.at, format!("the pattern of {address} matches no file"));
            }
            if block.labels[0] == "kubectl_filename_list" {
                let names = paths.iter().filter_map(|path| path.rsplit('/').next());
                return Ok((Value::texts(paths.iter().map(String::as_str)), Value::texts(names)));
            }
            paths.iter().map(|path| self.read_document_file(path, arguments, &block.at)).collect::<Result<_>>()?
        };
        self.spend_steps(texts.iter().map(String::len).sum::<usize>() / 4, &block.at)?;
        kubectl::documents_and_manifests(&texts).map_err(failed)
    }

    fn read_document_file(&mut self, path: &str, arguments: &Entries, at: &Place) -> Result<String> {
        if arguments.get("disable_template").is_some_and(|flag| flag.boolean() == Ok(true)) {
            let shown = if self.is_sensitive { "a file of documents".into() } else { self.files.shown(path) };
            return self.files.read_text(path).map_err(|cause| at.error(format!("{shown}: {cause}")));
        }
        let mut variables = Entries::new();
        for given in ["vars", "sensitive_vars"].iter().filter_map(|name| arguments.get(*name)) {
            let texts = ValueType::Map(ValueType::Text.into()).convert(given).and_then(|it| it.entries().cloned());
            variables.extend(texts.map_err(|cause| at.error(format!("vars: {cause}")))?);
        }
        let rendered = self.render_file(path, &variables, at)?;
        Ok(rendered.text().map_err(|cause| at.error(format!("a template's result: {cause}")))?.to_string())
    }
}
