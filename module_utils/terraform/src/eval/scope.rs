//! The names that an expression can see.

use std::rc::Rc;

use crate::value::Value;

/// Where an expression is evaluated.
#[derive(Clone, Default)]
pub(super) struct Scope {
    /// None in a template file or a file of variables, which see no declarations.
    pub module: Option<usize>,
    bindings: Option<Rc<Binding>>,
}

pub(super) struct Binding {
    name: String,
    pub value: Value,
    pub is_sensitive: bool,
    outer: Option<Rc<Binding>>,
}

impl Scope {
    pub fn of(module: usize) -> Self {
        Self { module: Some(module), bindings: None }
    }

    pub fn with(&self, name: &str, value: Value, is_sensitive: bool) -> Self {
        let binding = Binding { name: name.into(), value, is_sensitive, outer: self.bindings.clone() };
        Self { module: self.module, bindings: Some(binding.into()) }
    }

    pub fn find(&self, name: &str) -> Option<&Binding> {
        std::iter::successors(self.bindings.as_deref(), |it| it.outer.as_deref()).find(|it| it.name == name)
    }
}
