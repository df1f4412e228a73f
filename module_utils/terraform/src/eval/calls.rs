//! Function calls, and the functions that need more than their arguments' values.

use super::evaluator::Evaluator;
use super::limits::BYTES_PER_STEP;
use super::scope::Scope;
use crate::error::{Class, Place, Result};
use crate::functions::{self, Arguments};
use crate::syntax::{Expression, json, native};
use crate::value::{Entries, Value};

/// These give another result in each run, so only `values` can say what it was.
const VOLATILE: &[&str] = &["timestamp", "plantimestamp", "uuid", "bcrypt"];
/// These look at one level of their arguments, so what lies deeper may be unknown.
const SHALLOW: &[&str] = &[
    "length",
    "lookup",
    "element",
    "one",
    "merge",
    "concat",
    "keys",
    "values",
    "flatten",
    "slice",
    "reverse",
    "zipmap",
    "tolist",
    "tomap",
    "coalesce",
    "coalescelist",
    "sensitive",
    "templatefile",
    "templatestring",
];
/// These cost the same whatever the size of their arguments.
const CONSTANT_TIME: &[&str] = &["lookup", "element", "one", "sensitive"];
/// These copy one level of their arguments, and share the rest.
const SHARING: &[&str] = &["keys", "values", "merge", "slice", "reverse", "coalescelist", "templatefile"];
const IMPLEMENTED_HERE: &[&str] = &["sensitive", "jsondecode", "templatefile", "templatestring"];
/// Terraform's own limit.
const DEEPEST_TEMPLATE: usize = 1024;
const MOST_TEMPLATE_VARIABLES: usize = 2_000;

impl Evaluator<'_> {
    pub(super) fn call(
        &mut self,
        name: &str,
        arguments: &[Expression],
        expands_last: bool,
        scope: &Scope,
        at: &Place,
    ) -> Result<Value> {
        let name = name.strip_prefix("core::").unwrap_or(name);
        match (name, arguments) {
            ("try", _) => return self.try_each(arguments, scope, at),
            ("can", [only]) => {
                return match self.evaluate(only, scope) {
                    Ok(value) => Ok(value.first_unknown().map_or(Value::Bool(true), |unknown| unknown.derived())),
                    Err(error) if error.class == Class::Catchable => Ok(Value::Bool(false)),
                    Err(error) => Err(error),
                };
            }
            ("nonsensitive", [only]) => return Ok(self.track_sensitivity(|this| this.evaluate(only, scope))?.0),
            ("can" | "nonsensitive", _) => return Err(at.error(format!("{name}: it takes 1 argument"))),
            _ => {}
        }
        if VOLATILE.contains(&name) {
            return Ok(self.unknown(format!("{name}()"), "differs from run to run", at));
        }
        if !IMPLEMENTED_HERE.contains(&name) && functions::find(name).is_none() {
            let hint =
                manifest::suggest::did_you_mean(name, functions::names().chain(IMPLEMENTED_HERE.iter().copied()));
            return Err(at.error_of_class(Class::Unavailable, format!("the function {name} is not supported{hint}")));
        }
        let mut values = arguments.iter().map(|it| self.evaluate(it, scope)).collect::<Result<Vec<_>>>()?;
        if expands_last && let Some(last) = values.pop_if(|last| !matches!(last, Value::Unknown(_))) {
            values.extend_from_slice(last.items().map_err(|cause| at.error(format!("{name}: {cause}")))?);
        }
        self.call_with_values(name, values, at)
    }

    fn try_each(&mut self, arguments: &[Expression], scope: &Scope, at: &Place) -> Result<Value> {
        let mut failure = at.error("try: it takes at least 1 argument");
        for argument in arguments {
            match self.evaluate(argument, scope) {
                Err(error) if error.class == Class::Catchable => failure = error,
                result => return result,
            }
        }
        Err(failure)
    }

    fn call_with_values(&mut self, name: &str, mut values: Vec<Value>, at: &Place) -> Result<Value> {
        // A block has attributes beyond its entries, which only `member` knows.
        if let ("lookup", [block, key, ..]) = (name, values.as_slice())
            && block.block().is_some()
        {
            return self.member(block, key, None, at).or_else(|error| values.get(2).cloned().ok_or(error));
        }
        let is_shallow = SHALLOW.contains(&name);
        let is_constant_time =
            CONSTANT_TIME.contains(&name) || (name == "length" && values.iter().all(|it| it.summary().depth > 0));
        for (position, value) in values.iter_mut().enumerate() {
            // A default that is not needed, or a later choice, need not be known.
            let may_be_unknown = (name == "lookup" && position == 2) || name == "coalesce";
            if !may_be_unknown {
                *value = self.unknown_if_block(value.clone(), at);
            }
            if !is_shallow
                && name != "toset"
                && let Some(block) = value.first_block()
            {
                let reference = block.address.clone();
                let cause = format!("{name}: only an apply gives the whole of {reference}; pass single attributes");
                return Err(at.error_of_class(Class::Unavailable, cause));
            }
            if !may_be_unknown && let Value::Unknown(unknown) = value {
                return Ok(unknown.derived());
            }
            if !is_shallow && let Some(unknown) = value.first_unknown() {
                return Ok(unknown.derived());
            }
            self.spend_steps(1, at)?;
            if !is_constant_time {
                self.spend_steps_in_call(name, value, at)?;
            }
        }
        let result = self.run_function(name, &values, at)?;
        if !is_constant_time {
            self.spend_steps_in_call(name, &result, at)?;
        }
        Ok(result)
    }

    fn run_function(&mut self, name: &str, values: &[Value], at: &Place) -> Result<Value> {
        let failed = |cause: String| {
            let class = if cause == functions::TOO_LARGE { Class::Fatal } else { Class::Catchable };
            at.error_of_class(class, format!("{name}: {cause}"))
        };
        Ok(match (name, values) {
            ("sensitive", [only]) => {
                self.is_sensitive = true;
                only.clone()
            }
            ("jsondecode", [text]) => {
                let parsed = json::parse(&text.text().map_err(failed)?, at, false);
                self.evaluate(&parsed.map_err(|_| failed("the text is not valid JSON".into()))?, &Scope::default())?
            }
            ("templatefile", [path, variables]) => {
                let path = path.text().map_err(failed)?;
                // The path may have been computed from a secret.
                let shown = if self.is_sensitive { "a template".into() } else { self.files.shown(&path) };
                let text = self.files.read_text(&path).map_err(|cause| failed(format!("{shown}: {cause}")))?;
                self.render_template(
                    &text,
                    variables.entries().map_err(failed)?,
                    &Place { file: shown.into(), line: 1 },
                )?
            }
            ("templatestring", [text, variables]) => {
                self.render_template(&text.text().map_err(failed)?, variables.entries().map_err(failed)?, at)?
            }
            _ => {
                let function = functions::find(name).ok_or_else(|| failed("wrong number of arguments".into()))?;
                let arguments = Arguments { values, files: self.files, may_quote: !self.is_sensitive };
                self.spend_steps(functions::overhead(name), at)?;
                functions::run(function, &arguments).map_err(failed)?
            }
        })
    }

    fn spend_steps_in_call(&mut self, function: &str, value: &Value, at: &Place) -> Result<()> {
        match value {
            Value::Sequence(sequence) if SHARING.contains(&function) => self.spend_steps(sequence.items.len(), at),
            Value::Mapping(mapping) if SHARING.contains(&function) => {
                self.spend_steps(mapping.entries.keys().map(|key| 1 + key.len() / BYTES_PER_STEP).sum(), at)
            }
            _ => self.spend_steps_on(value, at),
        }
    }

    fn render_template(&mut self, text: &str, variables: &Entries, at: &Place) -> Result<Value> {
        if variables.len() > MOST_TEMPLATE_VARIABLES {
            return Err(at.error_of_class(Class::Fatal, "the template is given too many variables"));
        }
        if self.template_depth >= DEEPEST_TEMPLATE {
            return Err(at.error_of_class(Class::Fatal, "templates are nested too deeply"));
        }
        self.spend_steps(text.len(), at)?;
        let mut scope = Scope::default();
        for (name, value) in variables {
            scope = scope.with(name, value.clone(), false);
        }
        let template = native::bare_template(text, at)?;
        self.template_depth += 1;
        let rendered = self.evaluate(&template, &scope);
        self.template_depth -= 1;
        rendered
    }
}
