//! Finds and reads the folder that a module call names.

use std::rc::Rc;

use text::suggest::did_you_mean;

use super::evaluator::Evaluator;
use super::providers;
use super::scope::Scope;
use crate::config::Config;
use crate::error::{Class, Place, Result};
use crate::installed::Installed;
use crate::path_text::clean;
use crate::syntax::Block;

const DEEPEST_MODULE: usize = 32;

pub(super) enum Source {
    Local(Folder),
    Installed(Folder),
    /// The task names it among the modules to skip.
    Skipped,
}

/// A module's files, apart from any instance of it.
#[derive(Clone)]
pub(super) struct Folder {
    pub path: String,
    pub config: Rc<Config>,
    /// What the keys of its calls begin with among the installed modules, such as `app.`.
    pub key_prefix: String,
    pub depth: usize,
}

impl Evaluator<'_> {
    /// `scope` is that of the calling module, whose folder is `parent`. OpenTofu allows variables in a source.
    pub(super) fn source(&mut self, parent: &Folder, call: &Block, scope: &Scope) -> Result<Source> {
        let key = format!("{}{}", parent.key_prefix, call.labels[0]);
        let address = address_of_call(&key);
        if self.inputs.skipped_modules.contains(&address) {
            return Ok(Source::Skipped);
        }
        let source = self.setting(call, "source", scope)?.ok_or_else(|| call.at.error("source is required"))?;
        if matches!(source.split('/').next(), Some("." | "..")) {
            return self.folder(clean(&format!("{}/{source}", parent.path)), &key, parent, call).map(Source::Local);
        }
        let version = self.setting(call, "version", scope)?;
        let installed = match &mut self.installed {
            Some(installed) => installed,
            unread => unread.insert(Installed::read(self.files, self.inputs.data_folder())?),
        };
        match installed.folder(self.files, &key, &source, version.as_deref()).map(clean) {
            Ok(path) => self.folder(path, &key, parent, call).map(Source::Installed),
            // Without the module the list of objects would be partial, and a prune would delete the rest.
            Err(reason) => {
                let advice = format!("run `terraform init`, or leave it out with skip_modules: [{address}]");
                Err(call.at.error_of_class(Class::Fatal, format!("{address}: {reason}; {advice}")))
            }
        }
    }

    /// Fails for a module to skip that the configuration does not call, since the one that was meant would be converted.
    pub(super) fn check_skipped_modules(&mut self) -> Result<()> {
        let root = self.modules[0].folder.clone();
        self.inputs.skipped_modules.iter().try_for_each(|address| self.check_is_called(address, &root))
    }

    fn check_is_called(&mut self, address: &str, folder: &Folder) -> Result<()> {
        let mut calls = Vec::new();
        for (_, call) in folder.config.all("module") {
            let own_address = address_of_call(&format!("{}{}", folder.key_prefix, call.labels[0]));
            if own_address == address {
                return Ok(());
            }
            if address.starts_with(&format!("{own_address}.")) {
                return match self.attempt(|this| this.source(folder, call, &Scope::default()))? {
                    Some(Source::Local(inner) | Source::Installed(inner)) => self.check_is_called(address, &inner),
                    Some(Source::Skipped) | None => Ok(()),
                };
            }
            calls.push(own_address);
        }
        let hint = did_you_mean(address, calls.iter().map(String::as_str));
        let cause = format!("{address} names no module; write module.NAME, without instance keys{hint}");
        Err(Place::without_line("skip_modules").error(cause))
    }

    fn setting(&mut self, call: &Block, name: &str, scope: &Scope) -> Result<Option<Rc<str>>> {
        let Some(expression) = call.body.attribute(name) else { return Ok(None) };
        let value = self.track_sensitivity(|this| this.evaluate(expression, scope))?.0;
        self.demand(&value, &expression.at)?;
        value.text().map(Some).map_err(|cause| expression.at.error(format!("{name}: {cause}")))
    }

    fn folder(&mut self, path: String, key: &str, parent: &Folder, call: &Block) -> Result<Folder> {
        if parent.depth >= DEEPEST_MODULE {
            return Err(call.at.error_of_class(Class::Fatal, "modules are nested too deeply; does one call itself?"));
        }
        let config = match self.configs.get(&path) {
            Some(config) => config.clone(),
            None => Config::of_folder(self.files, &path).map_err(|error| call.at.error(error))?.into(),
        };
        self.configs.insert(path.clone(), Rc::clone(&config));
        Ok(Folder { path, config, key_prefix: format!("{key}."), depth: parent.depth + 1 })
    }

    /// Whether the module, or one that it calls, may have a resource that is converted.
    pub(super) fn holds_objects(&mut self, folder: &Folder) -> Result<bool> {
        if let Some(known) = self.holds_objects.get(&folder.path) {
            return Ok(*known);
        }
        let mut holds =
            folder.config.all("resource").any(|(_, block)| providers::of_resource(block, self.inputs).is_some());
        for (_, call) in folder.config.all("module") {
            holds = holds
                || match self.attempt(|this| this.source(folder, call, &Scope::default()))? {
                    Some(Source::Local(inner) | Source::Installed(inner)) => self.holds_objects(&inner)?,
                    Some(Source::Skipped) | None => true,
                };
        }
        self.holds_objects.insert(folder.path.clone(), holds);
        Ok(holds)
    }
}

/// `module.app.module.dns` for the key `app.dns`.
fn address_of_call(key: &str) -> String {
    format!("module.{}", key.replace('.', ".module."))
}
