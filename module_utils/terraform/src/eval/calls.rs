//! Function calls, and the functions that need more than their arguments' values.

use super::budget::BYTES_PER_STEP;
use super::evaluator::Evaluator;
use super::scope::Scope;
use crate::error::{Cause, Class, Location, Result};
use crate::functions::{self, Arguments};
use crate::syntax::{Expression, json};
use crate::value::{Origin, Value};

/// The functions that give another result in each run, so only `values` or the state can say what it was.
const IMPURE: &[&str] = &["timestamp", "plantimestamp", "uuid", "bcrypt"];
/// The functions that look at one level of their arguments, so what lies deeper may be unknown.
pub(super) const SHALLOW: &[&str] = &[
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
/// The functions that cost the same whatever the size of their arguments.
const CONSTANT_TIME: &[&str] = &["lookup", "element", "one", "sensitive"];
/// The functions that copy one level of their arguments, and share the rest.
const SHARING: &[&str] = &["keys", "values", "merge", "slice", "reverse", "coalescelist", "templatefile"];
/// The functions that take plain values, and yet need the evaluator.
const IMPLEMENTED_HERE: &[&str] = &["sensitive", "jsondecode", "templatefile", "templatestring"];

impl Evaluator<'_> {
    pub(super) fn call(
        &mut self,
        name: &str,
        arguments: &[Expression],
        expands_last: bool,
        scope: &Scope,
        at: &Location,
    ) -> Result<Value> {
        let name = name.strip_prefix("core::").unwrap_or(name);
        // These functions take expressions, and not their values.
        match (name, arguments) {
            ("try", _) => return self.try_each(arguments, scope, at),
            ("can", [only]) => return self.can(only, scope, at),
            ("nonsensitive", [only]) => return self.evaluate_unmarked(only, scope),
            ("issensitive", [only]) => return self.is_marked_sensitive(only, scope),
            ("ephemeralasnull", [only]) => {
                let value = self.evaluate(only, scope)?;
                return self.without_ephemeral(&value, only, scope);
            }
            ("can" | "nonsensitive" | "issensitive" | "ephemeralasnull", _) => {
                return Err(at.error(format!("{name}: it takes 1 argument")));
            }
            _ => {}
        }
        if IMPURE.contains(&name) {
            return Ok(self.value_after_apply(format!("{name}()"), Origin::ImpureFunction, at));
        }
        if !IMPLEMENTED_HERE.contains(&name) && functions::find(name).is_none() {
            let hint = text::suggest::did_you_mean(name, functions::names().chain(IMPLEMENTED_HERE.iter().copied()));
            return Err(at.error_of_class(Class::Unavailable, format!("the function {name} is not supported{hint}")));
        }
        let mut values = arguments.iter().map(|argument| self.evaluate(argument, scope)).collect::<Result<Vec<_>>>()?;
        // An unknown list cannot be expanded. It stays one argument, and so makes the result unknown.
        if expands_last && let Some(last) = values.pop_if(|last| !last.is_unknown()) {
            values.extend_from_slice(last.items().map_err(|cause| at.error_in(name, cause))?);
        }
        if name == "base64gzip" {
            self.warnings.add(at, "base64gzip gives other bytes than in Terraform, which unpack to the same text");
        }
        self.call_with_values(name, values, at)
    }

    fn can(&mut self, expression: &Expression, scope: &Scope, at: &Location) -> Result<Value> {
        match self.evaluate(expression, scope) {
            // What is unknown may still fail once it is known.
            Ok(value) if value.summary().has_unknown => self.unknown_from(&[value], at),
            Ok(_) => Ok(true.into()),
            Err(error) if error.class == Class::Catchable => Ok(false.into()),
            Err(error) => Err(error),
        }
    }

    fn try_each(&mut self, arguments: &[Expression], scope: &Scope, at: &Location) -> Result<Value> {
        let mut failure = at.error("try: it takes at least 1 argument");
        for argument in arguments {
            match self.evaluate(argument, scope) {
                Err(error) if error.class == Class::Catchable => failure = error,
                result => return result,
            }
        }
        Err(failure)
    }

    fn call_with_values(&mut self, name: &str, mut values: Vec<Value>, at: &Location) -> Result<Value> {
        // A block has attributes beyond its entries, which only `member` knows.
        if let ("lookup", [block, key, ..]) = (name, values.as_slice())
            && block.block().is_some()
        {
            return self.member(block, key, None, at).or_else(|error| values.get(2).cloned().ok_or(error));
        }
        let is_shallow = SHALLOW.contains(&name);
        let is_constant_time =
            CONSTANT_TIME.contains(&name) || (name == "length" && values.iter().all(|value| value.summary().depth > 0));
        if let ("lookup", [map, _, default]) = (name, values.as_slice())
            && map.member_type().is_some()
        {
            // The default is converted to the type of the map's elements.
            self.budget.spend_on(default, at)?;
        }
        let mut is_unknown = false;
        for (position, value) in values.iter_mut().enumerate() {
            // A default that is not needed, or a later choice, need not be known.
            let may_be_unknown = (name == "lookup" && position == 2) || name == "coalesce";
            if !may_be_unknown {
                // A set of blocks is often made only to read single attributes of each.
                let keeps_blocks = is_shallow || name == "toset";
                *value = if keeps_blocks {
                    self.complete_block(value.clone(), at)?
                } else {
                    self.complete_nested_blocks(value.clone(), at)?
                };
                is_unknown |= if is_shallow { value.is_unknown() } else { value.summary().has_unknown };
            }
            self.budget.spend(1, at)?;
            if !is_constant_time {
                self.spend_steps_in_call(name, value, at)?;
            }
        }
        if is_unknown {
            return self.unknown_from(&values, at);
        }
        let result = self.run_function(name, &values, at)?;
        if result.is_null() || (result.is_collection() && result.members().next().is_none()) {
            // An empty result has no members to pay for, but its type has been walked, and may be large.
            self.budget.spend_on(&result, at)?;
        } else if !is_constant_time {
            self.spend_steps_in_call(name, &result, at)?;
        }
        Ok(result)
    }

    fn run_function(&mut self, name: &str, values: &[Value], at: &Location) -> Result<Value> {
        let failed = |cause: Cause| at.error_in(name, cause);
        Ok(match (name, values) {
            ("sensitive", [only]) => {
                self.is_sensitive = true;
                only.clone()
            }
            ("jsondecode", [text]) => {
                // The parser of the JSON syntax keeps every digit of a number.
                let parsed = json::parse(&text.string().map_err(failed)?, at, false);
                self.evaluate(&parsed.map_err(|_| failed("the text is not valid JSON".into()))?, &Scope::default())?
            }
            ("templatefile", [path, variables]) => {
                self.render_file(&path.string().map_err(failed)?, variables.entries().map_err(failed)?, at)?
            }
            ("templatestring", [text, variables]) => {
                self.render_text(&text.string().map_err(failed)?, variables.entries().map_err(failed)?, at)?
            }
            _ => {
                let function = functions::find(name).ok_or_else(|| failed("wrong number of arguments".into()))?;
                let arguments = Arguments { values, files: self.files, may_quote: !self.is_sensitive };
                self.budget.spend(functions::overhead(name), at)?;
                functions::run(function, &arguments).map_err(failed)?
            }
        })
    }

    fn spend_steps_in_call(&mut self, function: &str, value: &Value, at: &Location) -> Result<()> {
        match value {
            Value::Sequence(sequence) if SHARING.contains(&function) => self.budget.spend(sequence.items.len(), at),
            Value::Mapping(mapping) if SHARING.contains(&function) => {
                self.budget.spend(mapping.entries.keys().map(|key| 1 + key.len() / BYTES_PER_STEP).sum(), at)
            }
            _ => self.budget.spend_on(value, at),
        }
    }
}
