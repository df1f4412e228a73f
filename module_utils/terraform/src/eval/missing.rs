//! Gathers the values that objects need and nothing supplies, so that one failure names them all.

use std::collections::HashSet;
use std::rc::Rc;

use crate::error::{Class, Error, Result};
use crate::value::{MissingValue, Origin, Unknown};

/// What stands where the user is to write a value. It is refused as a value.
pub(super) const PLACEHOLDER: &str = "FILL_IN";

/// The missing values, in the order in which objects needed them.
#[derive(Default)]
pub(super) struct MissingValues {
    missing_values: Vec<Rc<MissingValue>>,
    references: HashSet<String>,
}

impl MissingValues {
    /// Adds the values that `unknown` waits for.
    pub fn add(&mut self, unknown: &Unknown) {
        for missing in &unknown.missing_values {
            if self.references.insert(missing.reference.clone()) {
                self.missing_values.push(missing.clone());
            }
        }
    }

    /// Whether nothing is missing. Once something is, the conversion will fail, and goes on only to find the rest.
    pub fn is_empty(&self) -> bool {
        self.missing_values.is_empty()
    }

    /// Lets the search for missing values go on past a failure, which may well come from one of them.
    pub fn unless_caused_by_missing(&self, result: Result<()>) -> Result<()> {
        match result {
            Err(error) if error.class < Class::Fatal && !self.is_empty() => Ok(()),
            result => result,
        }
    }

    /// The failure that names the missing values, and ends in options to paste into the task.
    pub fn error(&self, has_state: bool) -> Option<Error> {
        let (first, others) = self.missing_values.split_first()?;
        let (variables, values): (Vec<_>, Vec<_>) =
            self.missing_values.iter().partition(|missing| missing.origin == Origin::Variable);
        let more = match others.len() {
            0 => String::new(),
            1 => ", and 1 more value is missing".into(),
            count => format!(", and {count} more values are missing"),
        };
        let advice = if values.is_empty() {
            "Set var_files, or fill in"
        } else if !values.iter().any(|missing| missing.origin.may_be_in_state()) {
            "Fill in"
        } else if has_state {
            "state_file has no such values, so fill in"
        } else {
            "The easier way is state_file, which reads such values from Terraform's state. Or fill in"
        };
        let mut lines = Vec::new();
        for (option, missing_values, prefix) in [("vars", variables, "var."), ("values", values, "")] {
            if !missing_values.is_empty() {
                lines.push(format!("{option}:"));
            }
            for MissingValue { reference, origin, at } in missing_values.into_iter().map(Rc::as_ref) {
                // The key goes between YAML's single quotes, within which a quote is doubled.
                let key = reference.strip_prefix(prefix).unwrap_or(reference).replace('\'', "''");
                lines.push(format!("  '{key}': {PLACEHOLDER}  # {at}: {}", origin.reason()));
            }
        }
        let cause = format!("{} {}{more}. {advice}:", first.reference, first.origin.reason());
        Some(first.at.error_of_class(Class::Unavailable, cause).with_lines_to_fill_in(lines.join("\n")))
    }
}
