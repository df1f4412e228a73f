//! Fills in the attributes that a block of a typed resource leaves unset.

use super::blocks::BlockWalker;
use crate::error::{Place, Result};
use crate::mapping::fields::Destination;
use crate::mapping::record::Record;
use crate::mapping::{defaults, scalars};
use crate::value::Value;

impl BlockWalker<'_, '_> {
    /// For some attributes Terraform goes on sending what the server once chose, though it would now choose otherwise.
    pub(super) fn keep_from_state(&mut self, record: &mut Record, parent: &str, at: &Place) -> Result<()> {
        if self.evaluator.inputs.state_file.is_none() {
            return Ok(());
        }
        for (name, chosen_now) in defaults::chosen_by_server(record.holder.name(), &record.fields) {
            let reference = format!("{}.{name}", record.info.address);
            let stored = self.evaluator.state.get(&reference).filter(|_| !record.attributes.contains_key(name));
            let Some(stored) = stored.filter(|it| it.text().is_ok_and(|it| !it.is_empty() && *it != chosen_now)) else {
                continue;
            };
            self.evaluator.is_sensitive = true;
            record.info.sensitive.insert(name.into());
            self.evaluator
                .warn(at, format!("{reference} is not set, and keeps its value from the state, as in Terraform"));
            let destination = self.destination(record, parent, name, at)?;
            record
                .store(self.kind, name, destination, &stored, false)
                .map_err(|it| at.error(format!("{reference}: {it}")))?;
        }
        Ok(())
    }

    pub(super) fn fill_defaults(&mut self, record: &mut Record, parent: &str, at: &Place) -> Result<()> {
        let holder = record.holder.name();
        if defaults::is_dropped_if_blank(holder) && record.fields.values().all(|field| field == "") {
            record.fields.clear();
            return Ok(());
        }
        if record.fields.is_empty() && defaults::stays_empty_if_unset(holder) {
            return Ok(());
        }
        let sent = defaults::sent(self.kind, parent, holder).iter().map(|default| (default, true));
        for ((name, text), is_sent) in sent.chain(defaults::implied(holder).iter().map(|default| (default, false))) {
            let Destination::Field(field, expected) = self.destination(record, parent, name, at)? else { continue };
            let mut value = Value::from(*text);
            if record.attributes.get(*name).is_some_and(Value::is_unknown) {
                continue;
            }
            if self.is_ignored(&format!("{}.{name}", record.info.address)) && !record.fields.contains_key(field) {
                // One that is not sent is looked up in the state when it is read.
                if !is_sent {
                    continue;
                }
                let Some(kept) = self.ignored_default(record, parent, name, value, at) else { continue };
                value = kept;
            }
            if is_sent && !record.fields.contains_key(field) {
                // An empty namespace that was asked for is how a Group is bound without one. Only the object needs one.
                let is_own = self.is_own_metadata(record.holder, parent);
                let is_blanked = *name == "namespace" && !is_own && record.attributes.contains_key(*name);
                if !is_blanked {
                    record
                        .store(self.kind, name, Destination::Field(field, expected), &value, true)
                        .map_err(|it| at.error(it))?;
                }
            } else if !record.attributes.contains_key(*name) {
                let (_, referenced) = scalars::attribute(name, &value, expected).map_err(|cause| at.error(cause))?;
                record.attributes.insert((*name).into(), referenced);
            }
        }
        Ok(())
    }
}
