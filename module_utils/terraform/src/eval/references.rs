//! Finds what a reference names.

use super::evaluator::Evaluator;
use super::scope::Scope;
use crate::error::{Cause, Class, Location, Result};
use crate::syntax::Accessor;
use crate::value::Value;

impl Evaluator<'_> {
    /// The value of the reference that begins with the name `root`.
    pub(super) fn reference(
        &mut self,
        root: &str,
        accessors: &[Accessor],
        scope: &Scope,
        at: &Location,
    ) -> Result<Value> {
        if let Some(binding) = scope.find(root) {
            self.is_sensitive |= binding.is_sensitive;
            return self.traverse(binding.value.clone(), accessors, scope, at);
        }
        let Some(module) = scope.module else {
            return Err(at.error_of_class(Class::Invalid, format!("{root} is not set here")));
        };
        // `resource.TYPE.NAME` is the long way to write `TYPE.NAME`.
        if let ("resource", [Accessor::Attribute(type_name), Accessor::Attribute(name), rest @ ..]) = (root, accessors)
        {
            let value = self.declared_value(module, &format!("{type_name}.{name}"), at)?;
            return self.traverse(value, rest, scope, at);
        }
        // The names after the root that belong to the address: two in `data.TYPE.NAME`, one in `var.NAME`.
        let length = if matches!(root, "data" | "ephemeral") { 2 } else { 1 };
        let names = accessors.iter().take(length).map_while(|accessor| match accessor {
            Accessor::Attribute(name) => Some(name.as_str()),
            Accessor::Index(key) => key.literal_string(),
            _ => None,
        });
        let mut address = root.to_owned();
        for name in names {
            address = address + "." + name;
        }
        let rest = accessors.get(length..).unwrap_or_default();
        // `Config` keeps these under such addresses, but an expression cannot refer to them.
        if matches!(root, "output" | "provider") {
            return Err(self.modules.config(module).undeclared(root, at));
        }
        if root == "module" {
            return self.module_reference(module, &address, rest, scope, at);
        }
        let value = match address.as_str() {
            "path.module" => self.modules[module].folder.path.as_str().into(),
            "path.root" => ".".into(),
            "path.cwd" => self.files.absolute(".").into(),
            "terraform.workspace" | "tofu.workspace" => self.workspace(at)?.into(),
            _ => self.declared_value(module, &address, at)?,
        };
        self.traverse(value, rest, scope, at)
    }

    /// The name of the workspace: that in `TF_WORKSPACE`, or else the one that `terraform workspace select` recorded.
    fn workspace(&self, at: &Location) -> Result<String> {
        if let Some(name) = self.inputs.environment_variable("TF_WORKSPACE") {
            return Ok(name.trim().into());
        }
        let path = format!("{}/environment", self.inputs.data_folder());
        if !self.files.is_file(&path) {
            return Ok("default".into());
        }
        // Taking `default` for a file that cannot be read would give another workspace's objects.
        let unreadable = |cause: Cause| at.error_of_class(Class::Unavailable, cause.within(self.files.shown(&path)));
        Ok(self.files.read_text(&path).map_err(unreadable)?.trim().into())
    }
}
