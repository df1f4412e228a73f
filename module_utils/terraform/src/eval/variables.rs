//! Input variables: where their values come from, and which one wins.

use super::evaluator::{Evaluator, GivenVariable};
use super::missing::PLACEHOLDER;
use super::scope::Scope;
use crate::config::read_body;
use crate::error::{Class, Place, Result};
use crate::syntax::{Block, native};
use crate::types::ValueType;
use crate::value::{Need, Origin, Value};

impl Evaluator<'_> {
    /// Reads every source, from the weakest to the strongest.
    pub(super) fn gather_variables(&mut self) -> Result<()> {
        let (config, inputs) = (self.config(0), self.inputs);
        for (key, text) in &inputs.environment {
            if let Some(name) = key.strip_prefix("TF_VAR_") {
                let given = GivenVariable {
                    value: text.as_str().into(),
                    at: Place::without_line(key),
                    may_be_expression: true,
                };
                self.given.insert(name.into(), given);
            }
        }
        let names =
            self.files.list(".", 1).map_err(|cause| Place::without_line(&self.files.shown(".")).error(cause))?;
        let named = |test: fn(&str) -> bool| names.iter().filter(move |it| test(it.trim_end_matches(".json"))).cloned();
        let chosen = inputs.var_files.iter().map(|path| std::path::absolute(path).unwrap_or_else(|_| path.clone()));
        let paths = named(|name| name == "terraform.tfvars").chain(named(|name| name.ends_with(".auto.tfvars")));
        for path in paths.chain(chosen.map(|path| path.to_string_lossy().into_owned())) {
            let body = read_body(self.files, &path)?;
            if let Some(block) = body.blocks.first() {
                return Err(block.at.error("a file of variables cannot hold blocks"));
            }
            for (name, expression) in &body.attributes {
                if config.get(&format!("var.{name}")).is_none() {
                    self.warn(&expression.at, format!("var.{name} is set, but not declared"));
                }
                let value = self.evaluate(expression, &Scope::default())?;
                self.given
                    .insert(name.clone(), GivenVariable { value, at: expression.at.clone(), may_be_expression: false });
            }
        }
        for (name, value) in &inputs.vars {
            let (address, at) = (format!("var.{name}"), Place::without_line("vars"));
            config.get(&address).ok_or_else(|| config.undeclared(&address, &at))?;
            if value == PLACEHOLDER {
                return Err(at.error(format!("{name} is still {PLACEHOLDER}")));
            }
            self.given
                .insert(name.clone(), GivenVariable { value: Value::from_json(value), at, may_be_expression: true });
        }
        Ok(())
    }

    pub(super) fn variable(&mut self, module: usize, address: &str, block: &Block) -> Result<Value> {
        let name = &block.labels[0];
        let declared = block.body.attribute("type").map(|it| self.constraint(&it.unquoted()?)).transpose()?;
        let mut given = self.given_value(module, address, name, declared.as_ref().map(|it| &it.of))?;
        let is_nullable = self.flag(block, "nullable")?.unwrap_or(true);
        if !is_nullable {
            // A null then counts as not given, so the default applies.
            given.take_if(|(value, _)| value.is_null());
        }
        let (value, at) = match (given, block.body.attribute("default")) {
            (Some(given), _) => given,
            (None, Some(default)) => (self.evaluate(default, &Scope::default())?, default.at.clone()),
            (None, None) if module == 0 => {
                return Ok(Value::needing(Need {
                    reference: address.into(),
                    origin: Origin::Variable,
                    at: block.at.clone(),
                }));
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
        module: usize,
        address: &str,
        name: &str,
        declared: Option<&ValueType>,
    ) -> Result<Option<(Value, Place)>> {
        if let Some(caller) = &self.modules[module].clone().caller {
            let Some(argument) = caller.block.body.attribute(name) else { return Ok(None) };
            return Ok(Some((self.evaluate(argument, &caller.scope)?, argument.at.clone())));
        }
        let Some(GivenVariable { value, at, may_be_expression }) = self.given.get(name).cloned() else {
            return Ok(None);
        };
        if may_be_expression
            && declared.is_some_and(|it| takes_expression(it, &at))
            && let Value::Text(text) = &value
        {
            let parsed = native::expression(text, &at).and_then(|it| self.evaluate(&it, &Scope::default()));
            // The cause is left out, since it could quote part of a secret.
            let parsed = parsed.map_err(|_| at.error(format!("{address}: the text is not a valid expression")))?;
            return Ok(Some((parsed, at)));
        }
        Ok(Some((value, at)))
    }

    /// A setting such as `sensitive = true`, which may refer to nothing.
    pub(super) fn flag(&mut self, block: &Block, name: &str) -> Result<Option<bool>> {
        let truth = block.body.attribute(name).map(|it| self.condition(it, &Scope::default())).transpose()?;
        Ok(truth.map(|truth| matches!(truth, Value::Bool(true))))
    }
}

/// The environment holds only text, so there `any` takes an expression too; `vars` can hold any value itself.
fn takes_expression(declared: &ValueType, origin: &Place) -> bool {
    !declared.is_primitive() && (!matches!(declared, ValueType::Any) || origin.file.starts_with("TF_VAR_"))
}
