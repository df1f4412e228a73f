//! What `ignore_changes` does to a `helm_release` or a `kubectl_manifest`.
//!
//! For their arguments the state has what Terraform last sent, and not what the cluster has. It serves only as long as
//! the rest of the state shows no change by others.

use serde_json::Value as Json;

use super::arguments::ResourceArguments;
use super::evaluator::Evaluator;
use super::ignore_changes::StateValue;
use crate::error::{Location, Result};
use crate::mapping::{release, release_values};
use crate::value::{Entries, Origin};

/// The arguments of a `helm_release` that give chart values, and that a state records.
const VALUE_ARGUMENTS: &[&str] = &["values", "set", "set_list", "set_sensitive"];

impl Evaluator<'_> {
    /// Replaces the ignored `arguments` of the `helm_release` at `address`.
    pub(super) fn apply_ignore_changes_to_release(
        &mut self,
        address: &str,
        arguments: &mut ResourceArguments,
        at: &Location,
    ) -> Result<()> {
        if !self.ignored.overlaps(address) {
            return Ok(());
        }
        let has_other_values = self.has_other_values(address, arguments);
        for name in [release::CARRIED_OVER, release::UNSUPPORTED_FLAGS].concat() {
            let reference = format!("{address}.{name}");
            let mut stored = self.stored(&reference, at);
            // An upgrade drops whatever it is not given again, so what only the state has counts as set too.
            let is_stored = stored.as_ref().is_ok_and(|value| !value.is_blank());
            if self.ignored.covers(&reference) && (is_stored || (has_other_values && name == "values")) {
                // A stand-in, which `apply_ignore_changes_to_argument` replaces.
                arguments.values.entry(name.into()).or_insert_with(|| "".into());
            }
            if has_other_values && VALUE_ARGUMENTS.contains(&name) {
                stored = Err(Origin::NotInState);
            }
            self.apply_ignore_changes_to_argument(arguments, name, stored, &reference, at)?;
        }
        Ok(())
    }

    /// Whether the state records other values for the release than Terraform gave it. With `set_wo` it records none.
    fn has_other_values(&mut self, address: &str, arguments: &ResourceArguments) -> bool {
        // `metadata` is an object in version 3 of the provider, and a list of one in version 2.
        let places = ["metadata.values", "metadata[0].values"];
        let live = places.iter().find_map(|place| self.state.get(&format!("{address}.{place}"))?.string().ok());
        let Some(live) = live.and_then(|text| serde_json::from_str::<Json>(&text).ok()) else { return false };
        let mut sent = Entries::new();
        for name in VALUE_ARGUMENTS {
            if let Some(stored) = self.state.get(&format!("{address}.{name}"))
                && !stored.is_null()
            {
                sent.insert((*name).into(), stored);
            }
        }
        match release_values::merged(&sent, &arguments.blocks, &mut Vec::new()) {
            Ok(sent) => !release_values::are_recorded_as(&sent.values, &live),
            // What cannot be merged cannot be shown to be what the release has.
            Err(_) => true,
        }
    }

    /// Replaces the ignored `arguments` of the `kubectl_manifest` at `address`.
    pub(super) fn apply_ignore_changes_to_kubectl(
        &mut self,
        address: &str,
        arguments: &mut ResourceArguments,
        at: &Location,
    ) -> Result<()> {
        if !self.ignored.overlaps(address) {
            return Ok(());
        }
        // The provider records one digest of the object as it applied it, and one as it last read it.
        let mut digest =
            |name: &str| self.state.get(&format!("{address}.{name}")).and_then(|value| value.string().ok());
        let is_changed_by_others = digest("yaml_incluster") != digest("live_manifest_incluster");
        for name in ["yaml_body", "override_namespace"] {
            let reference = format!("{address}.{name}");
            let is_outdated = is_changed_by_others && name == "yaml_body";
            let stored = if is_outdated { Err(Origin::NotInState) } else { self.stored(&reference, at) };
            self.apply_ignore_changes_to_argument(arguments, name, stored, &reference, at)?;
        }
        Ok(())
    }

    fn apply_ignore_changes_to_argument(
        &mut self,
        arguments: &mut ResourceArguments,
        name: &str,
        stored: StateValue,
        reference: &str,
        at: &Location,
    ) -> Result<()> {
        let Some(configured) = arguments.values.remove(name) else { return Ok(()) };
        let (value, is_sensitive) = self.track_sensitivity(|this| {
            Ok(match name {
                "name" | "namespace" | "override_namespace" => {
                    this.name_with_ignore_changes(configured, stored, reference, at)
                }
                _ => this.with_ignore_changes(configured, stored, reference, at),
            })
        })?;
        if is_sensitive {
            arguments.sensitive.insert(name.into());
        }
        if !value.is_null() {
            arguments.values.insert(name.into(), value);
        }
        Ok(())
    }
}
