//! One instance of a module, and the call that made it.

use std::rc::Rc;

use super::scope::Scope;
use crate::config::Config;
use crate::syntax::Block;

pub(super) struct ModuleInstance {
    pub config: Rc<Config>,
    pub folder: String,
    /// What its addresses begin with, such as `module.app["web"].`.
    pub prefix: String,
    pub caller: Option<Caller>,
    pub depth: usize,
}

pub(super) struct Caller {
    pub module: usize,
    pub block: Block,
    pub scope: Scope,
}

impl ModuleInstance {
    pub fn root(config: Config) -> Self {
        Self { config: config.into(), folder: ".".into(), prefix: String::new(), caller: None, depth: 0 }
    }
}
