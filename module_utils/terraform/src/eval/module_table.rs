//! The modules of a configuration: the folders that were read, and the instances that calls made of them.

use std::collections::{HashMap, HashSet};
use std::ops::Index;
use std::rc::Rc;

use super::instances::Instances;
use super::scope::{ModuleId, Scope};
use crate::config::Config;
use crate::error::{Class, Result};
use crate::files::Files;
use crate::installed::InstalledModules;
use crate::syntax::Block;

const MAX_MODULE_DEPTH: usize = 32;

/// A module's files, apart from any instance of it.
#[derive(Clone)]
pub(super) struct ModuleFolder {
    /// The path from the root module's folder, which `path.module` gives.
    pub path: String,
    pub config: Rc<Config>,
    /// The names of the calls that lead here, each followed by a dot, such as `app.`.
    key_prefix: String,
    depth: usize,
}

impl ModuleFolder {
    /// The key by which `init` records this module's `call`, such as `app.dns`.
    pub fn key_of(&self, call: &Block) -> String {
        format!("{}{}", self.key_prefix, call.labels[0])
    }

    /// The address of this module's `call` without instance keys, such as `module.app.module.dns`.
    pub fn address_of(&self, call: &Block) -> String {
        format!("module.{}", self.key_of(call).replace('.', ".module."))
    }
}

pub(super) struct ModuleInstance {
    pub folder: ModuleFolder,
    /// What the absolute addresses in this instance begin with, such as `module.app["web"].`.
    pub prefix: String,
    /// None for the root module.
    pub caller: Option<Caller>,
}

/// The `module` block that made an instance.
pub(super) struct Caller {
    pub module: ModuleId,
    pub block: Block,
    /// The scope of the block's arguments, with this instance's `count` or `each`.
    pub scope: Scope,
}

pub(super) struct ModuleTable {
    instances: Vec<Rc<ModuleInstance>>,
    /// The instances of each module call, by the calling module and the call's address.
    calls: HashMap<(ModuleId, String), Rc<Instances<ModuleId>>>,
    converted: HashSet<ModuleId>,
    /// The declarations in each folder, so that a module that is called twice is parsed once.
    configs: HashMap<String, Rc<Config>>,
    /// By folder, whether a module, or one that it calls, may have a resource that is converted.
    holds_objects: HashMap<String, bool>,
    /// What `init` installed, which is read when the first call needs it.
    installed: Option<InstalledModules>,
}

impl ModuleTable {
    /// A table that holds the root module alone.
    pub fn new(root: Config) -> Self {
        let folder = ModuleFolder { path: ".".into(), config: root.into(), key_prefix: String::new(), depth: 0 };
        Self {
            instances: vec![ModuleInstance { folder, prefix: String::new(), caller: None }.into()],
            calls: HashMap::new(),
            converted: HashSet::new(),
            configs: HashMap::new(),
            holds_objects: HashMap::new(),
            installed: None,
        }
    }

    pub fn config(&self, module: ModuleId) -> Rc<Config> {
        self[module].folder.config.clone()
    }

    /// The absolute address of what `module` declares at `address`.
    pub fn absolute_address(&self, module: ModuleId, address: &str) -> String {
        format!("{}{address}", self[module].prefix)
    }

    pub fn add_instance(&mut self, instance: ModuleInstance) -> ModuleId {
        self.instances.push(instance.into());
        ModuleId(self.instances.len() - 1)
    }

    pub fn add_call(&mut self, caller: ModuleId, address: &str, instances: Instances<ModuleId>) {
        self.calls.insert((caller, address.into()), instances.into());
    }

    /// The instances of the call that `caller` has at `address`. A skipped call has none.
    pub fn instances_of_call(&self, caller: ModuleId, address: &str) -> Option<Rc<Instances<ModuleId>>> {
        self.calls.get(&(caller, address.into())).cloned()
    }

    pub fn is_converted(&self, module: ModuleId) -> bool {
        self.converted.contains(&module)
    }

    pub fn note_converted(&mut self, module: ModuleId) {
        self.converted.insert(module);
    }

    /// The instances whose resources were converted, in the order in which they were made.
    pub fn all_converted(&self) -> Vec<ModuleId> {
        (0..self.instances.len()).map(ModuleId).filter(|module| self.is_converted(*module)).collect()
    }

    /// Reads the module at `path`, which `call` in the module `parent` names.
    pub fn read_folder(
        &mut self,
        files: &Files,
        path: String,
        parent: &ModuleFolder,
        call: &Block,
    ) -> Result<ModuleFolder> {
        if parent.depth >= MAX_MODULE_DEPTH {
            return Err(call.at.error_of_class(Class::Fatal, "modules are nested too deeply; does one call itself?"));
        }
        let config = match self.configs.get(&path) {
            Some(config) => config.clone(),
            None => Config::of_folder(files, &path).map_err(|error| call.at.error(error))?.into(),
        };
        self.configs.insert(path.clone(), Rc::clone(&config));
        Ok(ModuleFolder { path, config, key_prefix: format!("{}.", parent.key_of(call)), depth: parent.depth + 1 })
    }

    pub fn installed(&mut self, files: &Files, data_folder: &str) -> Result<&InstalledModules> {
        match &mut self.installed {
            Some(installed) => Ok(installed),
            unread => Ok(unread.insert(InstalledModules::read(files, data_folder)?)),
        }
    }

    /// What [`Self::note_holds_objects`] was told of `folder`.
    pub fn holds_objects(&self, folder: &ModuleFolder) -> Option<bool> {
        self.holds_objects.get(&folder.path).copied()
    }

    pub fn note_holds_objects(&mut self, folder: &ModuleFolder, holds_objects: bool) {
        self.holds_objects.insert(folder.path.clone(), holds_objects);
    }
}

impl Index<ModuleId> for ModuleTable {
    type Output = Rc<ModuleInstance>;

    fn index(&self, module: ModuleId) -> &Self::Output {
        &self.instances[module.0]
    }
}
