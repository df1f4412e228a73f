//! Renders templates: those in the configuration, and those that a function is given.

use super::budget::BYTES_PER_STEP;
use super::evaluator::Evaluator;
use super::expressions::Typing;
use super::scope::Scope;
use crate::error::{Class, Location, Result};
use crate::syntax::{TemplatePart, native};
use crate::value::{Entries, MAX_STRING_BYTES, Value};

const MAX_TEMPLATE_VARIABLES: usize = 2_000;

#[derive(Default)]
struct Rendered {
    text: String,
    /// The unknown values that the template met. With any of them, the text is of no use.
    unknowns: Vec<Value>,
}

impl Evaluator<'_> {
    pub(super) fn template(&mut self, parts: &[TemplatePart], scope: &Scope, at: &Location) -> Result<Value> {
        // A template of one interpolation gives its value as it is, and not as a string.
        if let [TemplatePart::Value(only)] = parts {
            return self.evaluate(only, scope);
        }
        let mut rendered = Rendered::default();
        self.render(parts, scope, at, &mut rendered)?;
        if rendered.unknowns.is_empty() { Ok(rendered.text.into()) } else { self.unknown_from(&rendered.unknowns, at) }
    }

    fn render(&mut self, parts: &[TemplatePart], scope: &Scope, at: &Location, rendered: &mut Rendered) -> Result<()> {
        for part in parts {
            let before = rendered.text.len();
            match part {
                TemplatePart::Text(literal) => rendered.text.push_str(literal),
                TemplatePart::Value(inner) => match self.evaluate_as(Typing::Converted, inner, scope)? {
                    unknown @ Value::Unknown(_) => rendered.unknowns.push(unknown),
                    value => {
                        self.budget.spend_on(&value, at)?;
                        rendered.text += &value.string().map_err(|cause| inner.at.error_in("in a template", cause))?;
                    }
                },
                TemplatePart::If(condition, then, otherwise) => match self.condition(condition, scope)? {
                    Value::Bool(holds) => self.render(if holds { then } else { otherwise }, scope, at, rendered)?,
                    unknown => {
                        rendered.unknowns.push(unknown);
                        // Either branch may turn out to be taken, so what each waits for is missing too.
                        for branch in [then, otherwise] {
                            self.speculate(|this| this.render(branch, scope, at, rendered))?;
                        }
                    }
                },
                TemplatePart::For(intro, body) => {
                    let unknown =
                        self.for_each_element(intro, scope, &mut |this, scope| this.render(body, scope, at, rendered))?;
                    rendered.unknowns.extend(unknown);
                }
            }
            self.budget.spend((rendered.text.len() - before) / BYTES_PER_STEP, at)?;
            if rendered.text.len() > MAX_STRING_BYTES {
                return Err(at.error_of_class(Class::Fatal, "the template's result is too long"));
            }
        }
        Ok(())
    }

    /// Renders the file at `path`, which sees nothing but `variables`.
    pub(super) fn render_file(&mut self, path: &str, variables: &Entries, at: &Location) -> Result<Value> {
        // The path may have been computed from a secret.
        let shown = if self.is_sensitive { "a template".into() } else { self.files.shown(path) };
        let text = self.files.read_text(path).map_err(|cause| at.error_in("templatefile", cause.within(&shown)))?;
        self.render_text(&text, variables, &Location { file: shown.into(), line: 1 })
    }

    pub(super) fn render_text(&mut self, text: &str, variables: &Entries, at: &Location) -> Result<Value> {
        if variables.len() > MAX_TEMPLATE_VARIABLES {
            return Err(at.error_of_class(Class::Fatal, "the template is given too many variables"));
        }
        // The template is parsed anew for each call.
        self.budget.spend(text.len(), at)?;
        let mut scope = Scope::default();
        for (name, value) in variables {
            scope = scope.with(name, value.clone(), false);
        }
        let template = native::bare_template(text, at)?;
        self.budget.enter_template(at)?;
        let rendered = self.evaluate(&template, &scope);
        self.budget.leave_template();
        rendered
    }
}
