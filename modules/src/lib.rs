//! What a user can call. Each module is a file with its `Args`, its `Output` and a short `run`, and has one line in the
//! `mod.rs` of its folder.

mod compat;
mod declare;
pub mod generated;
pub mod helm;
pub mod k8s;
mod load;
mod options;
mod plugins;
mod runtime;
// rustfmt finds no file that a macro declares, so this generated list, which is never compiled, leads it there.
#[cfg(any())]
mod rustfmt_index;

use std::process::ExitCode;

use raw_module::Module;

pub use self::plugins::FOR_PLUGINS;

/// Every module of the collection.
pub fn all() -> Vec<Module> {
    [k8s::MODULES, helm::MODULES].concat()
}

/// The `main` of a binary that holds these `modules`. A task may start that same binary to keep its run's connections.
pub fn main(modules: &[Module]) -> ExitCode {
    cluster::run_resident_if_asked().unwrap_or_else(|| raw_module::main(modules))
}
