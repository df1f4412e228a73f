//! Evaluates declarations on demand, each once. A resource is therefore finished after all that it refers to.
//!
//! Evaluation is one recursion: an expression refers to a declaration, which holds expressions. So most files here add
//! methods to the one [`Evaluator`]. Start reading at `declarations.rs`.

mod blocks;
mod calls;
mod constraints;
mod declarations;
mod evaluator;
mod expressions;
mod instances;
mod limits;
mod module_instance;
mod modules;
mod objects;
mod occurrences;
mod providers;
mod references;
mod repetition;
mod resources;
mod rules;
mod scope;
mod supplied;
mod traversal;
mod variables;

pub(crate) use self::evaluator::Evaluator;
