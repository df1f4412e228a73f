//! Input variables: where their values come from, and which one wins.

use super::evaluator::{Evaluator, GivenVariable, VariableSource};
use super::missing::PLACEHOLDER;
use super::scope::{ModuleId, Scope};
use crate::config::read_body;
use crate::error::{Class, Location, Result};
use crate::syntax::{Block, native};
use crate::types::ValueType;
use crate::value::{Origin, Value};

impl Evaluator<'_> {
    /// Reads every source, from the weakest to the strongest.
    pub(super) fn gather_variables(&mut self) -> Result<()> {
        for (key, text) in &self.inputs.environment {
            if let Some(name) = key.strip_prefix("TF_VAR_") {
                let value = text.as_str().into();
                let given =
                    GivenVariable { value, at: Location::without_line(key), source: VariableSource::Environment };
                self.given.insert(name.into(), given);
            }
        }
        for path in self.variable_files()? {
            self.read_variable_file(&path)?;
        }
        for (name, value) in &self.inputs.vars {
            let at = Location::without_line("vars");
            self.modules.config(ModuleId::ROOT).require(&format!("var.{name}"), &at)?;
            if value == PLACEHOLDER {
                return Err(at.error(format!("{name} is still {PLACEHOLDER}")));
            }
            let given = GivenVariable { value: Value::from_json(value), at, source: VariableSource::Task };
            self.given.insert(name.clone(), given);
        }
        Ok(())
    }

    /// The paths of the files of variables, from the weakest to the strongest.
    fn variable_files(&self) -> Result<Vec<String>> {
        let names =
            self.files.list(".", 1).map_err(|cause| Location::without_line(&self.files.shown(".")).error(cause))?;
        let mut paths = Vec::new();
        paths.extend(names.iter().filter(|name| name.trim_end_matches(".json") == "terraform.tfvars").cloned());
        paths.extend(names.iter().filter(|name| name.trim_end_matches(".json").ends_with(".auto.tfvars")).cloned());
        for path in &self.inputs.var_files {
            // The task's paths start from the current folder, and not from the root module's.
            let absolute =
                std::path::absolute(path).map_err(|error| Location::without_line("var_files").error(error))?;
            paths.push(absolute.to_string_lossy().into_owned());
        }
        Ok(paths)
    }

    fn read_variable_file(&mut self, path: &str) -> Result<()> {
        let body = read_body(self.files, path)?;
        if let Some(block) = body.blocks.first() {
            return Err(block.at.error("a file of variables cannot hold blocks"));
        }
        let config = self.modules.config(ModuleId::ROOT);
        for (name, expression) in &body.attributes {
            // Terraform only warns here too, so that one file can serve several configurations.
            if config.get(&format!("var.{name}")).is_none() {
                self.warnings.add(&expression.at, &format!("var.{name} is set, but not declared"));
            }
            let value = self.evaluate(expression, &Scope::default())?;
            let given = GivenVariable { value, at: expression.at.clone(), source: VariableSource::File };
            self.given.insert(name.clone(), given);
        }
        Ok(())
    }

    pub(super) fn variable(&mut self, module: ModuleId, address: &str, block: &Block) -> Result<Value> {
        let name = &block.labels[0];
        let declared = block.body.attribute("type").map(|written| self.constraint(&written.unquoted()?)).transpose()?;
        let mut given = self.given_value(module, address, name, declared.as_ref().map(|constraint| &constraint.of))?;
        let is_nullable = self.flag(block, "nullable")?.unwrap_or(true);
        if !is_nullable {
            // A null then counts as not given, so the default applies.
            given.take_if(|(value, _)| value.is_null());
        }
        let (value, at) = match (given, block.body.attribute("default")) {
            (Some(given), _) => given,
            (None, Some(default)) => (self.evaluate(default, &Scope::default())?, default.at.clone()),
            (None, None) if module == ModuleId::ROOT => {
                return Ok(Value::missing(address.into(), Origin::Variable, &block.at));
            }
            (None, None) => {
                let cause =
                    format!("{}{address} has no value; set it in the module block", self.modules[module].prefix);
                return Err(block.at.error_of_class(Class::Unavailable, cause));
            }
        };
        self.is_sensitive |=
            self.flag(block, "sensitive")? == Some(true) || self.flag(block, "ephemeral")? == Some(true);
        match declared {
            Some(declared) => self.constrained(&value, &declared, &format!("{address}, declared at {}", block.at), &at),
            None => Ok(value),
        }
    }

    /// What the caller of the module, or for the root module the user, gave for a variable, and where.
    fn given_value(
        &mut self,
        module: ModuleId,
        address: &str,
        name: &str,
        declared: Option<&ValueType>,
    ) -> Result<Option<(Value, Location)>> {
        if let Some(caller) = &self.modules[module].clone().caller {
            let Some(argument) = caller.block.body.attribute(name) else { return Ok(None) };
            return Ok(Some((self.evaluate(argument, &caller.scope)?, argument.at.clone())));
        }
        let Some(GivenVariable { value, at, source }) = self.given.get(name).cloned() else {
            return Ok(None);
        };
        if declared.is_some_and(|declared| takes_expression(declared, source))
            && let Value::String(text) = &value
        {
            let parsed = native::expression(text, &at).and_then(|parsed| self.evaluate(&parsed, &Scope::default()));
            // The cause is left out, since it could quote part of a secret.
            let parsed = parsed.map_err(|_| at.error(format!("{address}: the text is not a valid expression")))?;
            return Ok(Some((parsed, at)));
        }
        Ok(Some((value, at)))
    }

    /// A setting such as `sensitive = true`, which may refer to nothing.
    pub(super) fn flag(&mut self, block: &Block, name: &str) -> Result<Option<bool>> {
        let truth = block.body.attribute(name).map(|setting| self.condition(setting, &Scope::default())).transpose()?;
        Ok(truth.map(|truth| matches!(truth, Value::Bool(true))))
    }
}

/// Whether a string from `source` is parsed as an expression for a variable of the type `declared`, as with `-var`.
fn takes_expression(declared: &ValueType, source: VariableSource) -> bool {
    match source {
        VariableSource::File => false,
        // The environment holds only strings, so there `any` takes an expression too.
        VariableSource::Environment => !declared.is_primitive(),
        VariableSource::Task => !declared.is_primitive() && *declared != ValueType::Any,
    }
}
