//! From one instance of a `helm_release` to an entry of `releases`.

use std::collections::BTreeSet;

use super::arguments::Arguments;
use super::evaluator::Evaluator;
use super::scope::Scope;
use crate::conversion::Release;
use crate::error::{Place, Result};
use crate::mapping::release::{self, Settings};
use crate::syntax::Block;
use crate::value::{Entries, Origin, Value};

impl Evaluator<'_> {
    /// Adds the release, and returns what a reference to the resource gives.
    pub(super) fn release(&mut self, address: &str, block: &Block, scope: &Scope) -> Result<Value> {
        let at = &block.at;
        let mut arguments = self.arguments(&block.body, scope)?;
        self.keep_ignored_of_release(address, &mut arguments, at)?;
        self.waive_unsupported(address, &mut arguments.values);
        let namespace = self.inputs.setting("HELM_NAMESPACE").unwrap_or("default");
        release::complete(&mut arguments.values, namespace).map_err(|cause| at.error(format!("{address}: {cause}")))?;
        let is_undecided = self.demand_arguments(&arguments, release::UNSUPPORTED_FLAGS, at)?.is_some();
        match release::reason_to_skip(address, &arguments.values) {
            Some(reason) if !is_undecided => self.skip(address, &reason, at),
            _ => {
                self.pin_version(address, &mut arguments, at)?;
                if self.demand_arguments(&arguments, release::CARRIED_OVER, at)?.is_none() {
                    self.add_release(address, &arguments, at)?;
                }
            }
        }
        let (mut entries, mut sensitive) = (arguments.values, arguments.sensitive);
        let identity: Entries =
            ["name", "namespace"].iter().filter_map(|key| Some(((*key).into(), entries.get(*key)?.clone()))).collect();
        if identity.keys().any(|key| sensitive.contains(key)) {
            sensitive.extend(["id".into(), "metadata".into()]);
        }
        sensitive.extend(["repository_password".into(), "set_sensitive".into()]);
        entries.extend(identity.get("name").map(|name| ("id".into(), name.clone())));
        entries.insert("status".into(), "deployed".into());
        entries.insert("metadata".into(), metadata(address, identity));
        Ok(Value::bare_block(address.into(), entries, sensitive))
    }

    /// Lets `values` take away an argument for which the release would be skipped.
    fn waive_unsupported(&mut self, address: &str, arguments: &mut Entries) {
        for (name, value) in arguments.iter_mut().filter(|(name, _)| release::is_unsupported(name)) {
            *value = self.unless_supplied(&format!("{address}.{name}"), value.clone());
        }
        arguments.retain(|_, value| !value.is_null());
    }

    /// Without a version the provider stays at the one that it installed, where `helm` would follow the newest.
    fn pin_version(&mut self, address: &str, arguments: &mut Arguments, at: &Place) -> Result<()> {
        if !(Settings { values: &arguments.values, blocks: &arguments.blocks }).lacks_version(self.files) {
            return Ok(());
        }
        let reference = format!("{address}.version");
        let version = self.applied(reference.clone(), Origin::Unpinned, at);
        // YAML reads an unquoted 1.10 as the number 1.1, which is another version.
        if !version.is_unknown() && !matches!(&version, Value::Text(text) if !text.trim().is_empty()) {
            return Err(at.error(format!("{reference}: give the chart's version in values, as a string in quotes")));
        }
        arguments.values.insert("version".into(), version);
        arguments.sensitive.insert("version".into());
        Ok(())
    }

    fn add_release(&mut self, address: &str, arguments: &Arguments, at: &Place) -> Result<()> {
        let failed = |cause| at.error(format!("{address}: {cause}"));
        let settings = Settings { values: &arguments.values, blocks: &arguments.blocks };
        let (release, remarks) = settings.release(self.files).map_err(failed)?;
        remarks.iter().for_each(|remark| self.warn(at, format!("{address}: {remark}")));
        let is_same =
            |other: &Release| ["release_name", "release_namespace"].iter().all(|key| other[*key] == release[*key]);
        if self.conversion.releases.iter().any(is_same) {
            return Err(failed("another resource is the same release".into()));
        }
        self.spend_steps(self.conversion.releases.len(), at)?;
        self.conversion.releases.push(release);
        self.conversion.addresses.push(address.into());
        Ok(())
    }
}

/// It is an object in version 3 of the provider, and a list of one in version 2. This answers as either.
fn metadata(address: &str, mut known: Entries) -> Value {
    known.insert("0".into(), Value::bare_block(format!("{address}.metadata[0]"), known.clone(), BTreeSet::new()));
    Value::bare_block(format!("{address}.metadata"), known, BTreeSet::new())
}
