//! Finds and reads the folder that a module call names.

use std::rc::Rc;

use text::suggest::did_you_mean;

use super::evaluator::Evaluator;
use super::module_table::ModuleFolder;
use super::providers;
use super::scope::{ModuleId, Scope};
use crate::error::{Class, Location, Result};
use crate::path_text::clean;
use crate::syntax::Block;

/// Where a module call leads.
pub(super) enum ModuleSource {
    Local(ModuleFolder),
    Installed(ModuleFolder),
    /// The task names the call among the modules to skip.
    Skipped,
}

impl Evaluator<'_> {
    /// Finds the module that `call` names. `scope` is that of the calling module, whose folder is `parent`: OpenTofu
    /// allows variables in a source.
    pub(super) fn source(&mut self, parent: &ModuleFolder, call: &Block, scope: &Scope) -> Result<ModuleSource> {
        let address = parent.address_of(call);
        if self.inputs.skipped_modules.contains(&address) {
            return Ok(ModuleSource::Skipped);
        }
        let source = self.string_argument(call, "source", scope)?.ok_or_else(|| call.at.error("source is required"))?;
        if matches!(source.split('/').next(), Some("." | "..")) {
            let path = clean(&format!("{}/{source}", parent.path));
            return self.modules.read_folder(self.files, path, parent, call).map(ModuleSource::Local);
        }
        let version = self.string_argument(call, "version", scope)?;
        let installed = self.modules.installed(self.files, self.inputs.data_folder())?;
        match installed.folder(self.files, &parent.key_of(call), &source, version.as_deref()).map(clean) {
            Ok(path) => self.modules.read_folder(self.files, path, parent, call).map(ModuleSource::Installed),
            // Without the module the list of objects would be partial, and a prune would delete the rest.
            Err(reason) => {
                let advice = format!("run `terraform init`, or leave it out with skip_modules: [{address}]");
                Err(call.at.error_of_class(Class::Fatal, format!("{address}: {reason}; {advice}")))
            }
        }
    }

    /// Fails for a module to skip that the configuration does not call, since the one that was meant would then be
    /// converted.
    pub(super) fn check_skipped_modules(&mut self) -> Result<()> {
        let root = self.modules[ModuleId::ROOT].folder.clone();
        for address in &self.inputs.skipped_modules {
            self.check_is_called(address, &root)?;
        }
        Ok(())
    }

    fn check_is_called(&mut self, address: &str, folder: &ModuleFolder) -> Result<()> {
        let mut calls = Vec::new();
        for (_, call) in folder.config.all("module") {
            let own_address = folder.address_of(call);
            if own_address == address {
                return Ok(());
            }
            if address.starts_with(&format!("{own_address}.")) {
                return match self.speculate(|this| this.source(folder, call, &Scope::default()))? {
                    Some(ModuleSource::Local(inner) | ModuleSource::Installed(inner)) => {
                        self.check_is_called(address, &inner)
                    }
                    Some(ModuleSource::Skipped) | None => Ok(()),
                };
            }
            calls.push(own_address);
        }
        let hint = did_you_mean(address, calls.iter().map(String::as_str));
        let cause = format!("{address} names no module; write module.NAME, without instance keys{hint}");
        Err(Location::without_line("skip_modules").error(cause))
    }

    fn string_argument(&mut self, call: &Block, name: &str, scope: &Scope) -> Result<Option<Rc<str>>> {
        let Some(expression) = call.body.attribute(name) else { return Ok(None) };
        let value = self.evaluate_unmarked(expression, scope)?;
        self.require_known(&value, &expression.at)?;
        value.string().map(Some).map_err(|cause| expression.at.error_in(name, cause))
    }

    /// Whether the module, or one that it calls, may have a resource that is converted.
    pub(super) fn holds_objects(&mut self, folder: &ModuleFolder) -> Result<bool> {
        if let Some(known) = self.modules.holds_objects(folder) {
            return Ok(known);
        }
        let mut holds =
            folder.config.all("resource").any(|(_, block)| providers::of_resource(block, self.inputs).is_some());
        for (_, call) in folder.config.all("module") {
            if holds {
                break;
            }
            holds = match self.speculate(|this| this.source(folder, call, &Scope::default()))? {
                Some(ModuleSource::Local(inner) | ModuleSource::Installed(inner)) => self.holds_objects(&inner)?,
                // A module that cannot be looked into must not be passed over in silence.
                Some(ModuleSource::Skipped) | None => true,
            };
        }
        self.modules.note_holds_objects(folder, holds);
        Ok(holds)
    }
}
