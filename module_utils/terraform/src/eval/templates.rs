//! Renders templates: those in the configuration, and those that a function is given.

use super::evaluator::Evaluator;
use super::expressions::Typing;
use super::limits::BYTES_PER_STEP;
use super::scope::Scope;
use crate::error::{Class, Place, Result};
use crate::syntax::{TemplatePart, native};
use crate::value::{Entries, LONGEST_TEXT, Value};

/// Terraform's own limit.
const DEEPEST_TEMPLATE: usize = 1024;
const MOST_TEMPLATE_VARIABLES: usize = 2_000;

#[derive(Default)]
struct Rendered {
    text: String,
    /// With any of these, the text is of no use.
    unknowns: Vec<Value>,
}

impl Evaluator<'_> {
    pub(super) fn template(&mut self, parts: &[TemplatePart], scope: &Scope, at: &Place) -> Result<Value> {
        // A template of one interpolation gives its value as it is, and not as a string.
        if let [TemplatePart::Value(only)] = parts {
            return self.evaluate(only, scope);
        }
        let mut rendered = Rendered::default();
        self.render(parts, scope, at, &mut rendered)?;
        if rendered.unknowns.is_empty() { Ok(rendered.text.into()) } else { self.unknown_from(&rendered.unknowns, at) }
    }

    fn render(&mut self, parts: &[TemplatePart], scope: &Scope, at: &Place, rendered: &mut Rendered) -> Result<()> {
        for part in parts {
            let before = rendered.text.len();
            match part {
                TemplatePart::Text(literal) => rendered.text.push_str(literal),
                TemplatePart::Value(inner) => match self.evaluate_as(Typing::Converted, inner, scope)? {
                    unknown @ Value::Unknown(_) => rendered.unknowns.push(unknown),
                    value => {
                        self.spend_steps_on(&value, at)?;
                        rendered.text +=
                            &value.text().map_err(|cause| inner.at.error(format!("in a template: {cause}")))?;
                    }
                },
                TemplatePart::If(condition, then, otherwise) => match self.condition(condition, scope)? {
                    Value::Bool(holds) => self.render(if holds { then } else { otherwise }, scope, at, rendered)?,
                    unknown => {
                        rendered.unknowns.push(unknown);
                        for branch in [then, otherwise] {
                            self.attempt(|this| this.render(branch, scope, at, rendered))?;
                        }
                    }
                },
                TemplatePart::For(over, body) => {
                    let unknown = self.each_turn(over, scope, |this, scope| this.render(body, scope, at, rendered))?;
                    rendered.unknowns.extend(unknown);
                }
            }
            self.spend_steps((rendered.text.len() - before) / BYTES_PER_STEP, at)?;
            if rendered.text.len() > LONGEST_TEXT {
                return Err(at.error_of_class(Class::Fatal, "the template's result is too long"));
            }
        }
        Ok(())
    }

    /// Renders the file at `path`, which sees nothing but `variables`.
    pub(super) fn render_file(&mut self, path: &str, variables: &Entries, at: &Place) -> Result<Value> {
        // The path may have been computed from a secret.
        let shown = if self.is_sensitive { "a template".into() } else { self.files.shown(path) };
        let text = self.files.read_text(path).map_err(|cause| at.error(format!("templatefile: {shown}: {cause}")))?;
        self.render_text(&text, variables, &Place { file: shown.into(), line: 1 })
    }

    pub(super) fn render_text(&mut self, text: &str, variables: &Entries, at: &Place) -> Result<Value> {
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
