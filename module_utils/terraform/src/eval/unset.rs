//! Fills in the attributes that a block of a typed resource leaves unset.

use super::blocks::BlockWalker;
use crate::error::{Location, Result};
use crate::mapping::fields::Destination;
use crate::mapping::record::Record;
use crate::mapping::{defaults, scalars};
use crate::value::Value;

impl BlockWalker<'_, '_> {
    /// Takes from the state the attributes for which Terraform goes on sending what the server once chose, though the
    /// server would now choose otherwise.
    pub(super) fn keep_from_state(&mut self, record: &mut Record, parent: &str, at: &Location) -> Result<()> {
        if self.evaluator.inputs.state_file.is_none() {
            return Ok(());
        }
        for (name, chosen_now) in defaults::chosen_by_server(record.api_type.name(), &record.fields) {
            let reference = format!("{}.{name}", record.info.address);
            if record.attributes.contains_key(name) {
                continue;
            }
            let Some(stored) = self.evaluator.state.get(&reference) else { continue };
            if !stored.string().is_ok_and(|chosen_then| !chosen_then.is_empty() && *chosen_then != chosen_now) {
                continue;
            }
            self.evaluator.is_sensitive = true;
            record.info.sensitive.insert(name.into());
            self.evaluator
                .warnings
                .add(at, &format!("{reference} is not set, and keeps its value from the state, as in Terraform"));
            let destination = self.destination(record, parent, name, at)?;
            record
                .store(self.kind, name, destination, &stored, false)
                .map_err(|cause| at.error_in(&reference, cause))?;
        }
        Ok(())
    }

    /// Adds the provider's defaults to `record`: some to what is sent, and the others only to what references see.
    pub(super) fn fill_defaults(&mut self, record: &mut Record, parent: &str, at: &Location) -> Result<()> {
        let api_type = record.api_type.name();
        if defaults::is_dropped_if_blank(api_type) && record.fields.values().all(|field| field == "") {
            record.fields.clear();
            return Ok(());
        }
        if record.fields.is_empty() && defaults::stays_empty_if_unset(api_type) {
            return Ok(());
        }
        let sent = defaults::sent(self.kind, parent, api_type).iter().map(|default| (default, true));
        for ((name, text), is_sent) in sent.chain(defaults::implied(api_type).iter().map(|default| (default, false))) {
            let Destination::Field(field, expected) = self.destination(record, parent, name, at)? else { continue };
            let mut value = Value::from(*text);
            if record.attributes.get(*name).is_some_and(Value::is_unknown) {
                continue;
            }
            if self.is_ignored(&format!("{}.{name}", record.info.address)) && !record.fields.contains_key(field) {
                // A default that is not sent is looked up in the state when it is read.
                if !is_sent {
                    continue;
                }
                let Some(kept) = self.ignored_default(record, parent, name, value, at) else { continue };
                value = kept;
            }
            if is_sent && !record.fields.contains_key(field) {
                // An empty namespace that was asked for is how a Group is bound without one. Only the object needs one.
                let is_own = self.is_own_metadata(record.api_type, parent);
                let is_blanked = *name == "namespace" && !is_own && record.attributes.contains_key(*name);
                if !is_blanked {
                    record
                        .store(self.kind, name, Destination::Field(field, expected), &value, true)
                        .map_err(|cause| at.error(cause))?;
                }
            } else if !record.attributes.contains_key(*name) {
                let (_, referenced) = scalars::attribute(name, &value, expected).map_err(|cause| at.error(cause))?;
                record.attributes.insert((*name).into(), referenced);
            }
        }
        Ok(())
    }
}
