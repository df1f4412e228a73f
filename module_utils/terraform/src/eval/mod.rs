//! Evaluates declarations on demand, each once. A resource is therefore finished after all that it refers to.
//!
//! Evaluation is one recursion: an expression refers to a declaration, which holds expressions. So most files here add
//! methods to the one [`Evaluator`]. Start reading at `declarations.rs`.
//!
//! What takes no part in the recursion is a type of its own that knows no evaluator, such as `Budget`, `Warnings` and
//! `ModuleTable`.

mod applied;
mod arguments;
mod blocks;
mod budget;
mod calls;
mod conditionals;
mod constraints;
mod converted;
mod declarations;
mod dynamic_blocks;
mod evaluations;
mod evaluator;
mod expressions;
mod ignore_changes;
mod ignored_arguments;
mod ignored_blocks;
mod ignored_manifests;
mod ignored_values;
mod instances;
mod kubectl;
mod loops;
mod marks;
mod missing;
mod module_outputs;
mod module_sources;
mod module_table;
mod modules;
mod objects;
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
mod unconverted;
mod unset;
mod variables;
mod warnings;

pub(crate) use self::evaluator::Evaluator;
