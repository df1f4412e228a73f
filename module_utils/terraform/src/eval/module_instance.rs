//! One instance of a module, and the call that made it.

use super::module_sources::Folder;
use super::scope::Scope;
use crate::config::Config;
use crate::syntax::Block;

pub(super) struct ModuleInstance {
    pub folder: Folder,
    /// What its addresses begin with, such as `module.app["web"].`.
    pub prefix: String,
    pub caller: Option<Caller>,
}

pub(super) struct Caller {
    pub module: usize,
    pub block: Block,
    pub scope: Scope,
}

impl ModuleInstance {
    pub fn root(config: Config) -> Self {
        let folder = Folder { path: ".".into(), config: config.into(), key_prefix: String::new(), depth: 0 };
        Self { folder, prefix: String::new(), caller: None }
    }
}
