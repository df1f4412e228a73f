//! The names that an expression can see.

use std::rc::Rc;

use crate::error::Location;
use crate::syntax::{Block, Body};
use crate::value::Value;

/// One instance of a module, by its index in the module table.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(super) struct ModuleId(pub usize);

impl ModuleId {
    pub const ROOT: Self = Self(0);
}

/// Where an expression is evaluated.
#[derive(Clone, Default)]
pub(super) struct Scope {
    /// The module whose declarations are in scope. A template file and a file of variables see none.
    pub module: Option<ModuleId>,
    bindings: Option<Rc<Binding>>,
}

/// A name that is bound around an expression: `count`, `each`, an iterator, or a variable of a template.
pub(super) struct Binding {
    name: String,
    pub value: Value,
    pub is_sensitive: bool,
    outer: Option<Rc<Binding>>,
}

impl Scope {
    pub fn of(module: ModuleId) -> Self {
        Self { module: Some(module), bindings: None }
    }

    /// This scope with one more name, which hides any outer one that is spelled alike.
    pub fn with(&self, name: &str, value: Value, is_sensitive: bool) -> Self {
        let binding = Binding { name: name.into(), value, is_sensitive, outer: self.bindings.clone() };
        Self { module: self.module, bindings: Some(binding.into()) }
    }

    pub fn find(&self, name: &str) -> Option<&Binding> {
        std::iter::successors(self.bindings.as_deref(), |binding| binding.outer.as_deref())
            .find(|binding| binding.name == name)
    }
}

/// A block as written, or one that `dynamic` generated, with the scope of its expressions.
#[derive(Clone)]
pub(super) struct ExpandedBlock {
    pub at: Location,
    pub body: Rc<Body>,
    pub scope: Scope,
}

impl ExpandedBlock {
    pub fn new(block: &Block, scope: Scope) -> Self {
        Self { at: block.at.clone(), body: block.body.clone(), scope }
    }
}
