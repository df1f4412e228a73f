//! Evaluates declarations on demand, each once. A resource is therefore finished after all that it refers to.
//!
//! Evaluation is one recursion: an expression refers to a declaration, which holds expressions. So most files here add
//! methods to the one [`Evaluator`]. Start reading at `declarations.rs`.

mod applied;
mod arguments;
mod blocks;
mod calls;
mod conditionals;
mod constraints;
mod declarations;
mod evaluator;
mod expressions;
mod foreign;
mod ignored;
mod ignored_arguments;
mod ignored_blocks;
mod ignored_manifests;
mod instances;
mod kubectl;
mod limits;
mod loops;
mod marks;
mod missing;
mod module_instance;
mod module_outputs;
mod module_sources;
mod modules;
mod objects;
mod occurrences;
mod providers;
mod references;
mod releases;
mod repetition;
mod resources;
mod rules;
mod scope;
mod supplied;
mod templates;
mod traversal;
mod unset;
mod variables;

pub(crate) use self::evaluator::Evaluator;
