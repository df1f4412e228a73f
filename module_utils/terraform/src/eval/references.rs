//! Finds what a reference names, or the unknown value that stands for it.

use super::evaluator::Evaluator;
use super::scope::Scope;
use super::supplied::lookup_key;
use crate::error::{Class, Place, Result};
use crate::syntax::Accessor;
use crate::value::{Unknown, Value};

pub(super) const AFTER_APPLY: &str = "is known only after an apply";

impl Evaluator<'_> {
    /// What was supplied for `reference`, or else an unknown value that names it.
    pub(super) fn unknown(&mut self, reference: String, reason: &'static str, at: &Place) -> Value {
        match self.supplied.get_mut(&lookup_key(&reference)) {
            Some(supplied) => {
                supplied.is_used = true;
                // Nothing says which attributes of other providers are secrets.
                self.is_sensitive = true;
                supplied.value.clone()
            }
            None => Value::Unknown(Unknown { reference, reason, at: at.clone(), is_direct: true }.into()),
        }
    }

    /// `value`, unless it is a block, whose full set of attributes is not known.
    pub(super) fn unknown_if_block(&mut self, value: Value, at: &Place) -> Value {
        match value.block() {
            Some(block) => self.unknown(block.address.clone(), AFTER_APPLY, at),
            None => value,
        }
    }

    pub(super) fn reference(&mut self, root: &str, accessors: &[Accessor], scope: &Scope, at: &Place) -> Result<Value> {
        if let Some(binding) = scope.find(root) {
            self.is_sensitive |= binding.is_sensitive;
            return self.traverse(binding.value.clone(), accessors, scope, at);
        }
        let Some(module) = scope.module else {
            return Err(at.error_of_class(Class::Invalid, format!("{root} is not set here")));
        };
        // The names after the root that belong to the address: two in `data.TYPE.NAME`, one in `var.NAME`.
        let length = if matches!(root, "data" | "ephemeral") { 2 } else { 1 };
        let names = accessors.iter().take(length).map_while(|accessor| match accessor {
            Accessor::Attribute(name) => Some(name.as_str()),
            Accessor::Index(key) => key.literal_text(),
            _ => None,
        });
        let mut address = root.to_owned();
        for name in names {
            address = address + "." + name;
        }
        let rest = accessors.get(length..).unwrap_or_default();
        // `Config` keeps these under such addresses, but an expression cannot refer to them.
        if matches!(root, "output" | "provider") {
            return Err(self.modules[module].config.undeclared(root, at));
        }
        if root == "module" {
            return self.module_reference(module, &address, rest, scope, at);
        }
        let value = match address.as_str() {
            "path.module" => self.modules[module].folder.as_str().into(),
            "path.root" => ".".into(),
            "path.cwd" => self.files.absolute(".").into(),
            "terraform.workspace" | "tofu.workspace" => self.workspace().into(),

            _ => self.declared_value(module, &address, at)?,
        };
        self.traverse(value, rest, scope, at)
    }

    fn workspace(&self) -> String {
        let selected = || self.files.read_text(".terraform/environment").ok().map(|name| name.trim().to_owned());
        let named = self.inputs.environment.get("TF_WORKSPACE").filter(|name| !name.is_empty());
        named.cloned().or_else(selected).unwrap_or_else(|| "default".into())
    }
}
