//! Gathers the values that objects need and nothing supplies, so that one failure names them all.

use std::collections::HashSet;
use std::rc::Rc;

use super::evaluator::Evaluator;
use crate::error::{Class, Error, Place, Result};
use crate::value::{Need, Origin, Value};

/// It stands where the user is to write a value, and is refused as one.
pub(super) const PLACEHOLDER: &str = "FILL_IN";

#[derive(Default)]
pub(super) struct Missing {
    needs: Vec<Rc<Need>>,
    references: HashSet<String>,
}

impl Missing {
    /// Once it is not, the conversion will fail, and goes on only to find the other missing values.
    pub fn is_empty(&self) -> bool {
        self.needs.is_empty()
    }

    /// The failure that names them, and ends in options to paste into the task.
    pub fn error(&self, has_state: bool) -> Option<Error> {
        let (first, others) = self.needs.split_first()?;
        let (variables, values): (Vec<_>, Vec<_>) = self.needs.iter().partition(|it| it.origin == Origin::Variable);
        let more = match others.len() {
            0 => String::new(),
            1 => ", and 1 more value is missing".into(),
            count => format!(", and {count} more values are missing"),
        };
        let advice = if values.is_empty() {
            "Set var_files, or fill in"
        } else if !values.iter().any(|need| need.origin.may_be_in_state()) {
            "Fill in"
        } else if has_state {
            "state_file has no such values, so fill in"
        } else {
            "The easier way is state_file, which reads such values from Terraform's state. Or fill in"
        };
        let mut lines = Vec::new();
        for (option, needs, prefix) in [("vars", variables, "var."), ("values", values, "")] {
            lines.extend((!needs.is_empty()).then(|| format!("{option}:")));
            for Need { reference, origin, at } in needs.into_iter().map(Rc::as_ref) {
                let key = reference.strip_prefix(prefix).unwrap_or(reference).replace('\'', "''");
                lines.push(format!("  '{key}': {PLACEHOLDER}  # {at}: {}", origin.reason()));
            }
        }
        let cause = format!("{} {}{more}. {advice}:", first.reference, first.origin.reason());
        Some(first.at.error_of_class(Class::Unavailable, cause).followed_by(lines.join("\n")))
    }
}

impl Evaluator<'_> {
    /// Notes what `value`, which an object needs, is waiting for. Returns it as an unknown value if that is anything.
    pub(super) fn demand(&mut self, value: &Value, at: &Place) -> Result<Option<Value>> {
        self.spend_steps_on(value, at)?;
        let unknown = Value::unknown_among([value]);
        if let Some(Value::Unknown(unknown)) = &unknown {
            let Missing { needs, references } = &mut self.missing;
            needs.extend(unknown.needs.iter().filter(|need| references.insert(need.reference.clone())).cloned());
        }
        Ok(unknown)
    }

    /// Lets the search for missing values go on past a failure, which may well come from one of them.
    pub(super) fn unless_missing(&self, result: Result<()>) -> Result<()> {
        match result {
            Err(error) if error.class < Class::Fatal && !self.missing.is_empty() => Ok(()),
            result => result,
        }
    }

    /// The unknown result of computing with `values`, one of which is unknown. Walking them is paid for.
    pub(super) fn unknown_from(&mut self, values: &[Value], at: &Place) -> Result<Value> {
        values.iter().filter(|it| it.summary().has_unknown).try_for_each(|it| self.spend_steps_on(it, at))?;
        Value::unknown_among(values).ok_or_else(|| at.error_of_class(Class::Fatal, "a value is not known"))
    }
}
