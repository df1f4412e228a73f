//! The kubectl provider: `kubectl_manifest`, and the data sources that split files for it.

use std::collections::BTreeSet;

use manifest::Object;
use manifest::schema::Type;

use super::arguments::ResourceArguments;
use super::evaluator::Evaluator;
use super::scope::Scope;
use crate::error::{Cause, Location, Result};
use crate::functions::{glob, overhead};
use crate::mapping::kubectl;
use crate::syntax::Block;
use crate::types::ValueType;
use crate::value::{Entries, Value};

/// The attributes of a `kubectl_manifest` that come from its object.
const READ_BACK: [&str; 5] = ["id", "api_version", "kind", "name", "namespace"];

impl Evaluator<'_> {
    /// Adds the object, and returns what a reference to the resource gives.
    pub(super) fn kubectl_manifest(&mut self, address: &str, block: &Block, scope: &Scope) -> Result<Value> {
        let mut arguments = self.arguments(&block.body, scope)?;
        let at = &block.at;
        self.apply_ignore_changes_to_kubectl(address, &mut arguments, at)?;
        let needed = ["yaml_body", "override_namespace", "ignore_fields"];
        let read_back = match self.require_known_arguments(&arguments, &needed, at)? {
            Some(unknown) => READ_BACK.map(|name| (name, unknown.clone())).into(),
            None => self.add_kubectl_object(address, &arguments.values, at)?,
        };
        for (name, value) in read_back {
            arguments.values.insert(name.into(), value);
        }
        // The provider's schema marks the body as sensitive.
        arguments.sensitive.insert("yaml_body".into());
        if self.is_sensitive {
            arguments.sensitive.extend(READ_BACK.map(String::from));
        }
        Ok(Value::bare_block(address.into(), arguments.values, arguments.sensitive))
    }

    /// Adds the object, and returns those of the [`READ_BACK`] attributes that need no cluster.
    fn add_kubectl_object(
        &mut self,
        address: &str,
        arguments: &Entries,
        at: &Location,
    ) -> Result<Vec<(&'static str, Value)>> {
        let failed = |cause: Cause| at.error(format!("{address}: yaml_body: {cause}"));
        let text = |name: &str| match arguments.get(name) {
            Some(value) => value.string().map_err(failed),
            None => Ok("".into()),
        };
        let (mut object, has_more) = kubectl::first_object(&text("yaml_body")?).map_err(failed)?;
        if has_more {
            self.warnings.add(
                at,
                &format!("the provider applies only the first document of {address}, so the rest is left out"),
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
        let written_namespace = if has_namespace { object.namespace().into() } else { Value::null(ValueType::String) };
        kubectl::set_default_namespace(&mut object);
        let mut read_back = vec![
            ("api_version", object.api_version().into()),
            ("kind", object.kind().into()),
            ("name", object.name().into()),
            ("namespace", written_namespace),
        ];
        // The id shows whether the kind is namespaced, which only the cluster knows of a custom one.
        if has_namespace || Type::of(&object).is_some() {
            read_back.push(("id", kubectl::self_link(&object).into()));
        }
        self.add_object(address, object, at)?;
        Ok(read_back)
    }

    /// The value of a data source, if it is one of this provider's that read only texts and files.
    pub(super) fn kubectl_data_source(&mut self, address: &str, block: &Block, scope: &Scope) -> Result<Option<Value>> {
        let result_names = match (block.name.as_str(), block.labels[0].as_str()) {
            ("data", "kubectl_file_documents" | "kubectl_path_documents") => ["documents", "manifests"],
            ("data", "kubectl_filename_list") => ["matches", "basenames"],
            _ => return Ok(None),
        };
        let ResourceArguments { mut values, sensitive, .. } = self.arguments(&block.body, scope)?;
        let ((first, second), is_sensitive) = self.track_sensitivity(|this| {
            this.is_sensitive = !sensitive.is_empty() || values.contains_key("sensitive_vars");
            if let Some(unknown) = Value::unknown_among(values.values()) {
                return Ok((unknown.clone(), unknown));
            }
            this.read_documents(address, block, &values)
        })?;
        values.extend(result_names.map(String::from).into_iter().zip([first, second]));
        let sensitive = if is_sensitive { values.keys().cloned().collect() } else { BTreeSet::new() };
        Ok(Some(Value::bare_block(address.into(), values, sensitive)))
    }

    /// The two results of one of the provider's data sources.
    fn read_documents(&mut self, address: &str, block: &Block, arguments: &Entries) -> Result<(Value, Value)> {
        let failed = |cause| block.at.error_in(address, cause);
        let text = |name: &str| match arguments.get(name) {
            Some(value) => value.string().map_err(failed),
            None => Err(failed(format!("{name} is required").into())),
        };
        let texts = if block.labels[0] == "kubectl_file_documents" {
            vec![text("content")?.to_string()]
        } else {
            // The provider's patterns know neither `**` nor braces.
            let pattern = text("pattern")?.replace("**", "*").replace('{', "[{]").replace('}', "[}]");
            let root = if pattern.starts_with('/') { "/" } else { "" };
            self.budget.spend(overhead("fileset"), &block.at)?;
            let paths = glob(self.files, root, pattern.trim_start_matches('/')).map_err(failed)?;
            let paths: Vec<_> = paths.iter().map(|path| format!("{root}{path}")).collect();
            if paths.is_empty() {
                self.warnings.add(&block.at, &format!("the pattern of {address} matches no file"));
            }
            if block.labels[0] == "kubectl_filename_list" {
                let names = paths.iter().filter_map(|path| path.rsplit('/').next());
                return Ok((Value::strings(paths.iter().map(String::as_str)), Value::strings(names)));
            }
            paths.iter().map(|path| self.read_document_file(path, arguments, &block.at)).collect::<Result<_>>()?
        };
        // Parsing YAML and writing it again costs far more for each byte than copying does.
        self.budget.spend(texts.iter().map(String::len).sum::<usize>() / 4, &block.at)?;
        kubectl::documents_and_manifests(&texts).map_err(failed)
    }

    fn read_document_file(&mut self, path: &str, arguments: &Entries, at: &Location) -> Result<String> {
        if arguments.get("disable_template").is_some_and(|flag| flag.boolean() == Ok(true)) {
            let shown = if self.is_sensitive { "a file of documents".into() } else { self.files.shown(path) };
            return self.files.read_text(path).map_err(|cause| at.error_in(&shown, cause));
        }
        let mut variables = Entries::new();
        for given in ["vars", "sensitive_vars"].iter().filter_map(|name| arguments.get(*name)) {
            let texts = ValueType::Map(ValueType::String.into()).convert(given).and_then(|map| map.entries().cloned());
            variables.extend(texts.map_err(|cause| at.error_in("vars", cause))?);
        }
        let rendered = self.render_file(path, &variables, at)?;
        Ok(rendered.string().map_err(|cause| at.error_in("a template's result", cause))?.to_string())
    }
}
