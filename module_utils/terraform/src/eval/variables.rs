//! Input variables: their sources, types and validation.

use std::collections::BTreeMap;

use super::{Evaluator, Scope, bounded};
use crate::config::read_body;
use crate::error::{Class, Place, Result};
use crate::syntax::{Block, Expression, Node, native};
use crate::types::{Field, Type};
use crate::value::Value;

/// A value for a variable of the root module.
#[derive(Clone)]
pub(super) struct Given {
    value: Value,
    at: Place,
    /// Whether a text is an expression if the variable wants a collection, as with `-var`.
    may_be_source: bool,
}

impl Evaluator<'_> {
    /// Reads every source, from the weakest to the strongest.
    pub(super) fn gather_variables(&mut self) -> Result<()> {
        let (config, inputs) = (self.modules[0].config.clone(), self.inputs);
        for (key, text) in &inputs.environment {
            if let Some(name) = key.strip_prefix("TF_VAR_") {
                let given = Given { value: text.as_str().into(), at: Place::whole(key), may_be_source: true };
                self.given.insert(name.into(), given);
            }
        }
        let names = self.files.list(".", 1).map_err(|cause| Place::whole(&self.files.shown(".")).error(cause))?;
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
                self.given.insert(name.clone(), Given { value, at: expression.at.clone(), may_be_source: false });
            }
        }
        for (name, value) in &inputs.vars {
            let (address, at) = (format!("var.{name}"), Place::whole("vars"));
            config.get(&address).ok_or_else(|| config.undeclared(&address, &at))?;
            self.given.insert(name.clone(), Given { value: Value::from_json(value), at, may_be_source: true });
        }
        Ok(())
    }

    pub(super) fn variable(&mut self, module: usize, address: &str, block: &Block) -> Result<Value> {
        let name = &block.labels[0];
        let declared = block.body.attribute("type").map(|it| self.constraint(&it.unquoted()?)).transpose()?;
        let mut given = match &self.modules[module].clone().caller {
            Some(caller) => match caller.block.body.attribute(name) {
                Some(argument) => Some((self.evaluate(argument, &caller.scope)?, argument.at.clone())),
                None => None,
            },
            None => match self.given.get(name).cloned() {
                Some(Given { value: Value::Text(text), at, may_be_source: true })
                    if declared.as_ref().is_some_and(|it| is_source(it, &at)) =>
                {
                    let parsed = native::expression(&text, &at).and_then(|it| self.evaluate(&it, &Scope::default()));
                    Some((parsed.map_err(|_| at.error(format!("{address}: the text is not a valid expression")))?, at))
                }
                other => other.map(|given| (given.value, given.at)),
            },
        };
        let is_nullable = self.flag(block, "nullable")?.unwrap_or(true);
        given.take_if(|(value, _)| value.is_null() && !is_nullable);
        let (value, at) = match (given, block.body.attribute("default")) {
            (Some(given), _) => given,
            (None, Some(default)) => (self.evaluate(default, &Scope::default())?, default.at.clone()),
            (None, None) => {
                let way = if module == 0 { "with vars or var_files" } else { "in the module block" };
                let prefix = &self.modules[module].prefix;
                return Err(block
                    .at
                    .fault(Class::Unavailable, format!("{prefix}{address} has no value; set it {way}")));
            }
        };
        self.is_sensitive |=
            self.flag(block, "sensitive")? == Some(true) || self.flag(block, "ephemeral")? == Some(true);
        self.spend_on(&value, &at)?;
        let converted = declared.unwrap_or(Type::Any).convert(&value);
        let value = converted.map_err(|cause| at.error(format!("{address}, declared at {}: {cause}", block.at)))?;
        bounded(value, &at)
    }

    /// Checks the `validation` blocks of a module's variables, which may refer to anything in it.
    pub(super) fn validate_variables(&mut self, module: usize) -> Result<()> {
        let config = self.modules[module].config.clone();
        for (address, block) in config.all("variable") {
            for rule in block.body.blocks_named("validation", 0)? {
                let subject = format!("{}{address}", self.modules[module].prefix);
                self.check_rule(&subject, &rule, &Scope::of(module))?;
            }
        }
        Ok(())
    }

    /// Fails if the rule's `condition` is known to be false.
    pub(super) fn check_rule(&mut self, subject: &str, rule: &Block, scope: &Scope) -> Result<()> {
        let Some(condition) = rule.body.attribute("condition") else { return Ok(()) };
        match self.apart(|this| this.condition(condition, scope)) {
            Ok((Value::Bool(false), _)) => {}
            Err(error) if error.class != Class::Unavailable => return Err(error),
            _ => return Ok(()),
        }
        let message = rule.body.attribute("error_message").map(|it| self.apart(|this| this.evaluate(it, scope)));
        let message = match message {
            Some(Ok((Value::Text(text), false))) => format!(": {}", text.trim()),
            _ => String::new(),
        };
        Err(rule.at.error(format!("{subject} fails its {}{message}", rule.name)))
    }

    pub(super) fn flag(&mut self, block: &Block, name: &str) -> Result<Option<bool>> {
        let truth = block.body.attribute(name).map(|it| self.condition(it, &Scope::default())).transpose()?;
        Ok(truth.map(|truth| matches!(truth, Value::Bool(true))))
    }

    fn constraint(&mut self, expression: &Expression) -> Result<Type> {
        let invalid = || expression.at.error("this is not a type");
        let (name, inner) = match &*expression.node {
            Node::Name(name) => (name, None),
            Node::Call { name, arguments, .. } if arguments.len() == 1 => (name, arguments.first()),
            _ => return Err(invalid()),
        };
        let mut member = || inner.map_or(Ok(Type::Any), |inner| self.constraint(inner)).map(Box::new);
        Ok(match (name.as_str(), inner.map(|inner| &*inner.node)) {
            ("any", None) => Type::Any,
            ("string", None) => Type::Text,
            ("number", None) => Type::Number,
            ("bool", None) => Type::Bool,
            ("list", _) => Type::List(member()?),
            ("set", _) => Type::Set(member()?),
            ("map", _) => Type::Map(member()?),
            ("tuple", Some(Node::Tuple(items))) => {
                Type::Tuple(items.iter().map(|item| self.constraint(item)).collect::<Result<_>>()?)
            }
            ("object", Some(Node::Object(members))) => {
                let mut fields = BTreeMap::new();
                for (key, member) in members {
                    fields.insert(key.literal_text().ok_or_else(invalid)?.to_owned(), self.field(member)?);
                }
                Type::Object(fields)
            }
            _ => return Err(invalid()),
        })
    }

    fn field(&mut self, expression: &Expression) -> Result<Field> {
        match &*expression.node {
            Node::Call { name, arguments, .. } if name == "optional" && matches!(arguments.len(), 1 | 2) => {
                let of = self.constraint(&arguments[0])?;
                let default = arguments.get(1).map_or(Ok(Value::Null), |it| self.evaluate(it, &Scope::default()))?;
                let default =
                    of.convert(&default).map_err(|cause| expression.at.error(format!("a default: {cause}")))?;
                Ok(Field { of, default: Some(bounded(default, &expression.at)?) })
            }
            _ => Ok(Field { of: self.constraint(expression)?, default: None }),
        }
    }
}

/// The environment holds only text, so there `any` takes an expression too; `vars` can hold any value itself.
fn is_source(declared: &Type, origin: &Place) -> bool {
    !declared.is_primitive() && (!matches!(declared, Type::Any) || origin.file.starts_with("TF_VAR_"))
}
