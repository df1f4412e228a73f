//! From one instance of a `helm_release` to an entry of `releases`.

use std::collections::BTreeSet;

use super::evaluator::Evaluator;
use super::scope::Scope;
use crate::conversion::Release;
use crate::error::Result;
use crate::mapping::release::{self, Settings};
use crate::syntax::Block;
use crate::value::{Entries, Origin, Value};

impl Evaluator<'_> {
    /// Adds the release, and returns what a reference to the resource gives.
    pub(super) fn release(&mut self, address: &str, block: &Block, scope: &Scope) -> Result<Value> {
        let (mut arguments, at) = (self.arguments(&block.body, scope)?, &block.at);
        let failed = |cause| at.error(format!("{address}: {cause}"));
        let namespace = self.inputs.setting("HELM_NAMESPACE").unwrap_or("default");
        release::complete(&mut arguments.values, namespace).map_err(failed)?;
        if let Some(reason) = release::reason_to_skip(&arguments.values) {
            self.skip(address, reason, at);
        } else if self.demand_arguments(&arguments, release::CARRIED_OVER, at)?.is_none() {
            let is_pinned = arguments.values.get("version").is_some_and(|version| !version.is_empty_text());
            let installed_version = (!is_pinned).then(|| self.applied(format!("{address}.version"), Origin::Apply, at));
            let settings = Settings { values: &arguments.values, blocks: &arguments.blocks, installed_version };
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
}

/// It is an object in version 3 of the provider, and a list of one in version 2. This answers as either.
fn metadata(address: &str, mut known: Entries) -> Value {
    known.insert("0".into(), Value::bare_block(format!("{address}.metadata[0]"), known.clone(), BTreeSet::new()));
    Value::bare_block(format!("{address}.metadata"), known, BTreeSet::new())
}
