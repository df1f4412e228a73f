//! From one instance of a `helm_release` to an entry of `releases`.

use std::collections::BTreeSet;

use super::arguments::ResourceArguments;
use super::evaluator::Evaluator;
use super::scope::Scope;
use crate::error::{Location, Result};
use crate::mapping::release::{self, Settings};
use crate::syntax::Block;
use crate::value::{Entries, Origin, Value};

impl Evaluator<'_> {
    /// Adds the release, and returns what a reference to the resource gives.
    pub(super) fn release(&mut self, address: &str, block: &Block, scope: &Scope) -> Result<Value> {
        let at = &block.at;
        let mut arguments = self.arguments(&block.body, scope)?;
        self.apply_ignore_changes_to_release(address, &mut arguments, at)?;
        self.waive_unsupported(address, &mut arguments.values);
        let namespace = self.inputs.environment_variable("HELM_NAMESPACE").unwrap_or("default");
        release::complete(&mut arguments.values, namespace).map_err(|cause| at.error_in(address, cause))?;
        let is_undecided = self.require_known_arguments(&arguments, release::UNSUPPORTED_FLAGS, at)?.is_some();
        match release::reason_to_skip(address, &arguments.values) {
            Some(reason) if !is_undecided => self.warnings.add_skipped(address, &reason, at),
            _ => {
                self.pin_version(address, &mut arguments, at)?;
                if self.require_known_arguments(&arguments, release::CARRIED_OVER, at)?.is_none() {
                    self.add_release(address, &arguments, at)?;
                }
            }
        }
        let mut entries = arguments.values;
        let mut sensitive = arguments.sensitive;
        let mut identity = Entries::new();
        for key in ["name", "namespace"] {
            if let Some(value) = entries.get(key) {
                identity.insert(key.into(), value.clone());
            }
        }
        if identity.keys().any(|key| sensitive.contains(key)) {
            sensitive.extend(["id".into(), "metadata".into()]);
        }
        sensitive.extend(["repository_password".into(), "set_sensitive".into()]);
        if let Some(name) = identity.get("name") {
            entries.insert("id".into(), name.clone());
        }
        entries.insert("status".into(), "deployed".into());
        entries.insert("metadata".into(), metadata(address, identity));
        Ok(Value::bare_block(address.into(), entries, sensitive))
    }

    /// Lets `values` take away an argument for which the release would be skipped.
    fn waive_unsupported(&mut self, address: &str, arguments: &mut Entries) {
        for (name, value) in arguments.iter_mut().filter(|(name, _)| release::is_unsupported(name)) {
            *value = self.with_supplied(&format!("{address}.{name}"), value.clone());
        }
        arguments.retain(|_, value| !value.is_null());
    }

    /// Takes a missing `version` from `values` or the state. Without one the provider stays at the version that it
    /// installed, where `helm` would follow the newest.
    fn pin_version(&mut self, address: &str, arguments: &mut ResourceArguments, at: &Location) -> Result<()> {
        if !(Settings { values: &arguments.values, blocks: &arguments.blocks }).lacks_version(self.files) {
            return Ok(());
        }
        let reference = format!("{address}.version");
        let version = self.value_after_apply(reference.clone(), Origin::UnpinnedVersion, at);
        // YAML reads an unquoted 1.10 as the number 1.1, which is another version.
        if !version.is_unknown() && !matches!(&version, Value::String(text) if !text.trim().is_empty()) {
            return Err(at.error(format!("{reference}: give the chart's version in values, as a string in quotes")));
        }
        arguments.values.insert("version".into(), version);
        arguments.sensitive.insert("version".into());
        Ok(())
    }

    fn add_release(&mut self, address: &str, arguments: &ResourceArguments, at: &Location) -> Result<()> {
        let settings = Settings { values: &arguments.values, blocks: &arguments.blocks };
        let mut warnings = Vec::new();
        let release = settings.release(self.files, &mut warnings).map_err(|cause| at.error_in(address, cause))?;
        for warning in warnings {
            self.warnings.add(at, &format!("{address}: {warning}"));
        }
        // The release is compared with each earlier one.
        self.budget.spend(self.converted.releases.len(), at)?;
        self.converted.add_release(address, release, at)
    }
}

/// The attribute `metadata`, which is an object in version 3 of the provider, and a list of one in version 2. This
/// value answers as either.
fn metadata(address: &str, mut known: Entries) -> Value {
    known.insert("0".into(), Value::bare_block(format!("{address}.metadata[0]"), known.clone(), BTreeSet::new()));
    Value::bare_block(format!("{address}.metadata"), known, BTreeSet::new())
}
